#include "report/unwind/gaps.h"

json_t *gaps_add(json_t *gaps, const char *what, const char *remedy, const char *why, ...)
{
    va_list arguments;
    va_start(arguments, why);
    g_autofree char *reason = g_strdup_vprintf(why, arguments);
    va_end(arguments);

    json_t *gap = json_pack("{so so so*}", "what", json_text(what), "why", json_text(reason),
                            "remedy", remedy ? json_text(remedy) : NULL);
    json_array_append_new(gaps, gap);
    return gap;
}
