#pragma once

/* systemd-coredump's journal entries: which to believe, and what they say.
 *
 * Any process can log any field that does not start with an underscore. So an entry counts only if
 * _UID, which journald sets, is the crashed user, root, or the account that systemd-coredump takes
 * on for the crashes of system users. */

#include "report/journal/reader.h"

typedef enum {
    ENTRY_BRIEF, /* enough to name the program */
    ENTRY_STACK, /* and the recorded stacks */
    ENTRY_WHOLE,
} EntryDepth;

/* Replaces the matches with all that claim to be crashes; entry_read() drops the forged ones. */
void entry_match_all(Journal *journal);

/* The same for the users whose crashes this reader is shown. */
void entry_match_visible(Journal *journal);

/* Narrows the matches to crashes of @executable, and of any process called @comm if that is given.
 */
void entry_match_program(Journal *journal, const char *executable, const char *comm);

/* Narrows the matches to believable crashes of @uid, for entries that will not be read. It is
 * slow, since the sender's index holds every line that they ever logged. */
void entry_match_believable(Journal *journal, uid_t uid);

/* The current entry; NULL if it is forged or lacks a PID, user or signal. */
Crash *entry_read(Journal *journal, EntryDepth depth);

/* Where the current entry holds the core itself (Storage=journal), gives @crash a path to it that
 * lasts until the next call, or until @journal is freed. */
void entry_extract_core(Journal *journal, Crash *crash);
