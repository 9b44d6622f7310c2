#include "agent/add/jsonc.h"

#include "base/error.h"
#include "base/typed.h"

#define SPACE " \t\r\n"
#define LENIENT (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

/* JavaScript writes halves of surrogate pairs, which jansson refuses, so they are disguised. */
static char *pass_string(char *at)
{
    for (at++; *at && *at != '"'; at++) {
        if (*at != '\\' || !at[1])
            continue;
        at++;
        if (at[0] == 'u' && g_ascii_tolower(at[1]) == 'd')
            at[1] = 'e';
    }
    return *at ? at + 1 : at;
}

static size_t comment_length(const char *at)
{
    if (at[0] != '/')
        return 0;
    const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (end)
        return (size_t)(end + 2 - at);
    return at[1] == '/' ? strcspn(at, "\r\n") : 0;
}

/* Strict JSON with every token at the offset it has in @text. */
static char *strict_copy(const char *text)
{
    char *copy = g_strdup(text);
    if (g_str_has_prefix(copy, BYTE_ORDER_MARK))
        memset(copy, ' ', strlen(BYTE_ORDER_MARK));

    char *last = NULL; /* the token before */
    char *comma = NULL;
    for (char *at = copy; *(at += strspn(at, SPACE));) {
        char *end = at + comment_length(at);
        if (end == at) {
            if (comma && (*at == '}' || *at == ']'))
                *comma = ' ';
            comma = *at == ',' && last && *last != '{' ? at : NULL;
            last = at;
            at = *at == '"' ? pass_string(at) : at + 1;
        }
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
    return copy;
}

json_t *jsonc_parse(const char *text, GError **error)
{
    g_autofree char *strict = strict_copy(text);
    json_error_t fault;
    g_autoptr(json_t) root = json_loads(strict, LENIENT | JSON_REJECT_DUPLICATES, &fault);
    if (json_is_object(root))
        return g_steal_pointer(&root);

    /* jansson's own message quotes the file, which holds keys. */
    if (root)
        fail(error, PULSAR_ERROR_INVALID, "it is not a JSON object");
    else if (json_error_code(&fault) == json_error_duplicate_key)
        fail(error, PULSAR_ERROR_INVALID, "line %d repeats a key", fault.line);
    else
        fail(error, PULSAR_ERROR_INVALID, "line %d is not valid JSON", fault.line);
    return NULL;
}

/* Offsets into the text. */
typedef struct {
    size_t opening; /* the brace or comma before it */
    size_t key;
    size_t value;
    size_t end;
} Member;

static size_t skip_space(const char *strict, size_t at)
{
    return at + strspn(strict + at, SPACE);
}

static json_t *read_value(const char *strict, size_t *at)
{
    json_error_t read;
    json_t *value =
        json_loads(strict + *at, LENIENT | JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &read);
    *at += (size_t)read.position;
    return value;
}

static bool find_member(const char *strict, size_t object, const char *name, Member *member)
{
    for (size_t at = object; strict[at] == (at == object ? '{' : ',');) {
        member->opening = at;
        member->key = at = skip_space(strict, at + 1);
        g_autoptr(json_t) key = read_value(strict, &at);
        if (!key)
            return false;
        member->value = at = skip_space(strict, skip_space(strict, at) + 1);
        json_decref(read_value(strict, &at));
        member->end = at;
        if (g_str_equal(json_string_value(key), name))
            return true;
        at = skip_space(strict, at);
    }
    return false;
}

/* The offset of the object that holds the last key of @path, or -1. */
static gssize find_parent(const char *strict, const char *const *path)
{
    Member member = {.value = skip_space(strict, 0)};
    for (; path[1]; path++)
        if (!find_member(strict, member.value, *path, &member))
            return -1;
    return strict[member.value] == '{' ? (gssize)member.value : -1;
}

char *jsonc_insert(const char *text, const char *const *path, const json_t *value)
{
    g_autofree char *strict = strict_copy(text);
    gssize parent = find_parent(strict, path);
    if (parent < 0)
        return NULL;

    int depth = (int)g_strv_length((char **)path);
    bool is_alone = strict[skip_space(strict, (size_t)parent + 1)] == '}';
    g_autofree char *spelled = json_dumps(value, JSON_ENCODE_ANY);
    return g_strdup_printf("%.*s%s%*s\"%s\": %s%s%s", (int)parent + 1, text,
                           strstr(text, "\r\n") ? "\r\n" : "\n", 2 * depth, "", path[depth - 1],
                           spelled, is_alone ? "" : ",", text + parent + 1);
}

/* The offset of a comma that follows @at with only space and comments between, or -1. */
static gssize comma_after(const char *text, size_t at)
{
    for (size_t comment = 1; comment; at += comment) {
        at = skip_space(text, at);
        comment = comment_length(text + at);
    }
    return text[at] == ',' ? (gssize)at : -1;
}

char *jsonc_remove(const char *text, const char *const *path)
{
    g_autofree char *strict = strict_copy(text);
    gssize parent = find_parent(strict, path);
    const char *name = path[g_strv_length((char **)path) - 1];
    Member member = {0};
    if (parent < 0 || !find_member(strict, (size_t)parent, name, &member))
        return NULL;

    /* Its indentation goes with it, unless that would join a comment to what follows. */
    bool follows_comment = skip_space(text, member.opening + 1) != member.key;
    size_t start = follows_comment ? member.key : member.opening + 1;
    gssize comma = comma_after(text, member.end);

    GString *edited = g_string_new(text);
    if (comma >= 0)
        g_string_erase(edited, comma, 1);
    g_string_erase(edited, (gssize)start, (gssize)(member.end - start));
    if (comma < 0 && text[member.opening] == ',')
        g_string_erase(edited, (gssize)member.opening, 1);
    return g_string_free(edited, false);
}
