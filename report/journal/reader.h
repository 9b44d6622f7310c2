#pragma once

/* Inside a Journal: what this folder's files share over sd-journal. */

#include <systemd/sd-journal.h>

#include "base/file.h"
#include "report/journal/journal.h"

#define CRASH_MESSAGE_ID "fc2e22bc6ee647b6b90729ab34a250b1"
#define CORE_FOLDER "/var/lib/systemd/coredump"

/* systemd gives accounts below this no journal file of their own. */
#define FIRST_REGULAR_UID 1000

struct Journal {
    sd_journal *entries;
    char *directory; /* of gathered journals, or NULL */
    uid_t uid;
    char boot_id[SD_ID128_STRING_MAX];
    char machine_id[SD_ID128_STRING_MAX];
    char *followed;  /* the cursor of the last crash that the follower passed */
    bool met_damage; /* an entry could not be read */
    Fd stored_core;  /* a core taken out of the journal, in memory */
};

/* Adds a match. Those on one field are alternatives; different fields must all hold. */
void reader_match(Journal *journal, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The whole of a field of the current entry, or NULL. */
char *reader_text(Journal *journal, const char *field);

/* A decimal field of the current entry; -1 if it is missing or malformed. */
int64_t reader_number(Journal *journal, const char *field);

/* When the current entry was written, in microseconds. */
int64_t reader_time(Journal *journal);

/* Steps to the entry before. False at the start, and where the journal is damaged. */
bool reader_step_back(Journal *journal);

/* Whether the current entry is from the boot with that ID. */
bool reader_is_from_boot(Journal *journal, const char *boot_id);

char *reader_cursor(Journal *journal);

/* Every value that @field has anywhere in the journal. */
GPtrArray *reader_values(Journal *journal, const char *field);

/* A field's bytes as a string, with NULs made spaces so that nothing after one is lost. */
char *field_to_text(const char *value, size_t size);

/* Digits as a number; -1 for anything else, NULL included. */
int64_t field_to_number(const char *text);
