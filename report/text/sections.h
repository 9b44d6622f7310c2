#pragma once

/* The sections of a crash report's text. Each takes the redacted "crash" object, and adds nothing
 * where it has nothing to say. */

#include "base/json.h"

#define LABEL_WIDTH 10
#define NAME_MOST 80

/* "evict, cache.c:212", or what is known of that. */
void render_place(GString *out, const json_t *frame);

void render_stack(GString *out, const json_t *crash);
void render_other_threads(GString *out, const json_t *crash);

void render_last_words(GString *out, const json_t *crash);

/* The latest lines that fit in @room bytes. */
void render_log(GString *out, const json_t *crash, size_t room);
