#pragma once

/* The machine's part of a report. A hung bus or missing source costs a note, not the report. */

#include "base/check.h"

/* Adds raw doctor, status, manifest, units, journal, graphics and flatpak to @report. @checks is a
 * list of check lists; @lines bounds the journal. */
void machine_collect(json_t *report, const Check *const *checks, const Settings *settings,
                     int lines);

/* The brief form that a crash report carries: the quick checks, status, manifest and graphics,
 * from local files alone and with nothing that changes from minute to minute. */
void machine_collect_brief(json_t *report, const Check *const *checks, const Settings *settings);

/* Each takes the redacted report. The brief form is one line, with no newline. */
void machine_render(GString *out, const json_t *report);
void machine_render_brief(GString *out, const json_t *report);
