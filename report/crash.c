#include "report/crash.h"

#include <string.h>

Crash *crash_new(void)
{
    return g_new0(Crash, 1);
}

void crash_free(Crash *crash)
{
    char *strings[] = {
        crash->comm,      crash->executable,  crash->directory, crash->unit,    crash->cgroup,
        crash->hostname,  crash->maps,        crash->status,    crash->limits,  crash->mountinfo,
        crash->boot_id,   crash->machine_id,  crash->cursor,    crash->message, crash->packages,
        crash->core_path, crash->thread_name,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_strfreev(crash->arguments);
    g_strfreev(crash->environment);
    g_free(crash);
}

const char *crash_getenv(const Crash *crash, const char *name)
{
    return g_environ_getenv(crash->environment, name);
}

int64_t crash_status_number(const Crash *crash, const char *name)
{
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *line = crash->status ? strstr(crash->status, label) : NULL;
    if (!line)
        return 0;
    const char *last = memrchr(line + 1, '\t', strcspn(line + 1, "\n"));
    return last ? g_ascii_strtoll(last, NULL, 10) : 0;
}
