#pragma once

/* What the watcher decided about each program, kept by boot so that it outlasts a logout.
 * Programs are filed under a digest, so the file holds no text from a crash. */

#include "base/settings.h"
#include "report/crash.h"
#include "report/journal/identity.h"

typedef enum {
    VERDICT_NONE,
    VERDICT_NOTIFIED,
    VERDICT_SUMMARISED,
    VERDICT_IGNORED,
    VERDICT_NO_AGENT,
    VERDICT_PULSAR,
    VERDICT_AGENT_RUN,
    VERDICT_SELF_SIGNALLED,
    VERDICT_KILLED,
} Verdict;

typedef struct Ledger Ledger;

/* A missing or damaged file gives an empty ledger. Never NULL. */
Ledger *ledger_load(const char *boot_id);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* Whether the program was announced in that boot. @reason gets a few static words on how, or why
 * not: "notified", "on the ignore list", "no agent installed". It may be NULL. */
bool ledger_announced(const Ledger *ledger, const Identity *identity, const char **reason);

/* The rest is for the watcher, which is the only writer. */

/* Notes @verdict for the program with that Identity key. An announcement is never taken back. */
void ledger_record(Ledger *ledger, const char *key, Verdict verdict);

/* Whether crashes are waiting for a notification server. */
void ledger_set_waiting(Ledger *ledger, bool waiting);

/* The journal position up to which every crash is dealt with, or NULL. Moving it is no reason to
 * write the file: what an older position brings again is announced already. */
char *ledger_cursor(const Ledger *ledger);
void ledger_set_cursor(Ledger *ledger, const char *cursor);

/* The IDs of the notifications that are still open on @server; none if it was another server. */
GArray *ledger_open_notices(const Ledger *ledger, const char *server);
void ledger_set_open_notices(Ledger *ledger, const char *server, const GArray *ids);

/* Writes what has changed: to the state folder, or else where it lasts until logout. */
bool ledger_save(Ledger *ledger, GError **error);

/* Removes the ledgers of all but the latest boots. */
void ledger_prune(void);
