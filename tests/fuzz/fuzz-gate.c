#include <unistd.h>

#include "agent/gate/address.h"
#include "agent/gate/approval.h"
#include "agent/gate/channel.h"
#include "agent/gate/github.h"
#include "agent/gate/permits.h"
#include "agent/gate/request.h"
#include "agent/gate/task.h"
#include "tests/fuzz/fuzz.h"

static void check_command(const json_t *request)
{
    g_auto(GStrv) words = json_to_strv(json_object_get(request, "command"));
    const char *const *command = (const char *const *)words;
    g_autofree char *shown = approval_spell_command(command);
    for (const char *at = shown; *at; at++)
        g_assert_false(g_ascii_iscntrl(*at));

    /* What the user reads is what runs. GLib knows all of the shell's quotes but $'...'. */
    g_auto(GStrv) read_back = NULL;
    if (!strstr(shown, "$'"))
        g_assert_true(g_shell_parse_argv(shown, NULL, &read_back, NULL) &&
                      g_strv_equal(command, (const char *const *)read_back));

    g_autoptr(json_t) pins =
        json_pack("{s[{ssss}]}", "remotes", "name", "origin", "location", "forge.example:a/b");
    const char *rule = permit_for(&(GateHost){.pins = pins}, command);
    if (rule)
        g_assert_true(g_str_has_prefix(shown, rule) && !strpbrk(shown, "'+:"));
}

static void check_url(const char *url)
{
    g_free(address_conceal_config(url));
    g_free(address_local_path(url));
    g_autoptr(GitHubRepository) repository = github_repository_parse(url, NULL);
    if (repository)
        g_assert_null(strpbrk(repository->name, "/?#"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* An input that is no JSON object brings its own length. */
    g_auto(Fd) channel = task_memory_file("");
    uint32_t length = (uint32_t)size;
    if (size > 0 && data[0] == '{')
        g_assert_true(fd_write_all(channel, &length, sizeof length));
    g_assert_true(fd_write_all(channel, data, size) && lseek(channel, 0, SEEK_SET) == 0);

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = channel_receive(channel, REQUEST_LIMIT, &error);
    if (!request || !request_check(request, &error)) {
        g_assert_nonnull(error);
        return 0;
    }
    if (g_str_equal(json_get_text(request, "do"), "escape"))
        check_command(request);
    if (json_get_text(request, "url"))
        check_url(json_get_text(request, "url"));
    return 0;
}
