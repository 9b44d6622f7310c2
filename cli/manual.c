/* The build makes pulsar(1) with this, so that the manual and --help cannot disagree. */

#include <stdio.h>

#include "base/file.h"
#include "cli/commands.h"
#include "config.h"

#define TEMPLATE_LIMIT ((size_t)1024 * 1024)

/* Adds a line of @macro and then @text, which stays text. */
static void add(GString *page, const char *macro, const char *text)
{
    g_autoptr(GString) roff = g_string_new(text);
    g_string_replace(roff, "\\", "\\e", 0);
    g_string_replace(roff, "-", "\\-", 0);
    g_string_replace(roff, "'", "\\(aq", 0);
    g_string_replace(roff, "\"", "\\(dq", 0);
    g_string_replace(roff, "`", "\\(ga", 0);
    g_string_replace(roff, "~", "\\(ti", 0);
    g_string_replace(roff, "\n.", "\n\\&.", 0);
    g_string_append_printf(page, "%s\\&%s\n", macro, roff->str);
}

static void add_option(GString *page, const GOptionEntry *option)
{
    g_autoptr(GString) usage = g_string_new(NULL);
    if (option->short_name)
        g_string_append_printf(usage, "-%c, ", option->short_name);
    g_string_append_printf(usage, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(usage, " %s", option->arg_description);
    add(page, ".TP\n.B ", usage->str);
    add(page, "", option->description);
}

static void add_command(GString *page, const Command *command, const char *path)
{
    g_autofree char *usage = g_strjoin(" ", path, command->arguments, NULL);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    add(page, ".SS ", usage);
    add(page, "", summary);

    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        add(page, ".PP\n", *paragraph);

    g_autoptr(GArray) options = command_options(command);
    for (unsigned i = 0; i < options->len; i++)
        add_option(page, &g_array_index(options, GOptionEntry, i));

    add(page, ".TP\nExample:\n.EX\n", command->example);
    g_string_append(page, ".EE\n");
}

static void add_subcommands(GString *page, const Command *parent, const char *parent_path)
{
    for (const Command *const *child = parent->subcommands; child && *child; child++) {
        if ((*child)->hidden)
            continue;
        g_autofree char *path = g_strjoin(" ", parent_path, (*child)->name, NULL);
        add_command(page, *child, path);
        add_subcommands(page, *child, path);
    }
}

static int run(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 1, 1, error))
        return EXIT_FAILURE;
    size_t size = 0;
    g_autofree char *template = file_read(call_operands(call)[0], TEMPLATE_LIMIT, &size, error);
    if (!template)
        return EXIT_FAILURE;

    g_autoptr(GString) commands = g_string_new(NULL);
    add_subcommands(commands, call_root(call), call_root(call)->name);
    g_autoptr(GString) page = g_string_new(template);
    g_string_replace(page, "@VERSION@", PULSAR_VERSION, 0);
    g_string_replace(page, "@COMMANDS@\n", commands->str, 0);
    (void)fputs(page->str, stdout);
    return EXIT_SUCCESS;
}

const Command manual_command = {
    .name = "manual",
    .arguments = "TEMPLATE",
    .summary = "Print a manual page, with every command in place of @COMMANDS@",
    .example = "pulsar manual data/man/pulsar.1.in | man -l -",
    .run = run,
    .hidden = true,
};
