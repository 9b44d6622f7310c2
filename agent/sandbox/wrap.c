#include "agent/sandbox/wrap.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#define FILE_LIMIT ((size_t)16 * 1024 * 1024)
#define BEGIN "# >>> pulsar agent sandbox wrap >>>"
#define END "# <<< pulsar agent sandbox wrap <<<"

typedef enum {
    SHELL_BASH,
    SHELL_ZSH,
    SHELL_FISH,
    SHELL_COUNT
} Shell;

static const char *const shell_names[] = {"bash", "zsh", "fish"};

static char *startup_file(Shell shell)
{
    const char *zsh_folder = g_getenv("ZDOTDIR");
    if (shell == SHELL_FISH)
        return g_build_filename(g_get_user_config_dir(), "fish/conf.d/pulsar-wrap.fish", NULL);
    if (shell == SHELL_ZSH)
        return g_build_filename(zsh_folder ? zsh_folder : g_get_home_dir(), ".zshrc", NULL);
    return g_build_filename(g_get_home_dir(), ".bashrc", NULL);
}

static void append_functions(GString *out, const Settings *settings, Shell shell)
{
    g_autofree char *program = paths_program(PROGRAM_PULSAR);
    g_autofree char *pulsar = g_shell_quote(program);
    g_string_append_printf(out,
                           shell == SHELL_FISH ? BEGIN
                               "\nif status is-interactive; and test -x %s\n"
                                               : BEGIN "\nif [[ $- == *i* && -x %s ]]; then\n",
                           pulsar);
    g_auto(GStrv) names = agent_names(settings);
    for (char **name = names; *name; name++) {
        if (!g_regex_match_simple("^[a-z][a-z0-9_-]*$", *name, 0, 0))
            continue;
        /* An alias would win over the function, and Claude Code's installer makes one. */
        if (shell == SHELL_FISH)
            g_string_append_printf(out, "    function %s; %s agent run %s $argv; end\n", *name,
                                   pulsar, *name);
        else
            g_string_append_printf(
                out, "    unalias %s 2>/dev/null; function %s { %s agent run %s \"$@\"; }\n", *name,
                *name, pulsar, *name);
    }
    g_string_append(out, shell == SHELL_FISH ? "end\n" END "\n" : "fi\n" END "\n");
}

static bool remove_functions(GString *text, const char *file, GError **error)
{
    for (const char *begin; (begin = strstr(text->str, BEGIN));) {
        const char *end = strstr(begin, END);
        if (!end)
            return fail(error, PULSAR_ERROR_INVALID,
                        "%s has the line '" BEGIN "' but not its end; remove that part by hand",
                        file);
        end = strchrnul(end, '\n');
        g_string_erase(text, begin - text->str, end - begin + (*end != '\0'));
    }
    return true;
}

static bool update(const Settings *settings, Shell shell, bool on, SandboxSay say, GError **error)
{
    g_autofree char *file = startup_file(shell);
    g_autofree char *installed = g_find_program_in_path(shell_names[shell]);
    bool exists = access(file, F_OK) == 0;
    if (!exists && (!on || !installed))
        return true;
    size_t size = 0;
    g_autofree char *old = exists ? file_read(file, FILE_LIMIT, &size, error) : g_strdup("");
    if (!old)
        return false;
    if (strlen(old) != size)
        return fail(error, PULSAR_ERROR_INVALID, "%s has NUL bytes, so it was left alone", file);

    g_autoptr(GString) text = g_string_new(old);
    if (!remove_functions(text, file, error))
        return false;
    if (on && text->len && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    if (on)
        append_functions(text, settings, shell);
    if (g_str_equal(text->str, old))
        return true;

    if (text->len || g_file_test(file, G_FILE_TEST_IS_SYMLINK)) {
        if (!file_write(file, text->str, 0644, error))
            return false;
    } else if (unlink(file) < 0) {
        return fail_errno(error, errno, "cannot remove %s", file);
    }
    say("%s %s", text->len ? "Changed" : "Removed", file);
    return true;
}

bool wrap_set(const Settings *settings, bool on, SandboxSay say, GError **error)
{
    for (Shell shell = 0; shell < SHELL_COUNT; shell++)
        if (!update(settings, shell, on, say, error))
            return false;
    return true;
}

bool wrap_is_on(void)
{
    for (Shell shell = 0; shell < SHELL_COUNT; shell++) {
        g_autofree char *file = startup_file(shell);
        g_autofree char *text = file_read(file, FILE_LIMIT, NULL, NULL);
        if (text && strstr(text, BEGIN))
            return true;
    }
    return false;
}
