#include "redact/rules.h"

const char *rule_apply(const Rule *rule, Scan *scan, const char *at)
{
    if (scan->scope > rule->reach ||
        (g_ascii_isalnum(*at) && g_ascii_isalnum(scan_peek(scan, at, -1))))
        return at;

    const char *end = at;
    Match match;
    for (const char *pattern = rule->pattern; pattern && scan_match(scan, pattern, at, &match);
         pattern = rule->next) {
        if (!rule->accepts || rule->accepts(scan, match.value)) {
            scan_add(scan, rule->kind, match.value);
            end = match.value.end;
        }
        at = match.whole.end;
    }
    return end;
}
