#include "system/files.h"

#include <stdlib.h>

#include "base/file.h"

#define SMALL_FILE_LIMIT ((size_t)1024 * 1024)

static const char *const configuration_roots[] = {
    "/etc", "/run", "/usr/local/lib", "/usr/lib", NULL,
};

char *files_value(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = file_read(path, SMALL_FILE_LIMIT, NULL, NULL);
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

char *files_field(const char *text, gssize size, const char *key)
{
    if (!text)
        return NULL;
    const char *end = text + (size < 0 ? strlen(text) : (size_t)size);
    size_t key_size = strlen(key);
    for (const char *line = text, *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', end - line);
        stop = stop ? stop : end;
        if ((size_t)(stop - line) >= key_size && memcmp(line, key, key_size) == 0)
            return g_strstrip(g_strndup(line + key_size, stop - line - key_size));
    }
    return NULL;
}

GVariant *files_variant(const char *path, const char *type)
{
    g_auto(Fd) fd = file_open(path, NULL);
    g_autoptr(GMappedFile) file = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, false, NULL);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, false));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **files_list(const char *folder)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

static int compare_file_names(const void *a, const void *b)
{
    return strcmp(strrchr(*(char *const *)a, '/'), strrchr(*(char *const *)b, '/'));
}

char **files_drop_ins(const char *name)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *root = configuration_roots; *root; root++) {
        g_autofree char *folder = g_build_filename(*root, name, NULL);
        g_auto(GStrv) entries = files_list(folder);
        for (char **entry = entries; *entry; entry++)
            if (**entry != '.' && g_str_has_suffix(*entry, ".conf") &&
                g_hash_table_add(seen, g_strdup(*entry)))
                g_ptr_array_add(paths, g_build_filename(folder, *entry, NULL));
    }
    g_ptr_array_sort(paths, compare_file_names);
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, false);
}

/* Not GKeyFile: one line that it dislikes, such as a ";" comment, loses the whole file. */
char *files_assignment(const char *file, const char *section, const char *key)
{
    g_autofree char *text = files_value(file, NULL);
    g_autofree char *heading = section ? g_strdup_printf("[%s]", section) : NULL;
    bool inside = !section;
    const char *value = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (heading && *g_strstrip(line) == '[')
            inside = g_str_equal(line, heading);
        char *name = strsep(&line, "=");
        if (inside && line && g_str_equal(g_strstrip(name), key))
            value = g_strstrip(line);
    }
    return g_strdup(value);
}

char **files_configuration(const char *name)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (const char *const *root = configuration_roots; *root; root++) {
        g_autofree char *path = g_build_filename(*root, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS)) {
            g_strv_builder_add(files, path);
            break;
        }
    }
    g_autofree char *folder = g_strconcat(name, ".d", NULL);
    g_auto(GStrv) drop_ins = files_drop_ins(folder);
    g_strv_builder_addv(files, (const char **)drop_ins);
    return g_strv_builder_end(files);
}

char *files_last_assignment(char **files, const char *section, const char *key, const char **file)
{
    for (size_t i = g_strv_length(files); i-- > 0;) {
        char *value = files_assignment(files[i], section, key);
        if (value && file)
            *file = files[i];
        if (value)
            return value;
    }
    return NULL;
}

bool files_distribution_is(const char *id)
{
    g_autofree char *own = g_get_os_info(G_OS_INFO_KEY_ID);
    g_autofree char *like = g_get_os_info("ID_LIKE");
    g_auto(GStrv) relatives = g_strsplit(like ? like : "", " ", -1);
    return g_strcmp0(own, id) == 0 || g_strv_contains((const char *const *)relatives, id);
}
