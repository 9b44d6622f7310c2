#include "base/error.h"

#include <errno.h>
#include <stdlib.h>

GQuark pulsar_error_quark(void)
{
    return g_quark_from_static_string("pulsar-error");
}

bool fail(GError **error, PulsarError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PULSAR_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    number = abs(number);
    PulsarError code = PULSAR_ERROR_FAILED;
    if (number == ENOENT)
        code = PULSAR_ERROR_NOT_FOUND;
    else if (number == EACCES || number == EPERM)
        code = PULSAR_ERROR_DENIED;
    return fail(error, code, "%s: %s", what, g_strerror(number));
}
