#pragma once

/* The real program behind an executable: the script, the jar, the Flatpak. Raw text. */

#include "report/crash.h"

typedef struct {
    char *name;    /* as people know it: "backup.py", "org.gnome.Maps", "tilecache" */
    char *role;    /* for a helper process, "renderer" or "GPU process"; else NULL */
    char *runtime; /* what runs it, such as "python3.11", "Flatpak" or "Wine"; else NULL */
    char *label;   /* name and role together: what reports and notifications call it */
    char *key;     /* equal for crashes of one program in one role, and only for those */
} Identity;

/* Works from whatever fields @crash has. Never NULL. */
Identity *identity_of(const Crash *crash);
void identity_free(Identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identity, identity_free)
