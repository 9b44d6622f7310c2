#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "system/core-pattern.h"
#include "system/core-storage.h"
#include "system/doctor.h"

static json_t *check_unwinder(G_GNUC_UNUSED const Settings *settings)
{
    g_autofree char *path = paths_program(PROGRAM_UNWINDER);
    if (access(path, X_OK) == 0)
        return check_result(CHECK_OK, NULL, "the unwinder is installed");
    return check_result(CHECK_FAIL, "install Pulsar again; copying `pulsar` alone is not enough",
                        "cannot run the unwinder, %s, so cores cannot be read", path);
}

static bool same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* An editor and a message broker go by the same name, and agents are told to run `pulsar`. */
static json_t *check_path(G_GNUC_UNUSED const Settings *settings)
{
    g_autofree char *own = paths_program(PROGRAM_PULSAR);
    g_autofree char *found = g_find_program_in_path("pulsar");
    if (found && same_file(found, own))
        return check_result(CHECK_OK, NULL, "`pulsar` on PATH is this program");

    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *fix = g_strdup_printf("put %s %s PATH", folder, found ? "earlier on" : "on");
    if (!found)
        return check_result(CHECK_WARN, fix, "`pulsar` is not on PATH, so agents cannot run it");
    return check_result(CHECK_WARN, fix, "`pulsar` on PATH is another program, %s", found);
}

const Check system_checks[] = {
    {"core-pattern", core_pattern_check, .quick = true},
    {"core-storage", core_storage_check, .quick = true},
    {"core-limit", core_storage_check_limit},
    {"disk-space", core_storage_check_space},
    {"unwinder", check_unwinder, .quick = true},
    {"path", check_path},
    {0},
};
