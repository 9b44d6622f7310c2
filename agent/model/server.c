#include "agent/model/server.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/run.h"

#define IMAGE "ghcr.io/ggml-org/llama.cpp:server"
#define QUADLET "lib/systemd/user-generators/podman-user-generator"
#define ORIGINS_OPTION "--cors-origins"
#define IDLE_SECONDS "900"
#define TIMEOUT_MS (2 * 60 * 1000)
#define SPECIFICATION_LIMIT ((size_t)4 * 1024 * 1024)

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static bool any_path(const char *pattern, bool (*passes)(const char *path))
{
    g_auto(glob_t) found = {0};
    (void)glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (passes(found.gl_pathv[i]))
            return true;
    return false;
}

static bool is_usable(const char *device)
{
    return access(device, R_OK | W_OK) == 0;
}

/* Without NVIDIA's container toolkit, a container has no driver to use the card with. */
static bool specifies_nvidia(const char *path)
{
    g_autofree char *text = file_read(path, SPECIFICATION_LIMIT, NULL, NULL);
    return text && strstr(text, "nvidia.com/gpu");
}

/* The image has Mesa's drivers. A virtual machine's display would be slower than its CPU. */
static bool has_vulkan(const char *device)
{
    static const char *const drivers[] = {"amdgpu", "i915", "xe", "nouveau", NULL};
    g_autofree char *link =
        g_strconcat("/sys/class/drm", strrchr(device, '/'), "/device/driver", NULL);
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *driver = target ? g_path_get_basename(target) : NULL;
    return driver && g_strv_contains(drivers, driver) && is_usable(device);
}

static const char *container_accelerator(void)
{
    if (is_usable("/dev/nvidiactl") && any_path("{/etc,/run}/cdi/*", specifies_nvidia))
        return "cuda";
    return any_path("/dev/dri/renderD*", has_vulkan) ? "vulkan" : "cpu";
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0;
}

bool server_choose(Model *model, Login *login, GError **error)
{
    model->server = login_find_program(login, "llama-server");
    if (model->server)
        return true;

    g_autofree char *podman = g_find_program_in_path("podman");
    if (!podman || !any_path("/usr/{,local/}" QUADLET, is_program))
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "a local model needs llama-server (from llama.cpp) or podman 4.4 or later%s; "
                    "install either",
                    podman ? ", and this podman has no Quadlet" : "");

    const char *accelerator = container_accelerator();
    model->in_container = true;
    model->accelerator = g_strdup(accelerator);
    model->server = g_str_equal(accelerator, "cpu") ? g_strdup(IMAGE)
                                                    : g_strconcat(IMAGE "-", accelerator, NULL);
    return true;
}

static bool pull(const char *image, Say say, GError **error)
{
    int status = 0;
    g_autofree char *output = run_capture(
        (const char *[]){"podman", "image", "exists", image, NULL}, TIMEOUT_MS, &status, error);
    if (!output || status == 0)
        return output;

    say("Downloading %s", image);
    (void)fflush(stdout);
    const char *argv[] = {"podman", "pull", image, NULL};
    return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                        NULL, NULL, NULL, NULL, &status, error) &&
           (status == 0 || fail(error, PULSAR_ERROR_FAILED, "podman could not pull %s", image));
}

static char *ask(const Model *model, const char *option, GError **error)
{
    const char *argv[] = {"podman", "run", "--rm", "--network=none", model->server, option, NULL};
    return run_capture(model->in_container ? argv : argv + 4, TIMEOUT_MS, NULL, error);
}

/* Lines such as "  Vulkan0: AMD Radeon (8192 MiB, 7000 MiB free)". */
static char *installed_accelerator(const Model *model)
{
    g_autofree char *devices = ask(model, "--list-devices", NULL);
    g_auto(GStrv) pieces = g_regex_split_simple("^\\s+([A-Za-z]+)[0-9]+: ", devices ? devices : "",
                                                G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return g_ascii_strdown(pieces[0] && pieces[1] ? pieces[1] : "cpu", -1);
}

static bool offers(const char *help, const char *option)
{
    g_autofree char *pattern = g_strconcat("^(-.*)?", option, "(?![\\w-])", NULL);
    return g_regex_match_simple(pattern, help, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static char **arguments_for(const Model *model, const char *help)
{
    g_autofree char *port = g_strdup_printf("%d", model->port);
    g_autofree char *context = g_strdup_printf("%d", model->context);
    g_autofree char *origin = g_strconcat("http://" MODEL_HOST ":", port, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "--host", MODEL_HOST, "--port", port, "--alias", MODEL_ALIAS,
                            "--ctx-size", context, NULL);

    /* Builds differ, and refuse what they do not know. */
    const char *const wanted[][2] = {
        {ORIGINS_OPTION, origin},
        {"--no-cors-credentials"},
        {offers(help, "--no-ui") ? "--no-ui" : "--no-webui"},
        {"--no-slots"},
        {"--offline"},
        {"--jinja"}, /* tool calls need it */
        {"--sleep-idle-seconds", IDLE_SECONDS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (offers(help, wanted[i][0]))
            g_strv_builder_add_many(words, wanted[i][0], wanted[i][1], NULL);

    /* Builds that cannot fit the model to the card leave the card idle unless told. */
    if (!offers(help, "--fit") && !g_str_equal(model->accelerator, "cpu"))
        g_strv_builder_add_many(words, "--n-gpu-layers", "999", NULL);
    return g_strv_builder_end(words);
}

bool server_prepare(Model *model, Say say, GError **error)
{
    if (model->in_container && !pull(model->server, say, error))
        return false;
    g_autofree char *help = ask(model, "--help", error);
    if (!help)
        return false;
    if (!offers(help, "--api-key-file"))
        return fail(error, PULSAR_ERROR_INVALID, "%s cannot require a key; update llama.cpp",
                    model->server);
    if (!model->in_container)
        model->accelerator = installed_accelerator(model);
    model->arguments = arguments_for(model, help);
    return true;
}

bool server_limits_origins(const Model *model)
{
    return g_strv_contains((const char **)model->arguments, ORIGINS_OPTION);
}
