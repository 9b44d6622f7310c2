#pragma once

#include "base/run.h"

/* g_test_run() with a scratch XDG_CONFIG_HOME. G_TEST_OPTION_ISOLATE_DIRS leaks on purpose, which
 * fails a test under ASan. */
static inline int run_with_scratch_config(void)
{
    g_autofree char *folder = g_dir_make_tmp("pulsar-test-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_setenv("XDG_CONFIG_HOME", folder, TRUE);
    int status = g_test_run();
    g_free(run_capture((const char *[]){"rm", "-r", folder, NULL}, 60000, NULL, NULL));
    return status;
}
