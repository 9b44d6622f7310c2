#pragma once

/* Command lines, judged by option and by program: -p is a password for some, a port for others. */

#include "redact/scan.h"

typedef enum {
    TAKES_VALUE,    /* -p x, -px, --pass=x */
    TAKES_FIRST,    /* the same, once: another program's command line follows */
    TAKES_ATTACHED, /* -px only */
    TAKES_LOGIN,    /* user:x or user%x */
    TAKES_SOURCE,   /* pass:x, as against file:x or env:x */
    TAKES_LAST,     /* the last operand, if one of the options is given */
    TAKES_PAIR,     /* the same, with a login before it */
    TAKES_SHARE,    /* the operand after \\host\share, as Windows has it */
    TAKES_ACCOUNT,  /* the operand after the option and an account, likewise */
    TAKES_USER,     /* no secret, but a login */
    TAKES_NETWORK,  /* the name of a wireless network */
} Takes;

typedef struct {
    const char *programs;
    const char *options; /* or words that a value follows */
    Takes takes;
    const char *subcommands; /* one of which must come first; NULL for any */
    const char *masks;       /* examples, as in a Rule */
    const char *spares;
} CommandRule;

/* Ends with a rule that has no programs. */
extern const CommandRule command_rules[];

/* Whether the first word of @text names a program that people run. */
bool command_begins(Slice text);

/* Judges a program's real arguments, which lie in the scanned text. */
void command_find_in_arguments(Scan *scan, const Slice *words, size_t count);

/* Judges a command that a line of text quotes, as a shell or a list would have it. @program is one
 * of the rule's. Returns how far it read. */
const char *command_find_in_text(const CommandRule *rule, Scan *scan, Slice program);
