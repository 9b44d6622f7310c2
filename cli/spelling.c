#include "cli/spelling.h"

#include <stdbool.h>

#define SHORTEST_START 3
#define SHORTEST_WITH_TWO_SLIPS 5

/* Whether @slips letters added, dropped, changed or swapped are enough to make @typed @name. */
static bool is_within(const char *typed, const char *name, unsigned slips)
{
    for (; *typed && g_ascii_tolower(*typed) == *name; typed++)
        name++;
    if (!*typed || !*name)
        return strlen(typed) + strlen(name) <= slips;
    if (slips == 0)
        return false;

    bool swapped = typed[0] == name[1] && typed[1] == name[0];
    return is_within(typed + 1, name, slips - 1) || is_within(typed, name + 1, slips - 1) ||
           is_within(typed + 1, name + 1, slips - 1) ||
           (swapped && is_within(typed + 2, name + 2, slips - 1));
}

const char *spelling_nearest(const char *typed, const GPtrArray *names)
{
    size_t length = strlen(typed);
    /* One letter short counts at any length: "of" means "off", though it is as near to "on". */
    for (unsigned i = 0; i < names->len; i++)
        if (g_str_has_prefix(names->pdata[i], typed) &&
            (length >= SHORTEST_START || length + 1 == strlen(names->pdata[i])))
            return names->pdata[i];

    unsigned most_slips = length >= SHORTEST_WITH_TWO_SLIPS ? 2 : 1;
    for (unsigned slips = 1; slips <= most_slips; slips++)
        for (unsigned i = 0; i < names->len; i++)
            if (is_within(typed, names->pdata[i], slips))
                return names->pdata[i];
    return NULL;
}
