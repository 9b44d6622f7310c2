/* pulsar-unwind: a core or a stopped process in, evidence out. Run by client.c only. */

#include <stdio.h>
#include <unistd.h>

#include "report/unwind/confine.h"
#include "report/unwind/download.h"
#include "report/unwind/evidence.h"
#include "report/unwind/process/process.h"
#include "report/unwind/wire.h"

/* With no limit of its own, a file on a dead network mount would hang the report. */
static unsigned seconds_allowed(const json_t *request)
{
    return json_get_bool(request, "glance") ? 3 : READING_SECONDS + 30;
}

int main(void)
{
    g_autoptr(json_t) request = wire_read(STDIN_FILENO);
    if (!request) {
        g_printerr("pulsar-unwind is run by pulsar; try: pulsar report --core FILE\n");
        return 2;
    }
    int memory = json_get_bool(request, "has_memory") ? WIRE_MEMORY_FD : -1;
    closefrom(WIRE_MEMORY_FD + (memory >= 0));

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = NULL;
    if (json_object_get(request, "download"))
        answer = download_all(json_object_get(request, "download"));
    else if (confine(seconds_allowed(request), &error))
        answer = evidence_collect(request, memory, &error);
    if (error)
        answer = json_pack("{so}", "error", json_text(error->message));
    return wire_write(STDOUT_FILENO, answer) ? 0 : 1;
}
