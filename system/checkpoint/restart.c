#include "system/checkpoint/restart.h"

#include <string.h>

static const struct {
    const char *prefix;
    const char *advice;
} known[] = {
    {"/etc/systemd/", "systemctl daemon-reload, and a restart of the units concerned"},
    {"/etc/fstab", "systemctl daemon-reload, and mounting anew"},
    {"/etc/sysctl", "sysctl --system"},
    {"/etc/udev/", "udevadm control --reload"},
    {"/etc/ld.so.", "ldconfig"},
    {"/etc/ssh/sshd", "a reload of the SSH server"},
    {"/etc/modprobe.d/", "a new initramfs, and a reboot"},
    {"/etc/crypttab", "a new initramfs, and a reboot"},
    {"/etc/default/grub", "a new GRUB configuration"},
    {"/etc/grub.d/", "a new GRUB configuration"},
    {"/etc/dconf/", "dconf update"},
    {"/etc/shadow", "the passwords of that time, which are back"},
    {"/etc/passwd", "adding again the accounts that were made since"},
    {"/etc/group", "a new login"},
    {"/etc/environment", "a new login"},
    {"/etc/profile", "a new login"},
};

static char *advice_for(const Change *change)
{
    if (change->area != AREA_ETC)
        return change->area != AREA_BIN ? g_strdup("a new login, for the user's own settings")
                                        : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_has_prefix(change->path, known[i].prefix))
            return g_strdup(known[i].advice);

    /* A service's settings are mostly in /etc/NAME, /etc/NAME.conf or /etc/default/NAME. */
    const char *name = change->path + strlen("/etc");
    name += g_str_has_prefix(name, "/default/") ? strlen("/default/") : strspn(name, "/");
    g_autofree char *unit = g_strdup_printf("%.*s.service", (int)strcspn(name, "/."), name);
    g_autofree char *file = g_build_filename("/usr/lib/systemd/system", unit, NULL);
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) ? g_strconcat("systemctl restart ", unit, NULL)
                                                     : NULL;
}

char **restart_advice(const GPtrArray *changes)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        g_autofree char *advice = change->restored ? advice_for(change) : NULL;
        if (advice && !g_ptr_array_find_with_equal_func(all, advice, g_str_equal, NULL))
            g_ptr_array_add(all, g_steal_pointer(&advice));
    }
    g_ptr_array_add(all, NULL);
    return (char **)g_ptr_array_free(all, false);
}
