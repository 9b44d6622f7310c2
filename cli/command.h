#pragma once

/* A command of `pulsar`, and its command line. */

#include <stdlib.h>

#include "base/error.h"

/* One run of a command. */
typedef struct Call Call;

typedef struct Command Command;
struct Command {
    const char *name;
    const char *arguments; /* the rest of the usage line, or NULL */
    const char *summary;   /* one line, with a capital and no full stop */
    const char *details;   /* more for --help, or NULL */
    const char *example;   /* a whole command line */

    /* Calls call_parse() before all else. Returns the exit status; if it sets @error, that is
     * printed once and decides the status. */
    int (*run)(Call *call, GError **error);

    /* Ended by NULL. A first word that names one runs it instead. */
    const Command *const *subcommands;

    /* Prints, one a line, what the shell may offer as the value of the long @option, or as an
     * operand if that is NULL. A tab and a description may follow each. */
    void (*complete)(const char *option);

    /* The shell offers file names as its operands. */
    bool takes_files;

    /* No operand is like the name of a subcommand, so a word that is must be a slip. */
    bool has_fixed_operands;

    /* Options end at the first operand: the rest is another program's command line. */
    bool wraps_program;

    /* With that, the program is one that complete() offers, not any on PATH. */
    bool offers_program;

    /* For scripts and the build: left out of help, completion and the manual. */
    bool hidden;
};

#define CALL_ANY_NUMBER G_MAXINT

/* The entry for --json, which sets the gboolean at @flag. */
// clang-format off
#define JSON_OPTION(flag) {"json", 0, 0, G_OPTION_ARG_NONE, (flag), "Print JSON", NULL}
// clang-format on

/* Parses @options (NULL for none) and checks the number of operands. Give string options
 * G_OPTION_ARG_FILENAME, which takes any bytes in any locale. On false, return EXIT_FAILURE. */
bool call_parse(Call *call, const GOptionEntry *options, int least, int most, GError **error);

/* The same for a command whose one option is --json, and which needs no operand. */
bool call_parse_json(Call *call, gboolean *json, int most, GError **error);

/* What was left, ended by NULL. */
char **call_operands(const Call *call);

/* The top of the table that this call came through. */
const Command *call_root(const Call *call);

/* The last command that the first of @words name beneath @root; @words moves past them. */
const Command *command_find(const Command *root, char ***words);

/* The name of the subcommand that @typed is most likely a slip for, or NULL. */
const char *command_meant(const Command *parent, const char *typed);

/* The GOptionEntry of each option that @command shows, found by running it as far as call_parse().
 * Their arg_data is no longer valid. */
GArray *command_options(const Command *command);

/* Finds the command that @words name beneath @root, and runs it. */
int command_dispatch(const Command *root, char **words, GError **error);
