/* dpkg's own files: starting dpkg-query would take longer than the rest of a report. */

#include <sys/stat.h>
#include <time.h>

#include "base/run.h"
#include "system/files.h"
#include "system/package-manager.h"

#define DATABASE "/var/lib/dpkg"
#define LOG "/var/log/dpkg.log"
#define HEADING "Package: "
#define TIMEOUT_MS 2000

static bool keeps_system(void)
{
    struct stat status;
    return stat(DATABASE "/status", &status) == 0 && status.st_size > 0;
}

/* The installed packages among @names, by name. @architecture is NULL for any. */
static json_t *find_installed(const char *const *names, const char *architecture)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(DATABASE "/status", false, NULL);
    const char *text = file ? g_mapped_file_get_contents(file) : NULL;
    if (!text)
        return NULL;
    const char *end = text + g_mapped_file_get_length(file);
    json_t *found = json_object();
    size_t wanted = g_strv_length((char **)names);
    for (const char *at = text;
         json_object_size(found) < wanted && (at = memmem(at, end - at, HEADING, strlen(HEADING)));
         at++) {
        g_autofree char *name =
            at == text || at[-1] == '\n' ? files_field(at, end - at, HEADING) : NULL;
        if (!name || !g_strv_contains(names, name) || json_object_get(found, name))
            continue;
        const char *gap = memmem(at, end - at, "\n\n", 2);
        gssize size = (gap ? gap : end) - at;
        g_autofree char *state = files_field(at, size, "Status:");
        g_autofree char *built_for = files_field(at, size, "Architecture:");
        if (!state || g_str_has_suffix(state, "config-files") ||
            g_str_has_suffix(state, "not-installed") ||
            (architecture && g_strcmp0(built_for, architecture) != 0))
            continue;
        g_autofree char *version = files_field(at, size, "Version:");
        g_autofree char *source = files_field(at, size, "Source:");
        json_object_set_new(
            found, name,
            package_new(name, version, source ? g_strdelimit(source, " ", '\0') : NULL));
    }
    return found;
}

static json_t *find_one(const char *name, const char *architecture)
{
    g_autoptr(json_t) found = find_installed((const char *[]){name, NULL}, architecture);
    return json_incref(json_object_get(found, name));
}

static json_t *named(const char *const *names)
{
    return find_installed(names, NULL);
}

/* The package that put its own file in the place of @path; ":" for the administrator. */
static char *diverted_by(const char *path, const char *alias)
{
    g_autofree char *text = files_value(DATABASE, "diversions");
    for (char *rest = text; rest;) {
        const char *from = strsep(&rest, "\n");
        (void)strsep(&rest, "\n");
        const char *package = strsep(&rest, "\n");
        if (g_str_equal(from, path) || g_str_equal(from, alias))
            return g_strdup(package);
    }
    return NULL;
}

static json_t *owning(const char *path)
{
    /* Where /lib links to /usr/lib, a package may list either. */
    g_autofree char *alias = g_str_has_prefix(path, "/usr/") ? g_strdup(path + strlen("/usr"))
                                                             : g_strconcat("/usr", path, NULL);
    g_autofree char *diverter = diverted_by(path, alias);
    if (diverter)
        return find_one(diverter, NULL);

    g_autofree char *line = g_strdup_printf("\n%s\n", path);
    g_autofree char *alias_line = g_strdup_printf("\n%s\n", alias);
    const char *lines[] = {line, alias_line, NULL};
    g_autofree char *list = package_search_lists(DATABASE "/info", ".list", "", path, lines);
    if (!list)
        return NULL;
    list[strlen(list) - strlen(".list")] = '\0';
    char *architecture = list;
    const char *name = strsep(&architecture, ":");
    return find_one(name, architecture);
}

/* dpkg logs a downgrade as an upgrade too. */
static const char *direction(const char *previous, const char *version)
{
    const char *argv[] = {"dpkg", "--compare-versions", "--", version, "lt", previous, NULL};
    g_autofree char *is_older = run_capture(argv, TIMEOUT_MS, NULL, NULL);
    return is_older ? "downgraded" : "upgraded";
}

/* "2027-01-02 09:14:07 upgrade libpng16-16:amd64 1.6.39-2 1.6.47-1", in local time. */
static json_t *change(const char *name, int64_t from, int64_t until)
{
    g_autofree char *needle = g_strdup_printf(" %s:", name);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    package_search_log(lines, LOG ".1", needle);
    package_search_log(lines, LOG, needle);
    for (size_t i = lines->len; i-- > 0;) {
        struct tm local = {.tm_isdst = -1};
        const char *rest = strptime(lines->pdata[i], "%Y-%m-%d %H:%M:%S ", &local);
        g_auto(GStrv) words = g_strsplit(rest ? rest : "", " ", -1);
        if (g_strv_length(words) != 4)
            continue;
        bool fresh = g_str_equal(words[0], "install");
        bool upgraded = g_str_equal(words[0], "upgrade") && !g_str_equal(words[2], words[3]);
        if (!fresh && !upgraded)
            continue;
        int64_t time = (int64_t)mktime(&local) * G_USEC_PER_SEC;
        if (time >= from && time <= until)
            return package_change_new(name, fresh ? "installed" : direction(words[2], words[3]),
                                      words[3], fresh ? NULL : words[2], time);
    }
    return NULL;
}

const PackageManager dpkg_manager = {"dpkg", keeps_system, owning, named, change};
