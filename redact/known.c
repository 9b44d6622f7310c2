#include "redact/known.h"

#include "redact/literals.h"
#include "redact/shape.h"
#include "redact/vocabulary.h"

#define SHORTEST_EMBEDDED 8 /* a shorter secret must stand as a word */
#define LONGEST_OPENING 64  /* of a value, for the search; the rest is compared at a hit */
#define PIECE 8
#define PIECE_STRIDE 4
#define PIECE_REACH 512
#define MOST_RIVALS 16
#define SHORTEST_RANDOM_PIECE 10
#define THREAD_NAME_SIZE 15
#define BASE64_MARKS "+/-_="

typedef enum {
    FORM_ANYWHERE,
    FORM_WORD,
    FORM_ACCOUNT, /* only beside an @ */
    FORM_HOME,
    FORM_ENCODED, /* stands for the whole run of digits round it */
    FORM_PIECE,
    FORM_NUMBER,
} Form;

typedef struct {
    Slice text;
    size_t offset; /* of the literal that leads here */
    uint64_t identity;
    Kind kind;
    Form form;
    Scope reach;
} Entry;

struct Known {
    Literals *literals;
    GArray *entries;
    GStringChunk *store;
    GHashTable *seen;
};

typedef struct {
    const Known *known;
    Scan *scan;
    Slice masked; /* of the secrets found so far, the one that ends last */
} Search;

Known *known_new(void)
{
    Known *known = g_new(Known, 1);
    known->literals = literals_new();
    known->entries = g_array_new(false, false, sizeof(Entry));
    known->store = g_string_chunk_new(1024);
    known->seen = g_hash_table_new(NULL, NULL);
    return known;
}

void known_free(Known *known)
{
    literals_free(known->literals);
    g_array_unref(known->entries);
    g_string_chunk_free(known->store);
    g_hash_table_unref(known->seen);
    g_free(known);
}

static void *key_of(Slice text, Form form, Scope reach)
{
    return GSIZE_TO_POINTER(slice_hash(text) ^ (form << 2 | reach));
}

static Slice keep(Known *known, Slice text)
{
    char *copy = g_string_chunk_insert_len(known->store, text.start, (gssize)slice_size(text));
    return (Slice){copy, copy + slice_size(text)};
}

static void index_entry(Known *known, Entry entry, size_t size)
{
    const char *start = entry.text.start + entry.offset;
    literals_add(known->literals, (Slice){start, start + size}, known->entries->len);
    g_array_append_val(known->entries, entry);
}

/* @entry.text is copied. */
static bool add(Known *known, Entry entry)
{
    size_t size = slice_size(entry.text);
    if (size < LITERAL_SHORTEST ||
        !g_hash_table_add(known->seen, key_of(entry.text, entry.form, entry.reach)))
        return false;
    entry.identity = entry.identity ? entry.identity : slice_hash(entry.text);
    entry.text = keep(known, entry.text);
    /* The web tokens of one issuer differ only towards their ends. */
    if (size > LONGEST_OPENING && literals_count_rivals(known->literals, entry.text) >= MOST_RIVALS)
        entry.offset = size - LONGEST_OPENING;
    index_entry(known, entry, MIN(size, LONGEST_OPENING));
    return true;
}

static void add_spelling(Known *known, Entry entry, const char *from, const char *to)
{
    g_autoptr(GString) text = g_string_new_len(entry.text.start, (gssize)slice_size(entry.text));
    entry.text = g_string_replace(text, from, to, 0) ? slice_of_string(text) : (Slice){0};
    add(known, entry);
}

/* Inside longer data a secret has three spellings in base64, by where it starts. The digits at
 * either end also hold bits of its neighbours, and are left out. */
