#include "system/packages.h"

#include "base/file.h"
#include "base/format.h"
#include "system/layout.h"
#include "system/package-manager.h"

/* "lib" alone resembles half of all packages. */
#define LIKENESS 4

static const PackageManager *system_manager(void)
{
    static const PackageManager *const managers[] = {&dpkg_manager, &pacman_manager, &rpm_manager};
    for (size_t i = 0; i < G_N_ELEMENTS(managers); i++)
        if (managers[i]->keeps_system())
            return managers[i];
    return NULL;
}

json_t *package_new(const char *name, const char *version, const char *source)
{
    return json_pack("{so so so}", "name", json_text(name), "version", json_text(version), "source",
                     json_text(source ? source : name));
}

json_t *package_change_new(const char *name, const char *action, const char *version,
                           const char *previous, int64_t time)
{
    json_t *change =
        json_pack("{so so so so}", "name", json_text(name), "action", json_text(action), "version",
                  json_text(version), "previous", json_text(previous));
    json_take_text(change, "time", format_time(time));
    return change;
}

bool package_cut_version(char *label)
{
    char *dash = NULL;
    for (int i = 0; i < 2 && (dash = strrchr(label, '-')); i++)
        *dash = '\0';
    return dash;
}

/* How far @name starts like the file or like one of its folders. */
static size_t likeness(const char *name, const char *path)
{
    /* Most programs not named like their package come from one such as coreutils. */
    size_t best = strstr(name, "util") && strstr(path, "bin/") ? LIKENESS + 1 : 0;
    for (const char *part = path; (part = strchr(part, '/'));) {
        part++;
        size_t same = 0;
        while (name[same] && name[same] == g_ascii_tolower(part[same]))
            same++;
        /* libc.so.6 is nearer to libc6 than to libcairo2. */
        if (same >= LIKENESS - 1 && !g_ascii_isalpha(name[same]) && !g_ascii_isalpha(part[same]))
            same += LIKENESS;
        best = MAX(best, same);
    }
    return best;
}

static bool list_has(const char *file, const char *const *lines)
{
    size_t size = 0;
    g_autofree char *text = file_read(file, G_MAXINT, &size, NULL);
    for (; text && *lines; lines++)
        if (g_str_has_prefix(text, *lines + 1) || memmem(text, size, *lines, strlen(*lines)))
            return true;
    return false;
}

char *package_search_lists(const char *folder, const char *suffix, const char *inner,
                           const char *path, const char *const *lines)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_suffix(name, suffix))
            continue;
        size_t score = likeness(name, path);
        if (score <= LIKENESS) {
            /* dpkg names a library's list with its architecture, and such lists are short. */
            bool library = strstr(path, ".so") && strchr(name, ':') && !strstr(name, "-dev:");
            g_ptr_array_insert(later, score == LIKENESS || library ? 0 : -1, g_strdup(name));
            continue;
        }
        g_autofree char *file = g_strconcat(folder, "/", name, inner, NULL);
        if (list_has(file, lines))
            return g_strdup(name);
    }
    for (size_t i = 0; i < later->len; i++) {
        g_autofree char *file = g_strconcat(folder, "/", later->pdata[i], inner, NULL);
        if (list_has(file, lines))
            return g_strdup(later->pdata[i]);
    }
    return NULL;
}

void package_search_log(GPtrArray *lines, const char *path, const char *needle)
{
    g_autoptr(GMappedFile) log = g_mapped_file_new(path, false, NULL);
    const char *text = log ? g_mapped_file_get_contents(log) : NULL;
    if (!text)
        return;
    const char *end = text + g_mapped_file_get_length(log);
    for (const char *at = text; (at = memmem(at, end - at, needle, strlen(needle)));) {
        const char *before = memrchr(text, '\n', at - text);
        const char *start = before ? before + 1 : text;
        at = memchr(at, '\n', end - at);
        if (!at)
            return; /* still being written */
        g_ptr_array_add(lines, g_strndup(start, at - start));
    }
}

/* Proving that no package owns a file takes every list, so spare that where none could. */
static bool may_be_packaged(const char *path)
{
    static const char *const folders[] = {"/usr/", "/opt/", "/lib", "/bin/", "/sbin/"};
    if (g_str_has_prefix(path, "/usr/local/") || strchr(path, '\n'))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return true;
    return false;
}

json_t *package_owning(const char *path)
{
    const PackageManager *manager = may_be_packaged(path) ? system_manager() : NULL;
    json_t *package = manager ? manager->owning(path) : NULL;
    if (package)
        json_set_text(package, "manager", manager->name);
    return package;
}

json_t *packages_named(const char *const *names)
{
    const PackageManager *manager = system_manager();
    return manager ? manager->named(names) : NULL;
}

json_t *package_change(const json_t *package, int64_t from, int64_t until)
{
    const char *name = json_get_text(package, "name");
    const PackageManager *manager = name ? system_manager() : NULL;
    return manager ? manager->change(name, from, until) : NULL;
}

char *package_debug_remedy(const json_t *package)
{
    const char *name = layout_text(package, "name");
    const PackageManager *manager = system_manager();
    if (manager == &pacman_manager)
        return g_strdup_printf("install %s-debug", layout_text(package, "source"));
    if (manager == &rpm_manager)
        return g_strdup_printf("install %s-debuginfo", name);
    if (g_str_has_prefix(layout_text(package, "source"), "python3."))
        return g_strdup_printf("install %s-dbg", layout_text(package, "source"));
    return g_strdup_printf("install %s-%s", name, g_str_equal(name, "libc6") ? "dbg" : "dbgsym");
}
