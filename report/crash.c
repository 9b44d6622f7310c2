#include "report/crash.h"

Crash *crash_new(void)
{
    return g_new0(Crash, 1);
}

void crash_free(Crash *crash)
{
    char *strings[] = {
        crash->comm,      crash->executable, crash->directory,   crash->unit,    crash->cgroup,
        crash->hostname,  crash->maps,       crash->status,      crash->limits,  crash->mountinfo,
        crash->boot_id,   crash->machine_id, crash->cursor,      crash->message, crash->packages,
        crash->core_path, crash->no_core,    crash->thread_name,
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
