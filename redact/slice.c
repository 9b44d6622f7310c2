#include "redact/slice.h"

#define LONGEST_WORD 47

/* FNV-1a */
uint64_t slice_hash(Slice slice)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = slice.start; at < slice.end; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    return hash;
}

bool slice_has_any(Slice slice, const char *characters)
{
    for (; slice.start < slice.end && *characters; characters++)
        if (memchr(slice.start, *characters, slice_size(slice)))
            return true;
    return false;
}

bool slice_has_only(Slice slice, const char *characters)
{
    for (const char *at = slice.start; at < slice.end; at++)
        if (!char_in(*at, characters))
            return false;
    return true;
}

bool slice_split(Slice *rest, char separator, Slice *piece)
{
    if (rest->start == rest->end)
        return false;
    const char *found = memchr(rest->start, separator, slice_size(*rest));
    *piece = (Slice){rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : rest->end;
    return true;
}

/* Whether a part ends before @at: "apiKey", "APIKey", "key2". */
static bool is_part_boundary(const char *at, const char *end)
{
    if (!g_ascii_isalnum(*at) || g_ascii_isdigit(*at) != g_ascii_isdigit(at[-1]))
        return true;
    return g_ascii_isupper(*at) &&
           (g_ascii_islower(at[-1]) || (at + 1 < end && g_ascii_islower(at[1])));
}

bool slice_next_part(Slice *rest, Slice *part)
{
    while (rest->start < rest->end && !g_ascii_isalnum(*rest->start))
        rest->start++;
    if (rest->start == rest->end)
        return false;
    const char *at = rest->start + 1;
    while (at < rest->end && !is_part_boundary(at, rest->end))
        at++;
    *part = (Slice){rest->start, at};
    rest->start = at;
    return true;
}

static bool is_listed(Slice word, const char *list, bool fold)
{
    size_t size = slice_size(word);
    if (!list || size == 0 || size > LONGEST_WORD)
        return false;

    char spaced[LONGEST_WORD + 2] = " ";
    for (size_t i = 0; i < size; i++) {
        char character = word.start[i];
        if (char_is_blank(character))
            return false;
        spaced[i + 1] = (char)(fold && g_ascii_isupper(character) ? character | 0x20 : character);
    }
    if (strncmp(list, spaced + 1, size) == 0 && char_is_blank(list[size]))
        return true;
    for (const char *at = list; (at = strstr(at, spaced)); at++)
        if (char_is_blank(at[size + 1]))
            return true;
    return false;
}

bool slice_in(Slice word, const char *list)
{
    return is_listed(word, list, true);
}

bool slice_in_exactly(Slice word, const char *list)
{
    return is_listed(word, list, false);
}

bool slice_has_part_in(Slice text, const char *list)
{
    for (Slice part; slice_next_part(&text, &part);)
        if (slice_in(part, list))
            return true;
    return false;
}
