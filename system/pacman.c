/* pacman's own files: a folder NAME-VERSION-RELEASE for each package, and its log. */

#include <unistd.h>

#include "system/files.h"
#include "system/package-manager.h"

#define DATABASE "/var/lib/pacman/local"

static bool keeps_system(void)
{
    return access(DATABASE, F_OK) == 0 && !files_distribution_is("fedora") &&
           !files_distribution_is("suse");
}

static const char *value_after(char **lines, const char *heading)
{
    for (; *lines; lines++)
        if (g_str_equal(*lines, heading))
            return lines[1];
    return NULL;
}

static json_t *describe(const char *entry)
{
    g_autofree char *folder = g_build_filename(DATABASE, entry, NULL);
    g_autofree char *text = files_value(folder, "desc");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    const char *name = value_after(lines, "%NAME%");
    return name ? package_new(name, value_after(lines, "%VERSION%"), value_after(lines, "%BASE%"))
                : NULL;
}

static json_t *named(const char *const *names)
{
    json_t *found = json_object();
    g_autoptr(GDir) entries = g_dir_open(DATABASE, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *name = g_strdup(entry);
        if (package_cut_version(name) && g_strv_contains(names, name))
            json_object_set_new(found, name, describe(entry));
    }
    return found;
}

static json_t *owning(const char *path)
{
    g_autofree char *line = g_strdup_printf("\n%s\n", path + 1);
    const char *lines[] = {line, NULL};
    g_autofree char *entry = package_search_lists(DATABASE, "", "/files", path, lines);
    return entry ? describe(entry) : NULL;
}

/* "[2027-01-02T09:14:07+0100] [ALPM] upgraded libpng (1.6.46-1 -> 1.6.47-1)" */
static json_t *change(const char *name, int64_t from, int64_t until)
{
    static const char *const actions[] = {"installed", "upgraded", "downgraded", NULL};
    g_autofree char *needle = g_strdup_printf("ed %s (", name);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    package_search_log(lines, "/var/log/pacman.log", needle);
    for (size_t i = lines->len; i-- > 0;) {
        g_auto(GStrv) words = g_regex_split_simple("[][() ]+", (char *)lines->pdata[i] + 1, 0, 0);
        size_t count = g_strv_length(words);
        if (count < 6 || !g_str_equal(words[1], "ALPM") || !g_strv_contains(actions, words[2]))
            continue;
        g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(words[0], NULL);
        int64_t time = date ? g_date_time_to_unix(date) * G_USEC_PER_SEC : 0;
        if (date && time >= from && time <= until)
            return package_change_new(name, words[2], words[count - 2], count > 6 ? words[4] : NULL,
                                      time);
    }
    return NULL;
}

const PackageManager pacman_manager = {"pacman", keeps_system, owning, named, change};
