#include "system/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

struct Guise {
    gid_t gid;
    gid_t *groups; /* NULL where nothing changed */
    int group_count;
};

Account *account_behind_sudo(void)
{
    const char *number = g_getenv("SUDO_UID") ? g_getenv("SUDO_UID") : g_getenv("PKEXEC_UID");
    guint64 uid = 0;
    if (geteuid() != 0 || !number ||
        !g_ascii_string_to_unsigned(number, 10, 1, G_MAXUINT32 - 1, &uid, NULL))
        return NULL;
    const struct passwd *entry = getpwuid((uid_t)uid);
    if (!entry)
        return NULL;
    Account *account = g_new(Account, 1);
    *account =
        (Account){entry->pw_uid, entry->pw_gid, g_strdup(entry->pw_name), g_strdup(entry->pw_dir)};
    return account;
}

void account_free(Account *account)
{
    g_free(account->name);
    g_free(account->home);
    g_free(account);
}

Guise *guise_assume(const Account *account, GError **error)
{
    g_autoptr(Guise) guise = g_new0(Guise, 1);
    if (!account)
        return g_steal_pointer(&guise);

    int most = MAX(getgroups(0, NULL), 0);
    guise->gid = getegid();
    guise->groups = g_new(gid_t, most + 1);
    guise->group_count = MAX(getgroups(most, guise->groups), 0);
    if (initgroups(account->name, account->gid) < 0 || setegid(account->gid) < 0 ||
        seteuid(account->uid) < 0) {
        fail_errno(error, errno, "cannot act as %s", account->name);
        return NULL;
    }
    return g_steal_pointer(&guise);
}

void guise_drop(Guise *guise)
{
    /* Going on as somebody else would write root's files as theirs. */
    if (guise->groups && (seteuid(0) < 0 || setegid(guise->gid) < 0))
        abort();
    if (guise->groups)
        (void)setgroups((size_t)guise->group_count, guise->groups);
    g_free(guise->groups);
    g_free(guise);
}
