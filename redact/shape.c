#include "redact/shape.h"

#define LONGEST_CONSONANT_RUN 4

Shape shape_of(Slice text)
{
    Shape shape = {0};
    for (const char *at = text.start; at < text.end; at++) {
        if (g_ascii_islower(*at))
            shape.lower++;
        else if (g_ascii_isupper(*at))
            shape.upper++;
        else if (g_ascii_isdigit(*at))
            shape.digits++;
        else
            shape.others++;
    }
    return shape;
}

bool shape_is_word(Slice text)
{
    Shape shape = shape_of(text);
    if (shape.digits || shape.others || text.start == text.end)
        return false;
    return !shape.lower || shape.upper == (g_ascii_isupper(*text.start) ? 1 : 0);
}

bool shape_is_mixed(Slice text)
{
    Shape shape = shape_of(text);
    return shape.digits && shape.lower + shape.upper;
}

static bool is_pronounceable(Slice part)
{
    size_t vowels = 0;
    size_t run = 0;
    for (const char *at = part.start; at < part.end; at++) {
        bool is_vowel = char_in((char)(*at | 0x20), "aeiouy");
        vowels += is_vowel;
        run = is_vowel ? 0 : run + 1;
        if (run > LONGEST_CONSONANT_RUN)
            return false;
    }
    return vowels * 6 >= slice_size(part);
}

bool shape_is_random(Slice text)
{
    size_t total = 0;
    size_t in_words = 0;
    size_t inner_numbers = 0;
    Slice rest = text;
    for (Slice part; slice_next_part(&rest, &part);) {
        size_t size = slice_size(part);
        bool joined_before = part.start > text.start && g_ascii_isalnum(part.start[-1]);
        bool joined_after = part.end < text.end && g_ascii_isalnum(*part.end);
        bool is_number = g_ascii_isdigit(*part.start);
        /* Between separators, a short part is a number or an abbreviation, whatever its letters. */
        bool stands_alone = !joined_before && !joined_after && size <= 5;
        total += size;
        inner_numbers += is_number && joined_before && joined_after;
        if (stands_alone || (!is_number && size >= 3 && is_pronounceable(part)))
            in_words += size;
    }
    return in_words * 10 < total * (inner_numbers >= 2 ? 9 : 7);
}

bool shape_is_opaque(Slice text, size_t shortest)
{
    Shape shape = shape_of(text);
    return slice_size(text) >= shortest && shape.lower >= 2 && shape.upper >= 2 &&
           shape_is_random(text);
}
