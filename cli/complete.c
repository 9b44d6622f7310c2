/* What the scripts in data/completion/ ask. The answer's first line is one of:
 *
 *   words       a candidate is on each further line, perhaps with a tab and a description
 *   files       the shell offers file names
 *   command N   another program's command line starts N words before the last one
 *
 * The shell drops the candidates that do not fit what is typed. */

#include <stdio.h>

#include "cli/commands.h"

/* The option of @options that @word is, with or without "=VALUE", if it takes a value. */
static const GOptionEntry *option_with_value(const GArray *options, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (unsigned i = 0; i < options->len; i++) {
        const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
        const char short_form[] = {'-', option->short_name, '\0'};
        bool named = (g_str_has_prefix(name, "--") && g_str_equal(name + 2, option->long_name)) ||
                     (option->short_name && g_str_equal(name, short_form));
        if (named && option->arg_description)
            return option;
    }
    return NULL;
}

static void offer_value(const Command *command, const GOptionEntry *option)
{
    static const char *const paths[] = {"FILE", "FOLDER", "DIR", "JOURNALS", "PATH", NULL};
    bool is_path = g_strv_contains(paths, option->arg_description);
    puts(is_path ? "files" : "words");
    if (!is_path && command->complete)
        command->complete(option->long_name);
}

static void offer_options(const GArray *options)
{
    for (unsigned i = 0; i < options->len; i++) {
        const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
        printf("--%s\t%s\n", option->long_name, option->description);
    }
    puts("--help\tShow help");
}

static void offer_subcommands(const Command *command)
{
    for (const Command *const *child = command->subcommands; child && *child; child++)
        if (!(*child)->hidden)
            printf("%s\t%s\n", (*child)->name, (*child)->summary);
}

/* @before are the finished words after the command's name. */
static void offer(const Command *command, char **before, const char *current)
{
    g_autoptr(GArray) options = command_options(command);
    const GOptionEntry *open = NULL;
    for (char **word = before; *word; word++) {
        bool is_operand = !open && **word != '-';
        if (command->wraps_program && (is_operand || g_str_equal(*word, "--"))) {
            printf("command %u\n", g_strv_length(is_operand ? word : word + 1));
            return;
        }
        open = open || strchr(*word, '=') ? NULL : option_with_value(options, *word);
    }
    if (!open && strchr(current, '='))
        open = option_with_value(options, current);

    if (open) {
        offer_value(command, open);
    } else if (command->wraps_program && !command->offers_program && *current != '-') {
        puts("command 0");
    } else if (command->takes_files && *current != '-') {
        puts("files");
    } else {
        puts("words");
        bool takes_word =
            command->subcommands || (command->arguments && *command->arguments != '-');
        if (*current == '-' || !takes_word)
            offer_options(options);
        if (*current != '-' && !*before)
            offer_subcommands(command);
        if (*current != '-' && command->complete)
            command->complete(NULL);
    }
}

static int run(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 2, CALL_ANY_NUMBER, error))
        return EXIT_FAILURE;

    char **words = call_operands(call) + 1;
    g_autofree char *current = g_steal_pointer(&words[g_strv_length(words) - 1]);
    const Command *command = command_find(call_root(call), &words);
    offer(command, words, current);
    return EXIT_SUCCESS;
}

const Command complete_command = {
    .name = "complete",
    .arguments = "pulsar WORD...",
    .summary = "List what a shell may offer for the last word",
    .example = "pulsar complete pulsar report --crash ''",
    .run = run,
    .wraps_program = true,
    .hidden = true,
};
