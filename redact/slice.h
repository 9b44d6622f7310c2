#pragma once

/* Borrowed bytes, which may hold NULs and need not end in one. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *start;
    const char *end;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

static inline Slice slice_of_string(const GString *text)
{
    return (Slice){text->str, text->str + text->len};
}

static inline size_t slice_size(Slice slice)
{
    return (size_t)(slice.end - slice.start);
}

static inline bool char_in(char character, const char *set)
{
    return character && strchr(set, character);
}

static inline bool char_is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Counts every byte of a multi-byte character as a letter. */
static inline bool char_is_letter(char character)
{
    return g_ascii_isalpha(character) || (unsigned char)character >= 0x80;
}

static inline bool char_is_blank(char character)
{
    return (unsigned char)character <= ' ';
}

static inline bool slice_starts_with(Slice slice, const char *prefix)
{
    for (; *prefix; prefix++, slice.start++)
        if (slice.start == slice.end || *slice.start != *prefix)
            return false;
    return true;
}

uint64_t slice_hash(Slice slice);

bool slice_has_any(Slice slice, const char *characters);
bool slice_has_only(Slice slice, const char *characters);

/* Takes the text up to the next @separator off the front of @rest; false when none is left. */
bool slice_split(Slice *rest, char separator, Slice *piece);

/* Takes the next part of a snake, kebab or camel case name off @rest. Digits are a part. */
bool slice_next_part(Slice *rest, Slice *part);

/* A list is words with a space between them, or NULL. slice_in() ignores the case of @word and
 * needs a lower-case list. */
bool slice_in(Slice word, const char *list);
bool slice_in_exactly(Slice word, const char *list);
bool slice_has_part_in(Slice text, const char *list);
