#include "redact/finder.h"

#include "redact/address.h"
#include "redact/command.h"
#include "redact/decode.h"
#include "redact/label.h"
#include "redact/labelled.h"
#include "redact/literals.h"
#include "redact/opaque.h"
#include "redact/rules.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define MOST_LAYERS 4
#define MOST_REPEATED_USERS 8
#define MOST_SEARCHES 240
#define SHORTEST_OPAQUE_WORD 10

/* What a trigger starts: one of the two, or else the search for a label. */
typedef struct {
    const Rule *rule;
    const CommandRule *command;
} Search;

struct Finder {
    const Known *known;
    Literals *triggers; /* tagged with an index into searches */
    Search searches[MOST_SEARCHES];
    unsigned count;
};

typedef struct {
    const Finder *finder;
    Scan *scan;
    uint32_t resume[MOST_SEARCHES]; /* how far each search has read */
} Pass;

static void find_in_layer(const Finder *finder, Scan *scan, int depth);

static void add_search(Finder *finder, Search search, const char *triggers, char separator)
{
    g_assert(finder->count < MOST_SEARCHES);
    for (Slice rest = slice_of(triggers), trigger; slice_split(&rest, separator, &trigger);) {
        /* A program of two letters is looked for with the space after it. */
        trigger.end += slice_size(trigger) < LITERAL_SHORTEST && *trigger.end == ' ';
        literals_add(finder->triggers, trigger, finder->count);
    }
    finder->searches[finder->count++] = search;
}

Finder *finder_new(const Known *known)
{
    Finder *finder = g_new0(Finder, 1);
    finder->known = known;
    finder->triggers = literals_new();
    add_search(finder, (Search){0}, label_triggers, '|');
    const Rule *const tables[] = {secret_rules, identifier_rules, host_rules};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Rule *rule = tables[i]; rule->name; rule++)
            add_search(finder, (Search){.rule = rule}, rule->triggers, '|');
    for (const CommandRule *command = command_rules; command->programs; command++)
        add_search(finder, (Search){.command = command}, command->programs, ' ');
    return finder;
}

void finder_free(Finder *finder)
{
    literals_free(finder->triggers);
    g_free(finder);
}

static void start_search(void *data, unsigned tag, Slice hit)
{
    Pass *pass = data;
    Scan *scan = pass->scan;
    const Search *search = &pass->finder->searches[tag];
    if (hit.start - scan->text.start < pass->resume[tag] ||
        (!search->rule && scan->scope != SCOPE_TEXT))
        return;

    const char *end = NULL;
    if (search->rule)
        end = rule_apply(search->rule, scan, hit.start);
    else if (search->command)
        end = command_find_in_text(search->command, scan,
                                   (Slice){hit.start, hit.end - (hit.end[-1] == ' ')});
    else
        end = labelled_find(scan, hit);
    pass->resume[tag] = (uint32_t)(end - scan->text.start);
}

/* Base64 or hex that spells something sensitive is masked whole. */
static const char *find_encoded(const Finder *finder, Scan *scan, Slice word, int depth)
{
    const char *end = word.end;
    g_autoptr(GString) text = decode_opaque((Slice){word.start, scan->text.end}, &end);
    if (!text)
        return end;

    unsigned known = scan->findings->len;
    Scan inner = *scan;
    inner.text = slice_of_string(text);
    find_in_layer(finder, &inner, depth + 1);
    Kind kind = KIND_COUNT;
    for (unsigned i = known; i < scan->findings->len; i++)
        kind = MIN(kind, g_array_index(scan->findings, Finding, i).kind);
    g_array_set_size(scan->findings, known);
    if (scan_test(scan, "[\\w.@-]{2,64}:[!-~]{6,128}$|\\0[!-~]+\\0[ -~]+$", inner.text))
        kind = KIND_SECRET;
    if (kind != KIND_COUNT)
        scan_add(scan, kind == KIND_HOME ? KIND_USER : kind, (Slice){word.start, end});
    return end;
}

/* Whether the word at @at opens a C++ or Rust symbol, which looks random and is not. */
static bool is_mangled(const Scan *scan, const char *at)
{
    return (*at == 'Z' || *at == 'R') && scan_peek(scan, at, -1) == '_' &&
           !g_ascii_isalnum(scan_peek(scan, at, -2));
}

static const char *skip_symbol(const char *at, const char *end)
{
    while (at < end && char_is_word(*at))
        at++;
    return at;
}

/* ~ada/src, which has no literal long enough to trigger a rule. */
static void find_tilde_home(Scan *scan, const char *tilde)
{
    Match match;
    if (scan_match(scan, "(?<![\\w.~)])~([a-z][\\w.-]{1,31}+)/", tilde, &match) &&
        value_is_person(scan, match.value))
        scan_add(scan, KIND_USER, match.value);
}

static void find_in_words(const Finder *finder, Scan *scan, int depth)
{
    const char *const end = scan->text.end;
    const char *address_end = scan->text.start;
    const char *opaque_end = scan->text.start;
    const char *encoded_end = scan->text.start;
    for (const char *at = scan->text.start; at < end;) {
        if (!g_ascii_isalnum(*at)) {
            if (*at == '@')
                email_find(scan, at);
            else if (*at == '~')
                find_tilde_home(scan, at);
            at++;
            continue;
        }
        if (at >= opaque_end && is_mangled(scan, at))
            opaque_end = encoded_end = skip_symbol(at, end);
        Slice word = {at, at};
        while (word.end < end && g_ascii_isalnum(*word.end))
            word.end++;
        if (at >= address_end && g_ascii_isxdigit(word.end[-1]))
            address_end = address_find(scan, word);
        if (slice_size(word) >= SHORTEST_OPAQUE_WORD && scan->scope == SCOPE_TEXT) {
            if (at >= opaque_end)
                opaque_end = opaque_find(scan, word);
            if (at >= encoded_end && depth < MOST_LAYERS)
                encoded_end = find_encoded(finder, scan, word, depth);
        }
        at = word.end;
    }
}

