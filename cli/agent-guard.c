#include <unistd.h>

#include "cli/agent.h"
#include "cli/output.h"
#include "system/guard/guard.h"

static SafeDoc *answer_guard(GError **error)
{
    return output_redact(guard_ask_polkit(error), error);
}

static int run_status(Call *call, GError **error)
{
    return output_answer(call, answer_guard, guard_render, error);
}

static int turn(Call *call, bool on, GError **error)
{
    const char *state = on ? "on" : "off";
    bool changed = false;
    if (!call_parse(call, NULL, 0, 0, error) ||
        (geteuid() != 0 &&
         !fail(error, PULSAR_ERROR_DENIED, "this needs root: sudo pulsar agent guard %s", state)) ||
        !guard_set(on, &changed, error))
        return EXIT_FAILURE;
    if (!changed)
        output_line("The guard was %s already.", state);
    else if (on)
        output_line("The guard is on: changes to installed software now ask for the password.");
    else
        output_line("The guard is off: polkit's defaults apply again.");
    return EXIT_SUCCESS;
}

static int run_on(Call *call, GError **error)
{
    return turn(call, true, error);
}

static int run_off(Call *call, GError **error)
{
    return turn(call, false, error);
}

static const Command on_command = {
    .name = "on",
    .summary = "Demand the password for changes to installed software",
    .details = "Installs " GUARD_RULES ".",
    .example = "sudo pulsar agent guard on",
    .run = run_on,
};

static const Command off_command = {
    .name = "off",
    .summary = "Go back to polkit's defaults",
    .example = "sudo pulsar agent guard off",
    .run = run_off,
};

const Command agent_guard_command = {
    .name = "guard",
    .arguments = "[COMMAND]",
    .summary = "Make changes to installed software ask first",
    .details = "It covers rpm-ostree, system Flatpaks and PackageKit, and leaves updates alone.\n"
               "With no command, shows what polkit answers for this session.",
    .example = "pulsar agent guard",
    .run = run_status,
    .subcommands = (const Command *const[]){&on_command, &off_command, NULL},
};
