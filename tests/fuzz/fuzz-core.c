#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "report/unwind/evidence.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Fd) core = memfd_create("core", MFD_CLOEXEC);
    g_assert_cmpint(write(core, data, size), ==, size);

    g_autoptr(json_t) request = json_pack("{sb}", "describe", true);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) evidence = evidence_collect(request, core, &error);
    if (!evidence) {
        g_assert_true(g_str_has_prefix(error->message, "the file is "));
        return 0;
    }

    /* Whatever passes for a core has a crashing thread, and at most one frame to blame. */
    size_t culprits = 0;
    json_each (frame, json_object_get(evidence, "stack"))
        culprits += json_get_bool(frame, "culprit");
    g_assert_cmpuint(json_array_size(json_object_get(evidence, "stack")), >, 0);
    g_assert_cmpuint(culprits, <=, 1);
    return 0;
}
