/* A label that ends one line, with its value on the next. */

#include "redact/labelled.h"

#include "redact/value.h"

#define LONGEST_CLOSE 6
#define INDENT "(?:.{0,100}?\\]:)?\\s+"

static const char *const values[] = {
    [PENDING_ANY] = INDENT "(?:\"?value\"?: )?"
                           "(?:\"(.+)\",?|'(.+)'|((?![\\w\"-]+:(?: |$))\\S.*))$",
    /* As Kubernetes, dbus-monitor, PHP's var_dump and property lists have it. */
    [PENDING_MARKED] = INDENT "(?:(?:\"?value\"?:|variant +string|string\\(\\d+\\)) "
                              "(?:\"(.+)\",?|'(.+)'|([^\\s\"'].*))|<string>(.+)</string>)$",
};

Pending labelled_pending(Scan *scan)
{
    Slice name = scan->last_name;
    if (!name.end || scan->text.end - name.end > LONGEST_CLOSE ||
        (name.end < scan->text.end && !char_in(*name.end, ":\",<")))
        return PENDING_NONE;
    Label label = label_classify(name, (Slice){0});
    if (label != LABEL_PASSWORD && label != LABEL_CREDENTIAL)
        return PENDING_NONE;
    if (scan_match(scan, "(?:: [|>]-?|\":)$", name.end, NULL))
        return PENDING_ANY;
    return scan_match(scan, "(?:\"(?:,|\\]=>)?|,|</key>)?$", name.end, NULL) ? PENDING_MARKED
                                                                             : PENDING_NONE;
}

void labelled_find_pending(Scan *scan, Pending pending)
{
    Match match;
    if (scan_match(scan, values[pending], scan->text.start, &match) &&
        value_is_literal(scan, match.value))
        scan_add(scan, KIND_SECRET, match.value);
}
