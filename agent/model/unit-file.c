#include "agent/model/unit-file.h"

#include "agent/model/gguf.h"
#include "agent/model/key.h"
#include "base/error.h"

#define KEY_INSIDE "/run/model-key"
#define MODELS_INSIDE "/models/"

/* systemd expands % everywhere, and $ in arguments but not in the program's path. */
static void append_escaped(GString *out, const char *text, const char *doubled)
{
    for (; *text; text++) {
        if (strchr(doubled, *text))
            g_string_append_c(out, *text);
        else if (*text == '"')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_word(GString *out, const char *word, const char *doubled)
{
    const char *quote = strpbrk(word, " '\"\\;") ? "\"" : "";
    g_string_append(out, quote);
    append_escaped(out, word, doubled);
    g_string_append(out, quote);
}

static void append_arguments(GString *out, const char *const *words)
{
    for (; *words; words++)
        append_word(g_string_append_c(out, ' '), *words, "\\%$");
}

static void append_server_arguments(GString *out, const Model *model, const char *file,
                                    const char *key_path)
{
    append_arguments(out, (const char *[]){"--model", file, "--api-key-file", key_path, NULL});
    append_arguments(out, (const char **)model->arguments);
    g_string_append_c(out, '\n');
}

static void append_volume(GString *out, const char *path, const char *inside)
{
    g_autofree char *volume = g_strconcat(path, ":", inside, ":ro", NULL);
    g_string_append(out, "Volume=");
    append_escaped(out, volume, "%$");
    g_string_append_c(out, '\n');
}

/* It shares the host's network, so that the server itself binds the loopback address. SELinux
 * labels are off because the other way is to relabel the user's files. */
static void append_container(GString *out, const Model *model, const char *key_path)
{
    /* Otherwise it would wait for a network that it does not need. */
    g_string_append(out, "\n[Quadlet]\nDefaultDependencies=false\n");
    g_string_append_printf(out,
                           "\n[Container]\nImage=%s\nContainerName=pulsar-model\nNetwork=host\n"
                           "NoNewPrivileges=true\nDropCapability=all\nSecurityLabelDisable=true\n"
                           "PodmanArgs=--pull=never --no-healthcheck\n",
                           model->server);
    if (g_str_equal(model->accelerator, "cuda"))
        g_string_append(out, "AddDevice=nvidia.com/gpu=all\n");
    else if (g_str_equal(model->accelerator, "vulkan"))
        g_string_append(out, "AddDevice=/dev/dri\nPodmanArgs=--group-add=keep-groups\n");

    append_volume(out, key_path, KEY_INSIDE);
    g_auto(GStrv) parts = gguf_parts(model->file);
    for (char **part = parts; *part; part++) {
        g_autofree char *inside = g_strconcat(MODELS_INSIDE, strrchr(*part, '/') + 1, NULL);
        append_volume(out, *part, inside);
    }
    g_autofree char *file = g_strconcat(MODELS_INSIDE, strrchr(model->file, '/') + 1, NULL);
    append_server_arguments(g_string_append(out, "Exec="), model, file, KEY_INSIDE);
}

static bool check_path(const char *path, const char *forbidden, GError **error)
{
    if (!g_utf8_validate(path, -1, NULL) || g_regex_match_simple("[[:cntrl:]]", path, 0, 0))
        return fail(error, PULSAR_ERROR_INVALID,
                    "a service cannot use %s: a path must be UTF-8 with no control characters",
                    path);
    return !strpbrk(path, forbidden) ||
           fail(error, PULSAR_ERROR_INVALID, "a service cannot use %s: it has a %c in its path",
                path, *strpbrk(path, forbidden));
}

char *unit_file_text(const Model *model, const char *key_path, GError **error)
{
    const char *forbidden = model->in_container ? ":\"\\" : "";
    if (!check_path(model->file, forbidden, error) || !check_path(key_path, forbidden, error) ||
        !check_path(model->server, "'\"\\", error))
        return NULL;

    GString *out = g_string_new(
        "# 'pulsar agent model on' rewrites this file. Put changes of your own in a drop-in:\n"
        "# systemctl --user edit " MODEL_UNIT "\n"
        "\n[Unit]\nDescription=Local model for coding agents (Pulsar)\n"
        "\n[Service]\n"
        "# With no key in the file, the server would answer anyone.\n"
        "ExecStartPre=grep");
    append_arguments(out, (const char *[]){"-qE", MODEL_KEY_PATTERN, key_path, NULL});
    g_string_append(out, "\nTimeoutStopSec=20\n");

    if (model->in_container) {
        append_container(out, model, key_path);
    } else {
        append_word(g_string_append(out, "NoNewPrivileges=yes\nExecStart="), model->server, "%");
        append_server_arguments(out, model, model->file, key_path);
    }
    if (model->at_login)
        g_string_append(out, "\n[Install]\nWantedBy=default.target\n");
    return g_string_free(out, false);
}
