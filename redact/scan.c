#include "redact/scan.h"

/* Every look backwards is bounded, so that time stays linear in the length of a line. */
#define GAP_REACH 5
#define WORD_REACH 96
#define BRACKET_REACH 400

void scan_add_as(Scan *scan, Kind kind, Slice place, uint64_t identity)
{
    const Finding finding = {place, kind, identity};
    if (place.start < place.end)
        g_array_append_val(scan->findings, finding);
}

void scan_add(Scan *scan, Kind kind, Slice place)
{
    scan_add_as(scan, kind, place, slice_hash(place));
}

const Finding *scan_last_finding(const Scan *scan)
{
    const GArray *found = scan->findings;
    return found->len ? &g_array_index(found, Finding, found->len - 1) : NULL;
}

Slice scan_before(const Scan *scan, const char *at, size_t size)
{
    return (Slice){at - MIN(size, (size_t)(at - scan->text.start)), at};
}

Slice scan_after(const Scan *scan, const char *at, size_t size)
{
    return (Slice){at, at + MIN(size, (size_t)(scan->text.end - at))};
}

Slice scan_word_before(const Scan *scan, const char *at)
{
    const char *limit = scan_before(scan, at, GAP_REACH).start;
    while (at > limit && !g_ascii_isalnum(at[-1]))
        at--;
    Slice word = {at, at};
    limit = scan_before(scan, at, WORD_REACH).start;
    while (word.start > limit && g_ascii_isalpha(word.start[-1]))
        word.start--;
    return word;
}

Slice scan_word_after(const Scan *scan, const char *at)
{
    const char *limit = scan_after(scan, at, GAP_REACH).end;
    while (at < limit && !g_ascii_isalnum(*at))
        at++;
    Slice word = {at, at};
    limit = scan_after(scan, at, WORD_REACH).end;
    while (word.end < limit && g_ascii_isalpha(*word.end))
        word.end++;
    return word;
}

const char *scan_word_start(const Scan *scan, const char *at, const char *others)
{
    const char *limit = scan_before(scan, at, WORD_REACH).start;
    while (at > limit && (g_ascii_isalnum(at[-1]) || char_in(at[-1], others)))
        at--;
    return at;
}

static bool is_quote_open(const Scan *scan, Slice before, char quote)
{
    bool open = false;
    for (const char *at = before.start; (at = memchr(at, quote, (size_t)(before.end - at))); at++) {
        bool is_apostrophe =
            g_ascii_isalpha(scan_peek(scan, at, -1)) && g_ascii_isalpha(scan_peek(scan, at, 1));
        if (is_apostrophe || scan_peek(scan, at, -1) == '\\')
            continue;
        /* The reach may begin inside a string, so a quote that plainly opens one is believed. */
        bool plainly_opens =
            char_in(scan_peek(scan, at, -1), "=:([{") && g_ascii_isalnum(scan_peek(scan, at, 1));
        open = plainly_opens || !open;
    }
    return open;
}

bool scan_is_open(const Scan *scan, const char *at, char closer)
{
    static const char closers[] = ")]}>";
    static const char openers[] = "([{<";
    Slice before = scan_before(scan, at, BRACKET_REACH);
    if (!char_in(closer, closers))
        return is_quote_open(scan, before, closer);

    char opener = openers[strchr(closers, closer) - closers];
    int depth = 0;
    for (const char *back = at; back > before.start && depth <= 0; back--)
        depth += (back[-1] == opener) - (back[-1] == closer);
    return depth > 0;
}

bool scan_opens_string(const Scan *scan, const char *at)
{
    if (!char_in(scan_peek(scan, at, 0), QUOTES))
        return false;
    char next = scan_peek(scan, at, 1);
    return next && !(char_in(next, " ),;]}+.") && scan_is_open(scan, at, *at));
}

bool scan_match(Scan *scan, const char *pattern, const char *at, Match *match)
{
    return patterns_match(scan->patterns, pattern, scan->text, at, match);
}

bool scan_test(Scan *scan, const char *pattern, Slice text)
{
    return patterns_match(scan->patterns, pattern, text, text.start, NULL);
}
