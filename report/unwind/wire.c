#include "report/unwind/wire.h"

#define MESSAGE_LIMIT ((size_t)64 * 1024 * 1024)

static void widen(GString *out, const char *text)
{
    for (; *text; text++)
        g_string_append_unichar(out, (guchar)*text);
}

static void narrow(GString *out, const char *text)
{
    for (; *text; text = g_utf8_next_char(text))
        g_string_append_c(out, (char)g_utf8_get_char(text));
}

static char *recode(const char *text, void (*convert)(GString *, const char *))
{
    GString *out = g_string_sized_new(strlen(text));
    convert(out, text);
    return g_string_free(out, false);
}

// NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth
static void recode_tree(json_t *tree, void (*convert)(GString *, const char *))
{
    if (json_is_string(tree) && !g_str_is_ascii(json_string_value(tree))) {
        g_autofree char *text = recode(json_string_value(tree), convert);
        json_string_set_nocheck(tree, text);
    }
    json_each (item, tree)
        recode_tree(item, convert);
    for (void *at = json_object_iter(tree); at; at = json_object_iter_next(tree, at))
        recode_tree(json_object_iter_value(at), convert);
}

bool wire_write(int fd, const json_t *tree)
{
    g_autoptr(json_t) copy = json_deep_copy(tree);
    recode_tree(copy, widen);
    /* Not json_dumpfd(), which makes a system call for every token. */
    g_autofree char *text = json_dumps(copy, JSON_COMPACT);
    return text && dprintf(fd, "%s", text) > 0;
}

json_t *wire_read(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (size == 0 || size > MESSAGE_LIMIT)
        return NULL;
    json_t *tree = json_loadb(g_mapped_file_get_contents(file), size, 0, NULL);
    recode_tree(tree, narrow);
    return tree;
}
