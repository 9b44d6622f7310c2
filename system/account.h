#pragma once

/* The user behind sudo, and acting with no more than that user's rights. */

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
    char *name;
    char *home;
} Account;

/* Who ran sudo or pkexec. NULL if nobody did, or root did. */
Account *account_behind_sudo(void);

void account_free(Account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_free)

/* For as long as one is held, root has only an account's rights. */
typedef struct Guise Guise;

/* With a NULL @account nothing changes. */
Guise *guise_assume(const Account *account, GError **error);
void guise_drop(Guise *guise);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guise, guise_drop)
