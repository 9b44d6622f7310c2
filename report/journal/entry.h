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

/* Replaces the matches with believable crashes of @uid. Further matches narrow them. */
void entry_match_user(Journal *journal, uid_t uid);

/* The same for everyone whose crashes this reader is shown. */
void entry_match_visible(Journal *journal);

/* The current entry; NULL if it is forged or lacks a PID, user or signal. */
Crash *entry_read(Journal *journal, EntryDepth depth);

/* Where the current entry holds the core itself (Storage=journal), gives @crash a path to it that
 * lasts until the next call, or until @journal is freed. */
void entry_extract_core(Journal *journal, Crash *crash);
