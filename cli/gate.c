#include "cli/gate.h"

#include "agent/gate/gate.h"
#include "agent/gate/remote-helper.h"
#include "cli/gh.h"

static int run_remote_helper(Call *call, GError **error)
{
    return call_parse(call, NULL, 2, 2, error) &&
                   remote_helper_run(call_operands(call)[0], call_operands(call)[1], error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

const Command *gate_find_alias(const char *program)
{
    static const Command remote_helper = {
        .name = GATE_REMOTE_HELPER,
        .arguments = "REMOTE URL",
        .summary = "Carry git's fetches and pushes to the gate",
        .example = "git push origin fix-crash",
        .run = run_remote_helper,
    };

    const Command *aliases[] = {&gh_command, &remote_helper};
    const char *slash = strrchr(program, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(slash ? slash + 1 : program, aliases[i]->name))
            return aliases[i];
    return NULL;
}
