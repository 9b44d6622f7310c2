#include "report/cause/verdict.h"

#include <string.h>

json_t *verdict_new(const char *kind, const char *summary_format, ...)
{
    va_list arguments;
    va_start(arguments, summary_format);
    g_autofree char *summary = g_strdup_vprintf(summary_format, arguments);
    va_end(arguments);
    return json_pack("{s:s, s:o, s:[], s:n}", "kind", kind, "summary", json_text(summary),
                     "evidence", "advice");
}

void verdict_add(json_t *verdict, const char *evidence_format, ...)
{
    va_list arguments;
    va_start(arguments, evidence_format);
    g_autofree char *sentence = g_strdup_vprintf(evidence_format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(verdict, "evidence"), json_text(sentence));
}

json_t *verdict_advise(json_t *verdict, const char *advice)
{
    json_set_text(verdict, "advice", advice);
    return verdict;
}

/* "__GI___libc_free" and "free" are one function, as are "std::terminate()" and its bare name. */
static char *plain_name(const char *function)
{
    static const char *const prefixes[] = {"__GI_", "__libc_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(function, prefixes[i]))
            function += strlen(prefixes[i]);
    return g_strndup(function, strcspn(function, "(@"));
}

const json_t *clues_frame(const Clues *clues, const char *names, size_t depth)
{
    g_auto(GStrv) wanted = g_strsplit(names, " ", -1);
    json_each (frame, json_object_get(clues->evidence, "stack")) {
        if (frame_index >= depth)
            break;
        const char *function = json_get_text(frame, "function");
        g_autofree char *name = function ? plain_name(function) : NULL;
        if (name && g_strv_contains((const char *const *)wanted, name))
            return frame;
    }
    return NULL;
}