static void add_encodings(Known *known, Entry entry)
{
    Slice secret = entry.text;
    size_t size = MIN(slice_size(secret), LONGEST_OPENING);
    entry.form = FORM_ENCODED;
    for (size_t shift = 0; shift < 3; shift++) {
        unsigned char shifted[LONGEST_OPENING + 2] = {0};
        memcpy(shifted + shift, secret.start, size);
        g_autofree char *digits = g_base64_encode(shifted, shift + size);
        entry.text = (Slice){digits + (shift * 8 + 5) / 6, digits + (shift + size) * 8 / 6};
        add(known, entry);
        g_strdelimit(g_strdelimit(digits, "+", '-'), "/", '_');
        add(known, entry);
    }

    char hex[2 * LONGEST_OPENING];
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = HEX_DIGITS[(unsigned char)secret.start[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    entry.text = (Slice){hex, hex + 2 * size};
    add(known, entry);
}

/* Thread names and messages of fixed size cut a secret short. What many secrets share, as the
 * tokens of one issuer do, tells nothing, and would lead to every one of them. */
static void add_pieces(Known *known, Entry entry)
{
    size_t reach = MIN(slice_size(entry.text), PIECE_REACH);
    entry.form = FORM_PIECE;
    entry.text = keep(known, entry.text);
    for (; entry.offset + PIECE <= reach; entry.offset += PIECE_STRIDE) {
        Slice rest = {entry.text.start + entry.offset, entry.text.end};
        if (literals_count_rivals(known->literals, rest) < MOST_RIVALS)
            index_entry(known, entry, PIECE);
    }
}

static bool add_secret_line(Known *known, Slice secret, Scope reach)
{
    size_t size = slice_size(secret);
    bool is_plain_number = size < 6 && slice_has_only(secret, DIGITS ".");
    if (size < 4 || is_plain_number || vocabulary_is_word(secret) ||
        slice_starts_with(secret, "-----"))
        return false;

    const Entry entry = {
        .text = secret,
        .identity = slice_hash(secret),
        .kind = KIND_SECRET,
        .form = size < SHORTEST_EMBEDDED && (size < 6 || !shape_is_mixed(secret)) ? FORM_WORD
                                                                                  : FORM_ANYWHERE,
        .reach = reach,
    };
    bool has_wider_reach =
        reach < SCOPE_CODE &&
        g_hash_table_contains(known->seen, key_of(secret, entry.form, SCOPE_CODE));
    if (has_wider_reach || !add(known, entry))
        return false;
    /* The other ways to quote and escape are undone before the search. */
    add_spelling(known, entry, " ", "+");
    add_spelling(known, entry, " ", "\\ ");
    add_spelling(known, entry, "'", "'\\''");
    add_spelling(known, entry, "'", "'\"'\"'");
    add_spelling(known, entry, "'", "''");
    if (size >= 6)
        add_encodings(known, entry);
    if (size > SHORTEST_RANDOM_PIECE)
        add_pieces(known, entry);
    return true;
}

bool known_add_secret(Known *known, Slice secret, Scope reach)
{
    bool added = false;
    for (Slice line; slice_split(&secret, '\n', &line);) {
        line.end -= slice_size(line) && line.end[-1] == '\r';
        added |= add_secret_line(known, line, reach);
    }
    return added;
}

void known_add_exact(Known *known, Kind kind, Slice value)
{
    const Entry entry = {.text = value, .kind = kind, .reach = SCOPE_CODE};
    add(known, entry);
}

void known_add_name(Known *known, Kind kind, Slice name)
{
    if (vocabulary_is_role_word(name) || slice_has_only(name, DIGITS "."))
        return;
    Form form = vocabulary_is_common(name) ? FORM_ACCOUNT : FORM_WORD;
    add(known, (Entry){.text = name, .kind = kind, .form = form, .reach = SCOPE_PATH});
}

void known_add_number(Known *known, Slice digits)
{
    add(known,
        (Entry){.text = digits, .kind = KIND_TEXT, .form = FORM_NUMBER, .reach = SCOPE_CODE});
}

void known_add_home(Known *known, Slice path)
{
    while (slice_size(path) && path.end[-1] == '/')
        path.end--;
    /* "/root" and "/tmp" name nobody. */
    if (slice_size(path) > 1 && memchr(path.start + 1, '/', slice_size(path) - 1))
        add(known,
            (Entry){.text = path, .kind = KIND_HOME, .form = FORM_HOME, .reach = SCOPE_CODE});
}

/* As much of the entry's text as stands round @hit. */
static Slice widen(const Scan *scan, const Entry *entry, Slice hit)
{
    const char *after = entry->text.start + entry->offset + slice_size(hit);
    for (; after < entry->text.end && hit.end < scan->text.end && *after == *hit.end; after++)
        hit.end++;
    for (const char *before = entry->text.start + entry->offset;
         before > entry->text.start && hit.start > scan->text.start && before[-1] == hit.start[-1];
         before--)
        hit.start--;
    return hit;
}

static Slice widen_to_digits(const Scan *scan, Slice hit)
{
    hit.start = scan_word_start(scan, hit.start, "+/");
    while (hit.end < scan->text.end &&
           (g_ascii_isalnum(*hit.end) || char_in(*hit.end, BASE64_MARKS)))
        hit.end++;
    return hit;
}

static bool fits(const Scan *scan, const Entry *entry, Slice place)
{
    char before = scan_peek(scan, place.start, -1);
    char after = scan_peek(scan, place.end, 0);
    /* An underscore joins the parts of a symbol, but also a name to a file's. */
    bool is_word = !g_ascii_isalnum(before) && !g_ascii_isalnum(after) &&
                   (slice_size(place) > 4 || (before != '_' && after != '_'));
    switch (entry->form) {
    case FORM_WORD:
    case FORM_NUMBER:
        return is_word;
    case FORM_ACCOUNT:
        return is_word && (entry->kind == KIND_HOST ? before : after) == '@';
    case FORM_HOME:
        return !char_is_word(before) && !char_in(before, "/.~>") && !char_is_word(after) &&
               !(char_in(after, ".-@") && char_is_word(scan_peek(scan, place.end, 1))) &&
               memcmp(place.start, entry->text.start, slice_size(place)) == 0;
    case FORM_PIECE:
        return slice_size(place) >= SHORTEST_RANDOM_PIECE &&
               (slice_size(place) >= LONGEST_OPENING || shape_is_random(place) ||
                (!entry->offset && slice_size(place) >= THREAD_NAME_SIZE));
    default:
        return true;
    }
}

/* A secret is hit at each of its pieces, and a long one that repeats itself at each of its bytes.
 * If another runs on past the masked one, a later piece finds it. */
static bool is_repeat(const Search *search, const Entry *entry, Slice hit)
{
    return entry->kind == KIND_SECRET && search->masked.end - hit.end >= PIECE_STRIDE &&
           (entry->form == FORM_PIECE || slice_size(hit) == LONGEST_OPENING) &&
           hit.start > search->masked.start;
}

static void consider(void *data, unsigned tag, Slice hit)
{
    Search *search = data;
    const Entry *entry = &g_array_index(search->known->entries, Entry, tag);
    if (search->scan->scope > entry->reach || is_repeat(search, entry, hit))
        return;
    Slice place = widen(search->scan, entry, hit);
    while (entry->form == FORM_NUMBER && char_in(scan_peek(search->scan, place.start, -1), "0x"))
        place.start--;
    bool is_masked = place.start >= search->masked.start && place.end <= search->masked.end;
    bool is_whole = slice_size(place) == slice_size(entry->text) && entry->form != FORM_PIECE;
    if ((is_masked && !is_whole) || !fits(search->scan, entry, place))
        return;
    if (entry->form == FORM_ENCODED)
        place = widen_to_digits(search->scan, place);
    scan_add_as(search->scan, entry->kind, place, entry->identity);
    if (entry->kind == KIND_SECRET && place.end > search->masked.end)
        search->masked = place;
}

void known_find(const Known *known, Scan *scan)
{
    Search search = {known, scan, {scan->text.start, scan->text.start}};
    literals_find(known->literals, scan->text, consider, &search);
}
