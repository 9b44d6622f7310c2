#include "redact/literals.h"

#include <stdint.h>

#define BUCKET_BITS 12
#define CASE_BITS 0x20202020
#define OPENING_BITS 0xffffff

typedef struct {
    const char *text;
    uint32_t size;
    uint32_t head;
    unsigned tag;
    uint32_t next; /* as in buckets */
} Literal;

/* Literals are grouped by their first three bytes. Nearly every place in a text fails the test of
 * the fourth, so the processor predicts that branch. */
struct Literals {
    uint16_t fourths[1 << BUCKET_BITS]; /* a bit for each fourth byte, roughly */
    uint32_t buckets[1 << BUCKET_BITS]; /* an index into all, plus one */
    Literal *all;                       /* not a GArray, whose appends would cost a short run 2% */
    uint32_t count;
    uint32_t room;
};

/* The first four of @size bytes, roughly folded. */
static uint32_t head_of(const char *text, size_t size)
{
    uint32_t head = 0;
    if (size > LITERAL_SHORTEST)
        memcpy(&head, text, sizeof head);
    else
        memcpy(&head, text, LITERAL_SHORTEST);
    return GUINT32_FROM_LE(head) | CASE_BITS;
}

static uint32_t bucket_of(uint32_t head)
{
    return (head * (2654435761U << 8)) >> (32 - BUCKET_BITS);
}

static unsigned fourth_of(uint32_t head)
{
    return 1U << (head >> 24 & 0xf);
}

static const Literal *follow(const Literals *literals, uint32_t link)
{
    return link ? &literals->all[link - 1] : NULL;
}

Literals *literals_new(void)
{
    Literals *literals = g_new0(Literals, 1);
    literals->room = 1 << BUCKET_BITS;
    literals->all = g_new(Literal, literals->room);
    return literals;
}

void literals_free(Literals *literals)
{
    g_free(literals->all);
    g_free(literals);
}

void literals_add(Literals *literals, Slice text, unsigned tag)
{
    size_t size = slice_size(text);
    g_assert(size >= LITERAL_SHORTEST);
    uint32_t head = head_of(text.start, size);
    uint32_t bucket = bucket_of(head);
    if (literals->count == literals->room) {
        literals->room *= 2;
        literals->all = g_renew(Literal, literals->all, literals->room);
    }
    literals->all[literals->count++] =
        (Literal){text.start, (uint32_t)size, head, tag, literals->buckets[bucket]};
    literals->buckets[bucket] = literals->count;
    literals->fourths[bucket] |= size > LITERAL_SHORTEST ? fourth_of(head) : UINT16_MAX;
}

size_t literals_count_rivals(const Literals *literals, Slice text)
{
    uint32_t head = head_of(text.start, slice_size(text));
    size_t count = 0;
    for (const Literal *literal = follow(literals, literals->buckets[bucket_of(head)]); literal;
         literal = follow(literals, literal->next))
        count += !((literal->head ^ head) & OPENING_BITS);
    return count;
}

static bool stands_at(const Literal *literal, Slice rest, uint32_t head)
{
    uint32_t compared = literal->size > LITERAL_SHORTEST ? UINT32_MAX : OPENING_BITS;
    if ((literal->head ^ head) & compared || literal->size > slice_size(rest))
        return false;
    /* From the end, since rivals begin alike. */
    for (size_t i = literal->size; i--;) {
        char difference = (char)(literal->text[i] ^ rest.start[i]);
        if (difference && !(difference == 0x20 && g_ascii_isalpha(rest.start[i])))
            return false;
    }
    return true;
}

/* The first place where a literal may start, or else one of the last three. */
static const char *skip(const Literals *literals, Slice text)
{
    for (; slice_size(text) > LITERAL_SHORTEST; text.start++) {
        uint32_t head = head_of(text.start, sizeof head);
        if (literals->fourths[bucket_of(head)] & fourth_of(head))
            break;
    }
    return text.start;
}

void literals_find(const Literals *literals, Slice text, LiteralFound found, void *data)
{
    for (; text.start = skip(literals, text), slice_size(text) >= LITERAL_SHORTEST; text.start++) {
        uint32_t head = head_of(text.start, slice_size(text));
        for (const Literal *literal = follow(literals, literals->buckets[bucket_of(head)]); literal;
             literal = follow(literals, literal->next))
            if (stands_at(literal, text, head))
                found(data, literal->tag, (Slice){text.start, text.start + literal->size});
    }
}
