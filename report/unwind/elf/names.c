#include "report/unwind/elf/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdbool.h>

#define MANGLED_LIMIT 4096
#define NESTING_LIMIT 64
#define READABLE_LENGTH 120

/* The length of what is only noise at the start of @text. */
static size_t noise_at(const char *text)
{
    static const char *const inline_namespaces[] = {"__cxx11::", "__1::"};
    for (size_t i = 0; i < G_N_ELEMENTS(inline_namespaces); i++)
        if (g_str_has_prefix(text, inline_namespaces[i]))
            return strlen(inline_namespaces[i]);
    if (g_str_has_prefix(text, "[abi:") && strchr(text, ']'))
        return strcspn(text, "]") + 1;
    return g_str_has_prefix(text, " >");
}

/* Where the name starts that ends at @end of @text. */
static size_t name_start(const char *text, size_t end)
{
    while (end > 0 && (g_ascii_isalnum(text[end - 1]) || strchr("_:", text[end - 1])))
        end--;
    return end;
}

/* The offset of the last comma between the arguments in @list, or 0. */
static size_t last_comma(const char *list)
{
    int depth = 0;
    for (size_t at = strlen(list); at-- > 0;) {
        depth += (list[at] == '>' || list[at] == ')') - (list[at] == '<' || list[at] == '(');
        if (depth == 0 && list[at] == ',')
            return at;
    }
    return 0;
}

/* std::less<Key> is a default after Key, and std::less<void> is a choice. */
static bool is_default(const char *argument, const char *list)
{
    static const char *const defaults[] = {"std::char_traits<", "std::less<", "std::hash<",
                                           "std::equal_to<", "std::default_delete<"};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (!g_str_has_prefix(argument, defaults[i]))
            continue;
        const char *type = argument + strlen(defaults[i]);
        size_t length = strlen(type) - 1;
        return *type && strncmp(type, list, length) == 0 && list[length] == ',';
    }
    return g_str_has_prefix(argument, "std::allocator<");
}

/* @text ends with the arguments of the template whose '<' is at @open. */
static void close_template(GString *text, size_t open)
{
    static const char *const with_defaults[] = {
        "std::basic_", "std::vector<", "std::map<",   "std::set<",       "std::unordered_",
        "std::multi",  "std::list<",   "std::deque<", "std::unique_ptr<"};
    size_t start = name_start(text->str, open);
    const char *list = text->str + open + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(with_defaults); i++)
        for (size_t comma = 0; g_str_has_prefix(text->str + start, with_defaults[i]) &&
                               (comma = last_comma(list)) && list[comma + 1] == ' ' &&
                               is_default(list + comma + 2, list);)
            g_string_truncate(text, open + 1 + comma);

    if (g_str_has_prefix(text->str + start, "std::basic_") && g_str_equal(list, "char")) {
        g_string_truncate(text, open);
        g_string_erase(text, (gssize)(start + strlen("std::")), strlen("basic_"));
    } else {
        g_string_append_c(text, '>');
    }
}

static bool follows_operator(const GString *text)
{
    size_t end = text->len;
    while (end > 0 && strchr("<=>-", text->str[end - 1]))
        end--;
    return end >= strlen("operator") &&
           g_str_has_prefix(text->str + end - strlen("operator"), "operator");
}

/* With "..." for the arguments of templates that are inside @deepest others. */
static char *rewrite(const char *name, size_t deepest)
{
    GString *text = g_string_new(NULL);
    size_t opened[NESTING_LIMIT];
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        size_t noise = noise_at(at);
        if (noise) {
            at += noise - 1;
        } else if (*at == '>' && depth > 0 && !follows_operator(text)) {
            size_t open = opened[--depth];
            close_template(text, open);
            if (depth >= deepest && text->len > open + strlen("<...>") && text->str[open] == '<')
                g_string_append(g_string_truncate(text, open), "<...>");
        } else {
            if (*at == '<' && depth < NESTING_LIMIT && !follows_operator(text))
                opened[depth++] = text->len;
            g_string_append_c(text, *at);
        }
    }
    return g_string_free(text, false);
}

char *name_shorten(const char *name)
{
    char *text = name ? rewrite(name, NESTING_LIMIT) : NULL;
    for (size_t deepest = 2; text && strlen(text) > READABLE_LENGTH && deepest-- > 0;) {
        g_autofree char *longer = text;
        text = rewrite(longer, deepest);
    }
    return text;
}

char *name_demangle(const char *symbol)
{
    if (!symbol || symbol[0] != '_' || strlen(symbol) > MANGLED_LIMIT)
        return NULL;
    /* Rust's older names are valid C++ names too, so it goes first. */
    char *rust = rust_demangle(symbol, 0);
    g_autofree char *cxx =
        rust ? NULL : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    return rust ?: name_shorten(cxx);
}

char *name_demangle_type(const char *name)
{
    /* gcc stars the name of a type that is local to its file. */
    g_autofree char *type =
        cplus_demangle_v3(name + (name[0] == '*'), DMGL_PARAMS | DMGL_ANSI | DMGL_TYPES);
    return name_shorten(type);
}

char *name_readable(const char *symbol)
{
    static const char *const suffixes[] = {".cold",     ".part.", ".isra.",      ".constprop.",
                                           ".lto_priv", ".llvm.", ".localalias", ".abi0"};
    /* glibc calls its own functions by a hidden alias. */
    g_autofree char *name = g_strdup(symbol + (g_str_has_prefix(symbol, "__GI_") ? 5 : 0));
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name && !g_ascii_isalpha(suffix[strlen(suffixes[i])]))
            *suffix = '\0';
    }
    name[strcspn(name, "@")] = '\0';
    return name_demangle(name) ?: g_steal_pointer(&name);
}
