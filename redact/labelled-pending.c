/* A label that ends one line, with its value on the next. */

#include "redact/labelled.h"

#include "redact/value.h"

bool labelled_is_pending(Scan *scan)
{
    Slice tail = scan_before(scan, scan->text.end, 100);
    if (slice_size(tail) < 8 || !char_in(tail.end[-1], "|>-\",:DNTYS") ||
        !memchr(tail.start, ':', slice_size(tail)))
        return false;
    Match match;
    return patterns_match(scan->patterns,
                          "(?:.* )?(?:([\\w.-]+): [|>]-?|\"([\\w.-]+)\":|"
                          "\"?name\"?: \"?([A-Z\\d_]+)\"?,?)$",
                          tail, tail.start, &match) &&
           (label_classify(match.value, (Slice){0}) == LABEL_PASSWORD ||
            label_classify(match.value, (Slice){0}) == LABEL_CREDENTIAL);
}

void labelled_find_pending(Scan *scan)
{
    Match match;
    if (scan_match(scan,
                   "(?:.{0,100}?\\]:)?\\s+(?:\"?value\"?: )?"
                   "(?:\"(.+)\",?|'(.+)'|((?![\\w\"-]+:(?: |$))\\S.*))$",
                   scan->text.start, &match) &&
        value_is_literal(scan, match.value))
        scan_add(scan, KIND_SECRET, match.value);
}
