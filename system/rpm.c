/* rpm's database has three formats, so rpm itself is asked. */

#include "base/run.h"
#include "system/package-manager.h"

#define TIMEOUT_MS 2000

enum {
    NAME,
    VERSION,
    SOURCE,
    INSTALL_TIME,
    FIELDS
};

static bool keeps_system(void)
{
    g_autofree char *rpm = g_find_program_in_path("rpm");
    return rpm;
}

static char **query(const char *mode, const char *subject)
{
    static const char format[] = "%{NAME}\n%{EVR}\n%{SOURCERPM}\n%{INSTALLTIME}\n";
    const char *argv[] = {"rpm", mode, "--queryformat", format, "--", subject, NULL};
    g_autofree char *text = run_capture(argv, TIMEOUT_MS, NULL, NULL);
    g_auto(GStrv) fields = g_strsplit(text ? text : "", "\n", FIELDS + 1);
    return g_strv_length(fields) > FIELDS ? g_steal_pointer(&fields) : NULL;
}

static json_t *describe(const char *mode, const char *subject)
{
    g_auto(GStrv) fields = query(mode, subject);
    if (!fields)
        return NULL;
    /* NAME-VERSION-RELEASE.src.rpm */
    char *dash = NULL;
    for (int i = 0; i < 2 && (dash = strrchr(fields[SOURCE], '-')); i++)
        *dash = '\0';
    return package_new(fields[NAME], fields[VERSION], dash ? fields[SOURCE] : NULL);
}

static json_t *owning(const char *path)
{
    return describe("-qf", path);
}

static json_t *named(const char *name)
{
    return describe("-q", name);
}

/* rpm remembers only when the present version came. */
static json_t *change(const char *name, int64_t from, int64_t until)
{
    g_auto(GStrv) fields = query("-q", name);
    if (!fields)
        return NULL;
    int64_t time =
        (uint32_t)g_ascii_strtoull(fields[INSTALL_TIME], NULL, 10) * (int64_t)G_USEC_PER_SEC;
    return time >= from && time <= until
               ? package_change_new(name, "installed", fields[VERSION], NULL, time)
               : NULL;
}

const PackageManager rpm_manager = {"rpm", keeps_system, owning, named, change};
