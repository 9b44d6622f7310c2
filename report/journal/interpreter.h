#pragma once

/* Finds what an interpreter was running, from its command line. */

#include <stdbool.h>

typedef struct {
    const char *word; /* one of the arguments, or its tail; NULL if none can be named safely */
    bool is_file;     /* and not a module or class */
} Script;

/* False if @program, a file name, is no interpreter. Code given on the command line, the value of
 * an option and the script's own arguments may all be secret, and are never the answer. */
bool interpreter_find_script(const char *program, char *const *arguments, Script *script);
