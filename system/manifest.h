#pragma once

/* What this machine is made of. Nothing here identifies it: no host name, serial or address. */

#include "base/json.h"

/* Raw {os, kernel, hardware}, from a few small files. */
json_t *manifest_collect_brief(void);

/* The same with components: the versions of what most often has a part in a crash. */
json_t *manifest_collect(void);

void manifest_render(GString *out, const json_t *manifest);

/* Adds "Debian GNU/Linux 13 (trixie), Linux 6.12.43 x86_64" to @line. */
void manifest_add_summary(GString *line, const json_t *manifest);
