#include "base/check.h"

json_t *check_result(CheckStatus status, const char *detail, const char *summary_format, ...)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok",
        [CHECK_SKIP] = "skip",
        [CHECK_WARN] = "warn",
        [CHECK_FAIL] = "fail",
    };
    va_list arguments;
    va_start(arguments, summary_format);
    g_autofree char *summary = g_strdup_vprintf(summary_format, arguments);
    va_end(arguments);

    json_t *result = json_object();
    json_set_text(result, "status", names[status]);
    json_set_text(result, "summary", summary);
    json_set_text(result, "detail", detail);
    return result;
}