static void find_in_decoded(const Finder *finder, Scan *scan, const Decoded *decoded, int depth)
{
    unsigned known = scan->findings->len;
    Scan inner = *scan;
    inner.text = slice_of_string(decoded->text);
    find_in_layer(finder, &inner, depth);
    for (unsigned i = known; i < scan->findings->len; i++) {
        Finding *finding = &g_array_index(scan->findings, Finding, i);
        finding->place = decoded_origin(decoded, finding->place);
    }
}

static void add_custom(void *scan, Slice match)
{
    scan_add(scan, KIND_SECRET, match);
}

static void find_in_layer(const Finder *finder, Scan *scan, int depth)
{
    known_find(finder->known, scan);
    patterns_find_custom(scan->patterns, scan->text, add_custom, scan);

    /* Colour codes only mislead, so the text that holds them is not searched further. */
    g_autoptr(Decoded) plain = depth < MOST_LAYERS ? decode_colours(scan->text) : NULL;
    if (plain) {
        find_in_decoded(finder, scan, plain, depth + 1);
        return;
    }

    Pass pass = {finder, scan};
    literals_find(finder->triggers, scan->text, start_search, &pass);
    if (scan->scope != SCOPE_CODE)
        find_in_words(finder, scan, depth);

    g_autoptr(Decoded) unescaped = depth < MOST_LAYERS ? decode_escapes(scan->text) : NULL;
    if (unescaped)
        find_in_decoded(finder, scan, unescaped, depth + 1);
}

/* The host between the time and the program, as syslog and journalctl print it. */
static void find_log_host(Scan *scan, Carry *carry)
{
    static const char prefix[] =
        "(?:[A-Z][a-z]{2} [ \\d]\\d |\\d{4}-\\d\\d-\\d\\dT)\\d\\d:\\d\\d:\\S+ "
        "([a-z][\\w.-]++|[A-Z]\\w*+-[\\w.-]++|[A-Z][a-z]\\w++(?= \\S+\\]: | kernel: )) [\\w./@()-]++(?:\\[\\d+\\])?: ";
    Match match;
    const char *start = scan->text.start;
    bool has_time =
        g_ascii_isdigit(scan_peek(scan, start, 8)) &&
        (start[4] == '-' ? scan_peek(scan, start, 13) : scan_peek(scan, start, 9)) == ':';
    if (!has_time || !scan_match(scan, prefix, start, &match))
        return;
    uint64_t host = slice_hash(match.value);
    if (host == carry->log_host || !vocabulary_is_anyones_host(match.value)) {
        carry->log_host = host;
        scan_add_as(scan, KIND_HOST, match.value, host);
    }
}

/* As against a typographic quote. */
static bool starts_accented_letter(char byte)
{
    return (unsigned char)byte >= 0xc3 && (unsigned char)byte <= 0xd5;
}

static void find_again(Scan *scan, Finding name)
{
    size_t size = slice_size(name.place);
    bool is_judged = false;
    for (const char *at = scan->text.start;
         (at = memmem(at, (size_t)(scan->text.end - at), name.place.start, size)); at += size) {
        char before = scan_peek(scan, at, -1);
        char after = scan_peek(scan, at + size, 0);
        /* Not as part of a file's or a symbol's name, nor as the program that logs. */
        if (at == name.place.start || !char_in(before, " \t[(<=:,/" QUOTES) ||
            char_is_word(after) || char_in(after, "-([") || starts_accented_letter(after) ||
            (after == '.' && char_is_word(scan_peek(scan, at + size, 1))))
            continue;
        if (!is_judged && vocabulary_is_common(name.place))
            return;
        is_judged = true;
        scan_add_as(scan, KIND_USER, (Slice){at, at + size}, name.identity);
    }
}

/* A login that one place in a line gives away is one in the others too. Were it carried to other
 * lines, so would every mistake be. */
static void find_repeated_users(Scan *scan, unsigned first)
{
    unsigned count = scan->findings->len;
    uint64_t previous = 0;
    for (unsigned i = first, users = 0; i < count && users < MOST_REPEATED_USERS; i++) {
        Finding finding = g_array_index(scan->findings, Finding, i);
        if (finding.kind == KIND_USER && finding.identity != previous &&
            slice_size(finding.place) >= LITERAL_SHORTEST) {
            previous = finding.identity;
            find_again(scan, finding);
            users++;
        }
    }
}

void finder_find(const Finder *finder, Scan *scan, Carry *carry)
{
    unsigned first = scan->findings->len;
    scan->last_name = (Slice){0};
    scan->is_public = carry->key.armour == ARMOUR_PUBLIC;
    find_in_layer(finder, scan, 0);
    if (scan->scope != SCOPE_TEXT)
        return;
    find_repeated_users(scan, first);
    find_log_host(scan, carry);
    private_key_find(scan, &carry->key);
    if (carry->value_pending)
        labelled_find_pending(scan, carry->value_pending);
    carry->value_pending = labelled_pending(scan);
}
