#pragma once

/* Asking the user on standard input. What was typed ahead at a terminal is no answer. */

#include <glib.h>
#include <stdbool.h>

/* The line typed after @prompt, trimmed; empty at the end of input. */
char *question_ask(const char *prompt);

/* Adds "[y/N]" to the question. Anything but yes is no. */
bool question_agreed(const char *format, ...) G_GNUC_PRINTF(1, 2);
