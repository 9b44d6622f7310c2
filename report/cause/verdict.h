#pragma once

/* What the three kinds of reasoning share. Each gives a verdict, or NULL if it has none. */

#include "report/cause/cause.h"

#define ADVICE_SANITIZER                                                                           \
    "the damage was done earlier, so this stack may be only the victim; rerun a build made with "  \
    "-fsanitize=address to find the culprit"
#define ADVICE_HEAP ADVICE_SANITIZER ", or this build under valgrind"

json_t *verdict_new(const char *kind, const char *summary_format, ...) G_GNUC_PRINTF(2, 3);
void verdict_add(json_t *verdict, const char *evidence_format, ...) G_GNUC_PRINTF(2, 3);
json_t *verdict_advise(json_t *verdict, const char *advice);

/* From what the processor refused. */
json_t *verdict_from_fault(const Clues *clues);

/* From who sent the signal, where that was not the program itself. */
json_t *verdict_from_sender(const Clues *clues);

/* From the last words. */
json_t *verdict_from_message(const Clues *clues);

/* From the functions on the way to abort(). */
json_t *verdict_from_frames(const Clues *clues);

/* Whether the program sent itself the fatal signal. */
bool clues_self_sent(const Clues *clues);

/* Whether another process or the terminal sent it, and not a service manager. */
bool clues_killed_on_purpose(const Clues *clues);

/* The innermost of the top @depth frames whose function is one of the space-separated @names,
 * leaving aside glibc's aliases and C++ parameters. Returns that name's frame, or NULL. */
const json_t *clues_frame(const Clues *clues, const char *names, size_t depth);
