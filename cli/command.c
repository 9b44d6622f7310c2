#include "cli/command.h"

#include <stdio.h>

struct Call {
    const Command *command;
    char *path;   /* "pulsar agent ask" */
    char **words; /* the path, then the arguments */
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
            g_string_append_printf(text, "  %-10s %s\n", (*child)->name, (*child)->summary);
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "Example:\n  %s", command->example);
    return g_string_free(text, false);
}

bool call_parse(Call *call, const GOptionEntry *options, int least, int most, GError **error)
{
    const Command *command = call->command;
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
    if (count > most)
        return fail(error, PULSAR_ERROR_USAGE, "unexpected argument '%s'; see '%s --help'",
                    operands[most], call->path);
    if (count < least)
        return fail(error, PULSAR_ERROR_USAGE, "an argument is missing; usage: %s %s", call->path,
                    command->arguments);
    return true;
}

char **call_operands(const Call *call)
{
    /* GLib leaves "--" in when an option-like word follows it. */
    return call->words + (g_strcmp0(call->words[1], "--") == 0 ? 2 : 1);
}

int command_dispatch(const Command *root, char **words, GError **error)
{
    g_autoptr(GString) path = g_string_new(root->name);
    const Command *command = root;
    for (const Command *child; (child = find_subcommand(command, *words)); words++) {
        command = child;
        g_string_append_printf(path, " %s", child->name);
    }

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, path->str);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(Call) call = {command, g_strdup(path->str), g_strv_builder_end(builder)};
    g_set_prgname(path->str);
    return command->run(&call, error);
}
