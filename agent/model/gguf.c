#include "agent/model/gguf.h"

#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

#define EXTENSION "(?i)\\.gguf\\z"
#define PART "-[0-9]{5}-of-(?!00000)([0-9]{5})"
#define MAGIC "GGUF"

bool gguf_is_named(const char *name)
{
    return g_regex_match_simple(EXTENSION, name, G_REGEX_RAW, 0);
}

char *gguf_stem(const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    g_autoptr(GRegex) ending = g_regex_new("(" PART ")?" EXTENSION, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(ending, base, -1, 0, "", 0, NULL);
}

char **gguf_parts(const char *name)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    g_auto(GStrv) pieces = g_regex_split_simple(PART "\\.gguf\\z", name, G_REGEX_RAW, 0);
    int count = pieces[0] && pieces[1] ? (int)g_ascii_strtoll(pieces[1], NULL, 10) : 0;
    for (int i = 1; i <= count; i++) {
        g_autofree char *part = g_strdup_printf("%s-%05d-of-%05d.gguf", pieces[0], i, count);
        g_strv_builder_add(parts, part);
    }
    if (!count)
        g_strv_builder_add(parts, name);
    return g_strv_builder_end(parts);
}

char *gguf_check(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) parts = gguf_parts(absolute);
    for (char **part = parts; *part; part++) {
        g_auto(Fd) fd = file_open(*part, error);
        if (fd < 0)
            return NULL;
        char start[sizeof MAGIC] = "";
        if (read(fd, start, strlen(MAGIC)) < 0 || !g_str_equal(start, MAGIC)) {
            fail(error, PULSAR_ERROR_INVALID, "%s is not a GGUF model%s", *part,
                 g_str_equal(start, "vers") ? " but a Git LFS pointer; run 'git lfs pull'" : "");
            return NULL;
        }
    }
    return g_strdup(parts[0]);
}
