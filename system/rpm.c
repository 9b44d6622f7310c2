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

/* An array with the fields of each package found. rpm is slow to start, so it is run once. */
static GPtrArray *query(const char *mode, const char *const *subjects)
{
    static const char format[] = "%{NAME}\t%{EVR}\t%{SOURCERPM}\t%{INSTALLTIME}\n";
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "rpm", mode, "--queryformat", format, "--", NULL);
    g_strv_builder_addv(words, (const char **)subjects);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    int missing = 0;
    g_autofree char *text = run_capture((const char **)argv, TIMEOUT_MS, &missing, NULL);

    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
        /* Other lines say what was not found. */
        if (g_strv_length(fields) == FIELDS && !strchr(fields[NAME], ' '))
            g_ptr_array_add(rows, g_steal_pointer(&fields));
    }
    return rows;
}

static json_t *describe(char **fields)
{
    char *source = fields[SOURCE];
    return package_new(fields[NAME], fields[VERSION], package_cut_version(source) ? source : NULL);
}

static json_t *owning(const char *path)
{
    g_autoptr(GPtrArray) rows = query("-qf", (const char *[]){path, NULL});
    return rows->len ? describe(rows->pdata[0]) : NULL;
}

static json_t *named(const char *const *names)
{
    json_t *found = json_object();
    g_autoptr(GPtrArray) rows = query("-q", names);
    for (size_t i = 0; i < rows->len; i++) {
        char **fields = rows->pdata[i];
        json_object_set_new(found, fields[NAME], describe(fields));
    }
    return found;
}

/* rpm remembers only when the present version came. */
static json_t *change(const char *name, int64_t from, int64_t until)
{
    g_autoptr(GPtrArray) rows = query("-q", (const char *[]){name, NULL});
    if (!rows->len)
        return NULL;
    char **fields = rows->pdata[0];
    int64_t time =
        (uint32_t)g_ascii_strtoull(fields[INSTALL_TIME], NULL, 10) * (int64_t)G_USEC_PER_SEC;
    return time >= from && time <= until
               ? package_change_new(name, "installed", fields[VERSION], NULL, time)
               : NULL;
}

const PackageManager rpm_manager = {"rpm", keeps_system, owning, named, change};
