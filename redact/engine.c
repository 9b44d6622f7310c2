#include "redact/engine.h"

#include "redact/command.h"
#include "redact/value.h"

#define MOST_LEARNT 256
#define LONGEST_LEARNT 4096

static Scan begin(Redactor *redactor, Slice text, Scope scope)
{
    redactor->findings->len = 0;
    (void)patterns_take_failure(redactor->patterns);
    return (Scan){text, scope, redactor->patterns, redactor->findings};
}

static bool finish(Redactor *redactor, Slice text)
{
    if (redactor->findings->len)
        findings_settle(redactor->findings, text);
    return !patterns_take_failure(redactor->patterns);
}

static void search_lines(const Redactor *redactor, Scan scan, Carry *carry)
{
    for (Slice rest = scan.text; slice_split(&rest, '\n', &scan.text);) {
        scan.text.end -= slice_size(scan.text) && scan.text.end[-1] == '\r';
        finder_find(redactor->finder, &scan, carry);
    }
}

bool engine_search(Redactor *redactor, Slice text, Scope scope, Carry *carry)
{
    search_lines(redactor, begin(redactor, text, scope), carry);
    return finish(redactor, text);
}

bool engine_search_arguments(Redactor *redactor, Slice text)
{
    Scan scan = begin(redactor, text, SCOPE_TEXT);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(Slice));
    Scan word = scan;
    for (Slice rest = text; slice_split(&rest, '\0', &word.text);) {
        g_array_append_val(words, word.text);
        search_lines(redactor, word, &(Carry){0});
    }
    scan.is_verbatim = true;
    command_find_in_arguments(&scan, (const Slice *)(void *)words->data, words->len);
    return finish(redactor, text);
}

/* A mistake that is learnt is made again on every line, so pointers and code must not pass. */
static bool is_beyond_doubt(Scan *scan)
{
    return value_is_password_like(scan, scan->text) &&
           !scan_test(scan, ".*(?:[\\s\\\\\"(]|0x[\\da-f]{4}|%[sdm])", scan->text);
}

void engine_learn(Redactor *redactor)
{
    for (unsigned i = 0; i < redactor->findings->len && redactor->learnt < MOST_LEARNT; i++) {
        const Finding *finding = &g_array_index(redactor->findings, Finding, i);
        Scan scan = {finding->place, SCOPE_TEXT, redactor->patterns, redactor->findings};
        /* A spelling or a piece of a secret has the identity of the whole. */
        if (finding->kind != KIND_SECRET || slice_size(scan.text) > LONGEST_LEARNT ||
            finding->identity != slice_hash(scan.text))
            continue;
        /* Of an unquoted value, the later words may have been no part. */
        Slice words = finding->place;
        slice_split(&words, ' ', &scan.text);
        if (is_beyond_doubt(&scan))
            redactor->learnt += known_add_secret(redactor->known, scan.text, SCOPE_PATH);
    }
}

void engine_write(Redactor *redactor, GString *out, Slice text)
{
    const Finding *findings = (const Finding *)(void *)redactor->findings->data;
    size_t first = 0;
    for (size_t last = redactor->findings->len; first < last;) {
        size_t middle = (first + last) / 2;
        if (findings[middle].place.end <= text.start)
            first = middle + 1;
        else
            last = middle;
    }
    placeholders_write(redactor->placeholders, out, text, first ? findings + first : findings,
                       redactor->findings->len - first);
}

void engine_redact(Redactor *redactor, GString *out, Slice text, Scope scope, Carry *carry)
{
    if (engine_search(redactor, text, scope, carry))
        engine_write(redactor, out, text);
    else
        placeholders_withhold(redactor->placeholders, out);
}

GString *engine_join(const char *const *arguments)
{
    GString *joined = g_string_new(NULL);
    for (; arguments && *arguments; arguments++)
        g_string_append_len(joined, *arguments, (gssize)strlen(*arguments) + 1);
    return joined;
}
