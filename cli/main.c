#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/c-locale.h"
#include "cli/commands.h"
#include "cli/gate.h"
#include "cli/output.h"
#include "config.h"

#define EXIT_USAGE 2

static int run_bare(Call *call, GError **error)
{
    gboolean version = false;
    const GOptionEntry options[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error))
        return EXIT_FAILURE;
    if (!version) {
        fail(error, PULSAR_ERROR_USAGE, "name a command; see 'pulsar --help'");
        return EXIT_FAILURE;
    }
    puts("pulsar " PULSAR_VERSION);
    return EXIT_SUCCESS;
}

static const Command *const commands[] = {
    &setup_command,    &demo_command,     &report_command,
    &catch_command,    &doctor_command,   &crashes_command,
    &redact_command,   &agent_command,    &mcp_command,
    &status_command,   &manifest_command, &update_command,
    &pin_command,      &rollback_command, &checkpoint_command,
    &complete_command, &manual_command,   NULL,
};

static const Command pulsar_command = {
    .name = "pulsar",
    .arguments = "COMMAND",
    .summary = "Explain a crash, and hand it to your coding agent",
    .example = "pulsar report --crash latest --text",
    .run = run_bare,
    .subcommands = commands,
};

/* A file opened in the place of a closed one would be handed to children, and into a sandbox. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    fill_standard_descriptors();
    locale_prepare();

    g_autoptr(GError) error = NULL;
    const Command *root = gate_find_alias(argv[0]) ?: &pulsar_command;
    int status = command_dispatch(root, argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        fail_errno(&error, errno, "cannot write the output");
    if (!error)
        return status;

    output_error("%s", error->message);
    return g_error_matches(error, PULSAR_ERROR, PULSAR_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}
