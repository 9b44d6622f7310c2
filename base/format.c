#include "base/format.h"

#include <glib.h>
#include <time.h>

char *format_time(int64_t usec)
{
    /* Not GDateTime: the crash list formats thousands, and this needs no locale or zone. */
    time_t seconds = usec / G_USEC_PER_SEC;
    struct tm parts;
    char text[sizeof "2027-01-02T09:14:07Z"];
    if (usec < 0 || !gmtime_r(&seconds, &parts) || !strftime(text, sizeof text, "%FT%TZ", &parts))
        return NULL;
    return g_strdup(text);
}

char *format_signal(int number)
{
    const char *name = sigabbrev_np(number);
    return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number);
}
