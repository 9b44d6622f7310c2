#include "redact/rules.h"

/* Were all of a refused value tried again at each trigger in it, time would be quadratic. */
#define LONGEST_RETRIED 256

/* Where to try a rule that looks back: past any match that ends before @trigger. */
static const char *look_back(const Rule *rule, Scan *scan, const char *trigger)
{
    const char *at = scan_before(scan, trigger, RULE_LOOK_BACK).start;
    for (Match match; scan_match(scan, rule->pattern, at, &match) && match.whole.end <= trigger;)
        at = match.whole.end;
    return at;
}

/* Rules overlap, and judging a name is slower than matching it. */
static bool was_just_found(const Scan *scan, Kind kind, Slice value)
{
    const Finding *last = scan_last_finding(scan);
    return last && last->kind == kind && last->place.start == value.start &&
           last->place.end == value.end;
}

const char *rule_apply(const Rule *rule, Scan *scan, const char *at)
{
    bool is_inside_word = g_ascii_isalnum(*at) && g_ascii_isalnum(scan_peek(scan, at, -1));
    if (scan->scope > rule->reach || (is_inside_word && !rule->looks_back))
        return at;

    const char *end = at;
    if (rule->looks_back)
        at = look_back(rule, scan, at);
    Match match;
    for (const char *pattern = rule->pattern; pattern && scan_match(scan, pattern, at, &match);
         pattern = rule->next) {
        if (was_just_found(scan, rule->kind, match.value)) {
            end = MAX(end, match.value.end);
        } else if (!rule->accepts || rule->accepts(scan, match.value)) {
            scan_add(scan, rule->kind, match.value);
            end = MAX(end, match.value.end);
        } else if (slice_size(match.value) > LONGEST_RETRIED) {
            end = MAX(end, match.value.end - LONGEST_RETRIED);
        }
        at = match.whole.end;
    }
    return end;
}
