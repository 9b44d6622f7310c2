#pragma once

/* The real program behind an executable: the script, the jar, the Flatpak. Raw text. */

#include "report/crash.h"

typedef struct {
    char *name;    /* as people know it: "backup.py", "org.gnome.Maps", "tilecache" */
    char *role;    /* for a helper process, "renderer" or "GPU process"; else NULL */
    char *runtime; /* what runs it, such as "python3.11", "Flatpak" or "Wine"; else NULL */
    char *label;   /* name and role together: what reports and notifications call it */
    char *key;     /* equal for crashes of one program in one role, and only for those */
    char *path;    /* the script, jar, AppImage or executable, where known; else NULL */
} Identity;

/* Works from whatever fields @crash has. Never NULL. */
Identity *identity_of(const Crash *crash);
void identity_free(Identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identity, identity_free)

/* Whether the executable's path alone gave @identity. Every crash of that executable then has it,
 * unless identity_is_hinted_by() its command line or its unit. */
bool identity_is_plain(const Identity *identity);
bool identity_is_hinted_by(const char *text);
