#include "agent/model/unit-file.h"

static char *quadlet(const char *accelerator, const char *file, GError **error)
{
    const Model model = {
        .file = (char *)file,
        .server = "image",
        .in_container = true,
        .accelerator = (char *)accelerator,
        .arguments = (char *[]){NULL},
    };
    return unit_file_text(&model, "/key", error);
}

static void test_a_container_gets_only_the_devices_it_uses(void)
{
    g_autofree char *cuda = quadlet("cuda", "/m.gguf", NULL);
    g_autofree char *vulkan = quadlet("vulkan", "/m.gguf", NULL);
    g_autofree char *cpu = quadlet("cpu", "/m.gguf", NULL);
    g_assert_nonnull(strstr(cuda, "\nAddDevice=nvidia.com/gpu=all\n"));
    g_assert_nonnull(strstr(vulkan, "\nAddDevice=/dev/dri\n"));
    g_assert_null(strstr(cpu, "AddDevice"));
}

static void test_every_part_is_mounted(void)
{
    g_autofree char *text = quadlet("cpu", "/d/m-00001-of-00002.gguf", NULL);
    g_assert_nonnull(
        strstr(text, "\nVolume=/d/m-00002-of-00002.gguf:/models/m-00002-of-00002.gguf:ro\n"));
}

static void test_a_colon_cannot_change_a_mount(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = quadlet("cpu", "/home:/x/m.gguf", &error);
    g_assert_null(text);
    g_assert_nonnull(strstr(error->message, "has a : in its path"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unit-file/devices", test_a_container_gets_only_the_devices_it_uses);
    g_test_add_func("/unit-file/parts", test_every_part_is_mounted);
    g_test_add_func("/unit-file/colon", test_a_colon_cannot_change_a_mount);
    return g_test_run();
}
