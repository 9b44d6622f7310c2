#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "report/announce/ignore.h"

static void print_patterns(char **patterns)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++)
        output_line("%s", *pattern);
}

/* The patterns are the user's own words, and must be shown as `remove` takes them: unmasked. */
static void print_json(char **patterns)
{
    g_autoptr(json_t) list = json_pack("{so}", "ignore", json_from_strv((const char **)patterns));
    (void)json_dumpf(list, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    (void)putchar('\n');
}

static int run_list(Call *call, GError **error)
{
    gboolean json = false;
    g_auto(GStrv) patterns =
        call_parse_json(call, &json, 0, error) ? ignore_load(g_get_user_config_dir(), error) : NULL;
    if (!patterns)
        return EXIT_FAILURE;
    (json ? print_json : print_patterns)(patterns);
    return EXIT_SUCCESS;
}

/* The watcher does not know the folder that "./a.out" was typed in. */
static char *pattern_typed(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 1, 1, error))
        return NULL;
    const char *word = call_operands(call)[0];
    bool relative = g_str_has_prefix(word, "./") || g_str_has_prefix(word, "../");
    return relative ? g_canonicalize_filename(word, NULL) : g_strdup(word);
}

static int run_add(Call *call, GError **error)
{
    g_autofree char *pattern = pattern_typed(call, error);
    if (!pattern || !ignore_add(g_get_user_config_dir(), pattern, error))
        return EXIT_FAILURE;
    output_line("Crashes of %s will not be announced.", pattern);
    return EXIT_SUCCESS;
}

static int run_remove(Call *call, GError **error)
{
    g_autofree char *pattern = pattern_typed(call, error);
    if (!pattern || !ignore_remove(g_get_user_config_dir(), pattern, error))
        return EXIT_FAILURE;
    output_line("%s is off the ignore list.", pattern);
    return EXIT_SUCCESS;
}

static int run_bare(Call *call, GError **error)
{
    if (call_parse(call, NULL, 0, 0, error))
        fail(
            error, PULSAR_ERROR_USAGE,
            "name a command, as in 'pulsar crashes ignore'; 'pulsar doctor crashes' lists crashes");
    return EXIT_FAILURE;
}

static void complete_pattern(const char *option)
{
    g_auto(GStrv) patterns = option ? NULL : ignore_load(g_get_user_config_dir(), NULL);
    print_patterns(patterns);
}

static const Command list_command = {
    .name = "list",
    .summary = "List the ignored patterns",
    .example = "pulsar crashes ignore list",
    .run = run_list,
};

static const Command add_command = {
    .name = "add",
    .arguments = "PATTERN",
    .summary = "Stop announcing a program's crashes",
    .details = "PATTERN is a program's name, or with a slash its path. It may hold *, ? and\n"
               "[...], and letter case does not count.",
    .example = "pulsar crashes ignore add '~/src/*'",
    .run = run_add,
};

static const Command remove_command = {
    .name = "remove",
    .arguments = "PATTERN",
    .summary = "Take a pattern off the list",
    .example = "pulsar crashes ignore remove firefox",
    .run = run_remove,
    .complete = complete_pattern,
};

static const Command ignore_command = {
    .name = "ignore",
    .arguments = "[COMMAND]",
    .summary = "Keep the list of programs that are never announced",
    .details = "Their crashes are still listed and reported. With no command, prints the list,\n"
               "which is the file ~/.config/pulsar/ignore.",
    .example = "pulsar crashes ignore add firefox",
    .run = run_list,
    .subcommands = (const Command *const[]){&list_command, &add_command, &remove_command, NULL},
};

const Command crashes_command = {
    .name = "crashes",
    .arguments = "COMMAND",
    .summary = "Choose which crashes are announced",
    .example = "pulsar crashes ignore add firefox",
    .run = run_bare,
    .subcommands = (const Command *const[]){&ignore_command, NULL},
};
