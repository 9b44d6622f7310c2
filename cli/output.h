#pragma once

/* What commands print. Anything read from a crash, a log or the machine goes through here. */

#include "cli/command.h"
#include "redact/redactor.h"

/* A write that fails is noticed once, by main(). */
void output_text(const SafeText *text);

/* As text by @renderer, or as JSON if that is NULL. */
void output_doc(const SafeDoc *doc, SafeRenderer renderer);

/* Redacts a tree that needs no known values beyond the user's settings. Takes @raw; where that is
 * NULL, @error is already set and passes through. */
SafeDoc *output_redact(json_t *raw, GError **error);

/* A line about Pulsar's own doings, escaped but not masked so that its paths stay usable. */
void output_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same on stderr, after "pulsar: ". */
void output_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The whole of a command whose only option is --json. */
int output_answer(Call *call, SafeDoc *(*answer)(GError **error), SafeRenderer renderer,
                  GError **error);
