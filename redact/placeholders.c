#include "redact/placeholders.h"

#include "redact/escape.h"

/* Keeps a stream's memory constant. Later values get a new number each time. */
#define MOST_REMEMBERED 100000
#define LONGEST_PLACEHOLDER 24

static const char *const names[KIND_COUNT] = {
    [KIND_SECRET] = "secret", [KIND_HOME] = "home",   [KIND_EMAIL] = "email",
    [KIND_MAC] = "mac",       [KIND_IP] = "ip",       [KIND_ID] = "id",
    [KIND_WIFI] = "wifi",     [KIND_PHONE] = "phone", [KIND_USER] = "user",
    [KIND_HOST] = "host",     [KIND_TEXT] = "text",   [KIND_WITHHELD] = "withheld",
};

struct Placeholders {
    GHashTable *numbers; /* by kind and identity */
    size_t counts[KIND_COUNT];
};

Placeholders *placeholders_new(void)
{
    Placeholders *placeholders = g_new0(Placeholders, 1);
    placeholders->numbers = g_hash_table_new(NULL, NULL);
    return placeholders;
}

void placeholders_free(Placeholders *placeholders)
{
    g_hash_table_unref(placeholders->numbers);
    g_free(placeholders);
}

/* Whether @place is, or lies in, something like <secret-1>. */
static bool is_placeholder(Slice text, Slice place)
{
    const char *start = place.start;
    while (start > text.start && place.start - start < LONGEST_PLACEHOLDER && *start != '<')
        start--;
    if (*start != '<')
        return false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        if (!slice_starts_with((Slice){start + 1, text.end}, names[kind]))
            continue;
        const char *end = start + 1 + strlen(names[kind]);
        if (end == text.end || *end != '-')
            return false;
        const char *limit = end + MIN(text.end - end, 8);
        for (end++; end < limit && g_ascii_isdigit(*end);)
            end++;
        return end < text.end && *end == '>' && place.end <= end + 1;
    }
    return false;
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left;
    const Finding *b = right;
    if (a->place.start != b->place.start)
        return a->place.start < b->place.start ? -1 : 1;
    if (a->place.end != b->place.end)
        return a->place.end > b->place.end ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

void findings_settle(GArray *findings, Slice text)
{
    if (findings->len > 1)
        g_array_sort(findings, compare_findings);
    unsigned kept = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        Finding finding = g_array_index(findings, Finding, i);
        Finding *last = kept ? &g_array_index(findings, Finding, kept - 1) : NULL;
        if (is_placeholder(text, finding.place))
            continue;
        if (!last || finding.place.start >= last->place.end) {
            g_array_index(findings, Finding, kept++) = finding;
            continue;
        }
        last->place.end = MAX(last->place.end, finding.place.end);
        if (finding.kind == KIND_SECRET && last->kind != KIND_SECRET) {
            last->kind = KIND_SECRET;
            last->identity = finding.identity;
        }
    }
    g_array_set_size(findings, kept);
}

static size_t number_of(Placeholders *placeholders, const Finding *finding)
{
    void *key = GSIZE_TO_POINTER(finding->identity + finding->kind);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(placeholders->numbers, key));
    if (number)
        return number;
    number = ++placeholders->counts[finding->kind];
    if (g_hash_table_size(placeholders->numbers) < MOST_REMEMBERED)
        g_hash_table_insert(placeholders->numbers, key, GSIZE_TO_POINTER(number));
    return number;
}

/* printf would take a twentieth of the time that a log takes. */
static void append_placeholder(GString *out, Kind kind, size_t number)
{
    char tail[LONGEST_PLACEHOLDER] = "";
    char *at = tail + sizeof tail - 1;
    for (*--at = '>'; number; number /= 10)
        *--at = (char)('0' + number % 10);
    *--at = '-';
    g_string_append(g_string_append(g_string_append_c(out, '<'), names[kind]), at);
}

void placeholders_write(Placeholders *placeholders, GString *out, Slice text,
                        const Finding *findings, size_t count)
{
    const char *at = text.start;
    for (size_t i = 0; i < count && findings[i].place.start < text.end; i++) {
        const Finding *finding = &findings[i];
        if (finding->place.end <= at)
            continue;
        if (finding->place.start > at)
            escape_append(out, at, (size_t)(finding->place.start - at));
        size_t number = number_of(placeholders, finding);
        if (finding->kind == KIND_HOME)
            g_string_append_c(out, '~');
        else
            append_placeholder(out, finding->kind, number);
        at = MIN(finding->place.end, text.end);
    }
    escape_append(out, at, (size_t)(text.end - at));
}

void placeholders_withhold(Placeholders *placeholders, GString *out)
{
    placeholders->counts[KIND_WITHHELD]++;
    g_string_append(out, "<withheld>");
}

json_t *placeholders_count(const Placeholders *placeholders)
{
    json_t *counts = json_object();
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (placeholders->counts[kind])
            json_set_int(counts, names[kind], (int64_t)placeholders->counts[kind]);
    return counts;
}
