#include "base/error.h"
#include "base/run.h"

#define PATIENT_MS 60000

static void test_arguments_stay_text(void)
{
    const char *argv[] = {"echo", "$HOME; *", NULL};
    g_autofree char *output = run_capture(argv, PATIENT_MS, NULL, NULL);
    g_assert_cmpstr(output, ==, "$HOME; *\n");
}

static void test_failure_carries_the_complaint(void)
{
    const char *argv[] = {"sh", "-c", "echo no room >&2; exit 3", NULL};
    g_autoptr(GError) error = NULL;
    g_assert_null(run_capture(argv, PATIENT_MS, NULL, &error));
    g_assert_nonnull(strstr(error->message, "no room"));

    int status = 0;
    g_autofree char *output = run_capture(argv, PATIENT_MS, &status, NULL);
    g_assert_cmpstr(output, ==, "");
    g_assert_cmpint(status, ==, 3);
}

static void test_hung_program_is_ended(void)
{
    const char *argv[] = {"sleep", "1000", NULL};
    g_assert_null(run_capture(argv, 50, NULL, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/run/arguments", test_arguments_stay_text);
    g_test_add_func("/run/failure", test_failure_carries_the_complaint);
    g_test_add_func("/run/hung", test_hung_program_is_ended);
    return g_test_run();
}
