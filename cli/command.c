#include "cli/command.h"

#include "cli/spelling.h"

struct Call {
    const Command *root;
    const Command *command;
    GArray *listing; /* if set, call_parse() only copies the options into it */
    char *path;      /* "pulsar agent ask" */
    char **words;    /* the path, then the arguments */
};

static void call_clear(Call *call)
{
    g_free(call->path);
    g_strfreev(call->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

static const Command *find_subcommand(const Command *parent, const char *name)
{
    for (const Command *const *child = parent->subcommands; name && child && *child; child++)
        if (g_str_equal((*child)->name, name))
            return *child;
    return NULL;
}

static char *describe(const Command *command)
{
    GString *text = g_string_new(command->details);
    if (command->details)
        g_string_append(text, "\n\n");
    if (command->subcommands) {
        g_string_append(text, "Commands:\n");
        for (const Command *const *child = command->subcommands; *child; child++)
            if (!(*child)->hidden)
                g_string_append_printf(text, "  %-12s %s\n", (*child)->name, (*child)->summary);
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "Example:\n  %s", command->example);
    return g_string_free(text, false);
}

const char *command_meant(const Command *parent, const char *typed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Command *const *child = parent->subcommands; *child; child++)
        if (!(*child)->hidden)
            g_ptr_array_add(names, (void *)(*child)->name);
    return spelling_nearest(typed, names);
}

static bool fail_unknown_command(const Call *call, const char *typed, GError **error)
{
    const char *meant = command_meant(call->command, typed);
    if (meant)
        return fail(error, PULSAR_ERROR_USAGE, "unknown command '%s'; did you mean '%s %s'?", typed,
                    call->path, meant);
    return fail(error, PULSAR_ERROR_USAGE, "unknown command '%s'; see '%s --help'", typed,
                call->path);
}

bool call_parse(Call *call, const GOptionEntry *options, int least, int most, GError **error)
{
    if (call->listing) {
        for (const GOptionEntry *option = options; option && option->long_name; option++)
            if (!(option->flags & G_OPTION_FLAG_HIDDEN))
                g_array_append_vals(call->listing, option, 1);
        return false;
    }

    /* Before the options, which belong to the command that was meant. */
    const Command *command = call->command;
    const char *first = call->words[1];
    if (command->subcommands && first && first[0] != '-' &&
        (most == 0 || (command->has_fixed_operands && command_meant(command, first))))
        return fail_unknown_command(call, first, error);

    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autofree char *description = describe(command);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, description);
    g_option_context_set_strict_posix(context, command->wraps_program);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);

    g_autoptr(GError) parse_error = NULL;
    if (!g_option_context_parse_strv(context, &call->words, &parse_error))
        return fail(error, PULSAR_ERROR_USAGE, "%s; see '%s --help'", parse_error->message,
                    call->path);

    char **operands = call_operands(call);
    int count = (int)g_strv_length(operands);
    if (count > most && find_subcommand(command, operands[0]))
        return fail(error, PULSAR_ERROR_USAGE, "options go after the command: '%s %s OPTION...'",
                    call->path, operands[0]);
    if (count > most)
        return fail(error, PULSAR_ERROR_USAGE, "unexpected argument '%s'; see '%s --help'",
                    operands[most], call->path);
    if (count < least)
        return fail(error, PULSAR_ERROR_USAGE, "an argument is missing; usage: %s %s", call->path,
                    command->arguments);
    return true;
}

bool call_parse_json(Call *call, gboolean *json, int most, GError **error)
{
    const GOptionEntry options[] = {JSON_OPTION(json), G_OPTION_ENTRY_NULL};
    return call_parse(call, options, 0, most, error);
}

char **call_operands(const Call *call)
{
    /* GLib leaves "--" in when an option-like word follows it. */
    return call->words + (g_strcmp0(call->words[1], "--") == 0 ? 2 : 1);
}

const Command *call_root(const Call *call)
{
    return call->root;
}

const Command *command_find(const Command *root, char ***words)
{
    const Command *command = root;
    for (const Command *child; (child = find_subcommand(command, **words)); (*words)++)
        command = child;
    return command;
}

GArray *command_options(const Command *command)
{
    Call call = {.command = command, .listing = g_array_new(false, false, sizeof(GOptionEntry))};
    (void)command->run(&call, NULL);
    return call.listing;
}

int command_dispatch(const Command *root, char **words, GError **error)
{
    char **arguments = words;
    const Command *command = command_find(root, &arguments);
    g_autoptr(GString) path = g_string_new(root->name);
    for (; words < arguments; words++)
        g_string_append_printf(path, " %s", *words);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, path->str);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(Call) call = {
        .root = root,
        .command = command,
        .path = g_strdup(path->str),
        .words = g_strv_builder_end(builder),
    };
    g_set_prgname(path->str);
    return command->run(&call, error);
}
