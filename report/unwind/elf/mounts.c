#include "report/unwind/elf/mounts.h"

#include "base/file.h"

#define MOUNTINFO_LIMIT ((size_t)16 << 20)
#define GUESS_LIMIT 256

enum {
    FIELD_DEVICE = 2,
    FIELD_ROOT,
    FIELD_POINT,
    FIELD_REST,
    FIELD_COUNT
};

/* The fields of the next whole line, with the paths unescaped; NULL at the end. */
static char **take_mount(const char **text)
{
    while (*text && **text) {
        size_t length = strcspn(*text, "\n");
        g_autofree char *line = g_strndup(*text, length);
        *text += length + ((*text)[length] != '\0');
        g_auto(GStrv) fields = g_strsplit(line, " ", FIELD_COUNT);
        if (g_strv_length(fields) < FIELD_COUNT || strstr(line, "\\ "))
            continue;
        for (size_t i = FIELD_ROOT; i <= FIELD_POINT; i++) {
            g_autofree char *escaped = fields[i];
            fields[i] = g_strcompress(escaped);
        }
        return g_steal_pointer(&fields);
    }
    return NULL;
}

/* What follows @folder in @path, or NULL. */
static const char *path_below(const char *path, const char *folder)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    bool below = strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
    return below ? path + length : NULL;
}

static char **find_mount(const char *mountinfo, const char *path)
{
    g_auto(GStrv) best = NULL;
    for (char **mount; (mount = take_mount(&mountinfo));) {
        bool better = path_below(path, mount[FIELD_POINT]) &&
                      (!best || strlen(mount[FIELD_POINT]) >= strlen(best[FIELD_POINT]));
        g_strfreev(better ? best : mount);
        best = better ? mount : best;
    }
    return g_steal_pointer(&best);
}

/* Each line starts with the ID of a mount, which no two namespaces share. */
bool mounts_are_ours(const char *mountinfo, const char *path)
{
    g_autofree char *own = file_read("/proc/self/mountinfo", MOUNTINFO_LIMIT, NULL, NULL);
    if (!own || !mountinfo || !strchr(mountinfo, '\n') || !g_str_has_prefix(own, mountinfo))
        return false;
    /* A mount past the end of theirs may be newer than the crash. */
    g_autofree char *real = realpath(path, NULL);
    g_auto(GStrv) later = real ? find_mount(own + strlen(mountinfo), real) : NULL;
    return real && !later;
}

static void add_layers(const char *options, const char *inside, GPtrArray *paths)
{
    g_auto(GStrv) words = g_strsplit_set(options, " ,:=", -1);
    for (char **word = words; *word && paths->len < GUESS_LIMIT; word++) {
        if (**word == '/' && !g_str_has_suffix(*word, "\\")) {
            g_autofree char *layer = g_strcompress(*word);
            g_ptr_array_add(paths, g_build_filename(layer, inside, NULL));
        }
    }
}

void mounts_translate(const char *mountinfo, const char *path, GPtrArray *paths)
{
    g_auto(GStrv) theirs = find_mount(mountinfo, path);
    if (!theirs)
        return;
    g_autofree char *inside =
        g_build_filename(theirs[FIELD_ROOT], path_below(path, theirs[FIELD_POINT]), NULL);
    const char *overlay = strstr(theirs[FIELD_REST], " - overlay ");
    if (overlay)
        add_layers(overlay, inside, paths);

    g_autofree char *own = file_read("/proc/self/mountinfo", MOUNTINFO_LIMIT, NULL, NULL);
    const char *text = own;
    for (char **ours; paths->len < GUESS_LIMIT && (ours = take_mount(&text)); g_strfreev(ours)) {
        const char *rest = path_below(inside, ours[FIELD_ROOT]);
        if (rest && g_str_equal(ours[FIELD_DEVICE], theirs[FIELD_DEVICE]))
            g_ptr_array_add(paths, g_build_filename(ours[FIELD_POINT], rest, NULL));
    }
    /* Device numbers change from boot to boot. */
    g_ptr_array_add(paths, g_steal_pointer(&inside));
}
