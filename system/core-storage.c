#include "system/core-storage.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "system/bus.h"
#include "system/core-pattern.h"
#include "system/files.h"

#define FOLDER "/var/lib/systemd/coredump"
#define MAIN_FILE "systemd/coredump.conf"

/* A browser's or an editor's core passes this easily. */
#define ROOMY ((uint64_t)1 << 30)

#define WITHOUT_CORE "reports will lack the cause and line numbers"

/* A setting of coredump.conf, and the file that had the last word on it. */
typedef struct {
    char *value;
    char *file;
} Option;

static void option_clear(Option *option)
{
    g_free(option->value);
    g_free(option->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Option, option_clear)

static Option find_option(char **files, const char *key)
{
    const char *file = NULL;
    char *value = files_last_assignment(files, "Coredump", key, &file);
    return (Option){value, g_strdup(file)};
}

/* "512M" in bytes. "infinity", and whatever systemd would pass over, is no limit. */
static uint64_t parse_size(const char *text)
{
    static const char units[] = "BKMGTPE";
    if (!text || !g_ascii_isdigit(*text))
        return UINT64_MAX;
    char *end = NULL;
    double size = g_ascii_strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, *end) : units;
    if (!unit || (*end && end[1]))
        return UINT64_MAX;
    size *= (double)((uint64_t)1 << (10 * (unit - units)));
    return size < (double)INT64_MAX ? (uint64_t)size : UINT64_MAX;
}

static bool is_stored_elsewhere(const Option *storage)
{
    return g_strcmp0(storage->value, "none") == 0 || g_strcmp0(storage->value, "journal") == 0;
}

static bool allows_no_core(uint64_t limit)
{
    return limit < (uint64_t)getpagesize();
}

static uint64_t own_limit(void)
{
    struct rlimit limit;
    bool limited = getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? core_pattern_size_limit(limit.rlim_cur) : UINT64_MAX;
}

/* A desktop's programs inherit the user manager's limit, not that of this shell. */
static uint64_t desktop_limit(void)
{
    g_autoptr(sd_bus) bus = bus_open(BUS_MANAGER, BUS_TIMEOUT_MS, NULL);
    uint64_t limit = UINT64_MAX;
    if (bus)
        (void)sd_bus_get_property_trivial(bus, bus_systemd.name, bus_systemd.path,
                                          bus_systemd.interface, "DefaultLimitCORESoft", NULL, 't',
                                          &limit);
    return core_pattern_size_limit(limit);
}

bool core_storage_keeps_files(void)
{
    g_auto(GStrv) files = files_configuration(MAIN_FILE);
    g_auto(Option) storage = find_option(files, "Storage");
    g_auto(Option) most = find_option(files, "ExternalSizeMax");
    /* Under a small cap most cores are deleted as soon as they are written. */
    return !is_stored_elsewhere(&storage) && parse_size(most.value) >= ROOMY &&
           !allows_no_core(own_limit()) && !allows_no_core(desktop_limit());
}

static json_t *blame_option(const char *key, const Option *option, const char *effect)
{
    g_autofree char *fix = g_strdup_printf("remove %s= from %s", key, option->file);
    return check_result(CHECK_WARN, fix, "%s=%s: %s", key, option->value, effect);
}

json_t *core_storage_check(G_GNUC_UNUSED const Settings *settings)
{
    static const struct {
        const char *key;
        const char *effect;
        bool zero_is_off;
    } caps[] = {
        {"ExternalSizeMax", "larger cores are not kept, so their " WITHOUT_CORE},
        {"ProcessSizeMax", "systemd records no stack for larger cores"},
        {"MaxUse", "each new core soon deletes the earlier ones", true},
    };
    if (!core_pattern_reaches_systemd(NULL))
        return check_result(CHECK_SKIP, NULL, "no core reaches systemd-coredump");

    g_auto(GStrv) files = files_configuration(MAIN_FILE);
    g_auto(Option) storage = find_option(files, "Storage");
    if (g_strcmp0(storage.value, "journal") == 0)
        return blame_option("Storage", &storage,
                            "notifications will lack the cause, and large cores are not kept");
    if (is_stored_elsewhere(&storage))
        return blame_option("Storage", &storage, "no core files are kept, so " WITHOUT_CORE);

    for (size_t i = 0; i < G_N_ELEMENTS(caps); i++) {
        g_auto(Option) cap = find_option(files, caps[i].key);
        uint64_t size = parse_size(cap.value);
        if (size < ROOMY && (size > 0 || !caps[i].zero_is_off))
            return blame_option(caps[i].key, &cap, caps[i].effect);
    }
    if (access(FOLDER, R_OK | X_OK) == 0)
        return check_result(CHECK_OK, NULL, "cores are kept in " FOLDER);
    return check_result(CHECK_WARN, "run `sudo systemd-tmpfiles --create --prefix=" FOLDER "`",
                        "cannot read " FOLDER ": %s", g_strerror(errno));
}

json_t *core_storage_check_limit(G_GNUC_UNUSED const Settings *settings)
{
    static const char fix[] =
        "run `ulimit -c unlimited` in this shell; to make it last, remove the limit from your "
        "shell's start-up files, /etc/security/limits.conf or limits.d, or DefaultLimitCORE= in "
        "systemd's configuration, and log in again";
    uint64_t limit = own_limit();
    if (limit == 1)
        return check_result(CHECK_FAIL, fix,
                            "the core size limit is 1 byte: the kernel reports no crash of a "
                            "program started from here");
    if (allows_no_core(limit))
        return check_result(CHECK_WARN, fix,
                            "the core size limit allows no core: crashes of programs started "
                            "from here will have no stack");
    if (limit >= ROOMY)
        return check_result(CHECK_OK, NULL, "the core size limit is not in the way");
    g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return check_result(CHECK_WARN, fix, "cores of programs started from here are cut at %s", size);
}

json_t *core_storage_check_space(G_GNUC_UNUSED const Settings *settings)
{
    struct statvfs disk;
    if (statvfs(FOLDER, &disk) < 0)
        return check_result(CHECK_SKIP, NULL, "there is no " FOLDER);
    if (disk.f_flag & ST_RDONLY)
        return check_result(CHECK_SKIP, NULL, FOLDER " is read-only from here");

    static const char fix[] = "free some space on that disk; old files in " FOLDER " may go";
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (available == 0 || (disk.f_files > 0 && disk.f_favail == 0))
        return check_result(CHECK_FAIL, fix, "the disk for cores is full");

    g_auto(GStrv) files = files_configuration(MAIN_FILE);
    g_auto(Option) keep_free = find_option(files, "KeepFree");
    uint64_t reserved = parse_size(keep_free.value);
    if (reserved != UINT64_MAX && available < reserved)
        return blame_option("KeepFree", &keep_free, "less is free, so cores are soon deleted");

    g_autofree char *size = g_format_size_full(available, G_FORMAT_SIZE_IEC_UNITS);
    if (available < ROOMY)
        return check_result(CHECK_WARN, fix, "only %s is free: a large core will be lost", size);
    return check_result(CHECK_OK, NULL, "%s is free for cores", size);
}
