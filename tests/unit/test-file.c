#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "tests/unit/scratch-config.h"

static void test_write_goes_through_a_link(void)
{
    g_autofree char *target = paths_config("target");
    g_autofree char *link = paths_config("link");
    g_assert_true(file_write(target, "old", 0600, NULL));
    g_assert_no_errno(symlink(target, link));
    g_assert_true(file_write(link, "new", 0600, NULL));

    g_autofree char *text = file_read(target, 3, NULL, NULL);
    g_assert_cmpstr(text, ==, "new");
    g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

static void test_read_refuses_fifos_and_long_files(void)
{
    g_autofree char *path = paths_config("file");
    g_assert_true(file_write(path, "four", 0600, NULL));
    g_assert_null(file_read(path, 3, NULL, NULL));

    g_autoptr(GError) error = NULL;
    g_assert_no_errno(unlink(path));
    g_assert_null(file_read(path, 3, NULL, &error));
    g_assert_error(error, PULSAR_ERROR, PULSAR_ERROR_NOT_FOUND);

    g_assert_no_errno(mkfifo(path, 0600));
    g_assert_null(file_read(path, 3, NULL, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/file/link", test_write_goes_through_a_link);
    g_test_add_func("/file/refusals", test_read_refuses_fifos_and_long_files);
    return run_with_scratch_config();
}
