#include "redact/literals.h"

#include <stdint.h>

#define BUCKET_BITS 12

typedef struct {
    Slice text;
    unsigned tag;
    uint32_t opening;
    uint32_t next; /* as in buckets */
} Literal;

struct Literals {
    GArray *all;
    uint32_t buckets[1 << BUCKET_BITS]; /* by opening: an index into all, plus one */
};

/* The opening of a string is its first three bytes, roughly folded. */
static uint32_t shift_in(uint32_t opening, char next)
{
    return (opening << 8 | (unsigned char)next | 0x20) & 0xffffff;
}

static uint32_t bucket_of(uint32_t opening)
{
    return (opening * 2654435761U) >> (32 - BUCKET_BITS);
}

Literals *literals_new(void)
{
    Literals *literals = g_new0(Literals, 1);
    literals->all = g_array_new(false, false, sizeof(Literal));
    return literals;
}

void literals_free(Literals *literals)
{
    g_array_unref(literals->all);
    g_free(literals);
}

void literals_add(Literals *literals, Slice text, unsigned tag)
{
    g_assert(slice_size(text) >= LITERAL_SHORTEST);
    Literal literal = {.text = text, .tag = tag};
    for (size_t i = 0; i < LITERAL_SHORTEST; i++)
        literal.opening = shift_in(literal.opening, text.start[i]);
    uint32_t *bucket = &literals->buckets[bucket_of(literal.opening)];
    literal.next = *bucket;
    g_array_append_val(literals->all, literal);
    *bucket = literals->all->len;
}

static bool stands_at(Slice literal, const char *at, const char *end)
{
    if (slice_size(literal) > (size_t)(end - at))
        return false;
    for (const char *wanted = literal.start; wanted < literal.end; wanted++, at++)
        if (*wanted != *at && !((*wanted ^ *at) == 0x20 && g_ascii_isalpha(*at)))
            return false;
    return true;
}

void literals_find(const Literals *literals, Slice text, LiteralFound found, void *data)
{
    if (slice_size(text) < LITERAL_SHORTEST)
        return;
    uint32_t opening = shift_in(shift_in(0, text.start[0]), text.start[1]);
    for (const char *at = text.start; at + 2 < text.end; at++) {
        opening = shift_in(opening, at[2]);
        for (uint32_t link = literals->buckets[bucket_of(opening)]; link;) {
            const Literal *literal = &g_array_index(literals->all, Literal, link - 1);
            link = literal->next;
            if (literal->opening == opening && stands_at(literal->text, at, text.end))
                found(data, literal->tag, (Slice){at, at + slice_size(literal->text)});
        }
    }
}
