#include "redact/private-key.h"

#include "redact/shape.h"

#define SHORTEST_FULL_LINE 32
#define SHORTEST_LAST_LINE 16

/* An opening line that no END follows, with whatever of the key stands on it. */
static const char private_opening[] =
    "(?i)BEGIN [A-Z\\d ]{0,30}(?:PRIVATE|SECRET|Static) KEY(?!.{0,8192}-END )|Private-Lines: ";
static const char public_opening[] = "BEGIN [A-Z\\d ]{3,40}-(?!.{0,8192}-END )|Public-Lines: ";

/* Headers, and the blank line after them. */
static const char preamble[] =
    "(?:.{0,200}?\\b(?:Proc-Type|DEK-Info|Version|Comment|Charset|Subject): .*|.{0,200}[:\\]|>]|)\\s*$";

static bool is_base64(char character)
{
    return g_ascii_isalnum(character) || character == '+' || character == '/' || character == '=';
}

/* The run of base64 at the end of the line, before any closing quote or escaped newline. */
static Slice last_run(const Scan *scan)
{
    const char *start = scan->text.start;
    const char *end = scan->text.end;
    while (end > start && char_in(end[-1], " \t\r\"',;\\}"))
        end--;
    if (end - start >= 2 && end[-2] == '\\' && end[-1] == 'n')
        end -= 2;
    Slice run = {end, end};
    while (run.start > start && is_base64(run.start[-1]))
        run.start--;
    return run;
}

static Slice longest_run(const Scan *scan)
{
    Slice longest = {scan->text.start, scan->text.start};
    for (const char *at = scan->text.start; at < scan->text.end;) {
        Slice run = {at, at};
        while (run.end < scan->text.end && is_base64(*run.end))
            run.end++;
        if (slice_size(run) > slice_size(longest))
            longest = run;
        at = run.end < scan->text.end ? run.end + 1 : run.end;
    }
    return longest;
}

/* The key material on a line within the armour; empty if there is none. */
static Slice find_material(const Scan *scan, const KeyState *state)
{
    Slice run = longest_run(scan);
    bool is_static_key = slice_size(run) == 32 && slice_has_only(run, HEX_DIGITS);
    if (is_static_key || shape_is_opaque(run, SHORTEST_FULL_LINE) ||
        (slice_size(run) >= 64 && shape_of(run).upper > 32))
        return run;

    /* The last line is short, and so is one that was cut off. */
    run = last_run(scan);
    size_t size = slice_size(run);
    bool is_aligned = (size_t)(run.start - scan->text.start) == state->column;
    bool is_padded = size && (run.end[-1] == '=' || *run.start == '=');
    if (shape_is_opaque(run, 16) ||
        (state->lines && size >= 4 && (is_padded || (is_aligned && !shape_is_word(run)))))
        return run;
    return (Slice){run.end, run.end};
}

/* A log may begin in the middle of a key, or another thread may write between its lines. PEM wraps
 * at 64, OpenSSH at 70 and MIME at 76; a last line is shorter, but stands alone. */
static bool is_stray_material(Scan *scan, Slice run)
{
    size_t size = slice_size(run);
    char lead = scan_peek(scan, run.start, -1);
    if (size < SHORTEST_LAST_LINE || !(char_is_blank(lead) || char_in(lead, "\"'|")) ||
        memchr(run.start, '=', size - 2))
        return false;
    Slice before = scan_before(scan, run.start, 24);
    bool is_full = size == 64 || size == 70 || size == 76;
    Shape shape = shape_of(run);
    return shape.upper * 5 >= size && shape_is_opaque(run, 0) &&
           !slice_has_part_in(before, "sha digest hash checksum integrity etag id nonce") &&
           (is_full || (size % 4 == 0 && scan_test(scan, "(?:.*\\]:)?\\s*$", before)));
}

static void add_material(Scan *scan, KeyState *state, Slice material)
{
    if (!state->lines++)
        state->identity = slice_hash(material);
    state->column = (size_t)(material.start - scan->text.start);
    scan_add_as(scan, KIND_SECRET, material, state->identity);
}

static bool find_opening(Scan *scan, const char *marker, size_t lead, KeyState *state)
{
    const char *last = scan->text.end;
    do
        last = memrchr(scan->text.start, *marker, (size_t)(last - scan->text.start));
    while (last && !slice_starts_with((Slice){last, scan->text.end}, marker));
    if (!last)
        return false;
    for (const char *at = scan_before(scan, last, lead).start; at <= last; at++) {
        bool is_private = scan_match(scan, private_opening, at, NULL);
        if (is_private || scan_match(scan, public_opening, at, NULL)) {
            *state = (KeyState){.armour = is_private ? ARMOUR_PRIVATE : ARMOUR_PUBLIC};
            return true;
        }
    }
    return false;
}

void private_key_find(Scan *scan, KeyState *state)
{
    if (find_opening(scan, "BEGIN ", 0, state) ||
        find_opening(scan, "Lines: ", strlen("Private-"), state))
        return;

    if (state->armour != ARMOUR_NONE) {
        Slice material = find_material(scan, state);
        bool is_header = !state->lines && scan_match(scan, preamble, scan->text.start, NULL);
        if (is_header)
            return;
        if (material.start == material.end)
            state->armour = ARMOUR_NONE;
        else if (state->armour == ARMOUR_PRIVATE)
            add_material(scan, state, material);
        return;
    }

    Slice run = last_run(scan);
    if (is_stray_material(scan, run)) {
        *state = (KeyState){.armour = ARMOUR_PRIVATE};
        add_material(scan, state, run);
    }
}
