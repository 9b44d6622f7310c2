#pragma once

/* What the watcher decided about each program, kept by boot so that it outlasts a logout. */

#include "base/settings.h"
#include "report/crash.h"
#include "report/journal/identity.h"

typedef struct Ledger Ledger;

/* A missing or damaged file gives an empty ledger. Never NULL. */
Ledger *ledger_load(const char *boot_id);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* Whether the program was announced in that boot. @reason gets a few static words on how, or why
 * not: "notified", "on the ignore list", "no agent installed". */
bool ledger_announced(const Ledger *ledger, const Identity *identity, const char **reason);
