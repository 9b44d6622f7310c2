#include "cli/gate.h"

#include <unistd.h>

#include "agent/gate/gate.h"
#include "agent/gate/remote-helper.h"
#include "agent/gate/task.h"
#include "cli/gh.h"

static int run_remote_helper(Call *call, GError **error)
{
    return call_parse(call, NULL, 2, 2, error) &&
                   remote_helper_run(call_operands(call)[0], call_operands(call)[1], error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

/* The gate writes a byte if the push may go on. */
static int run_hook(G_GNUC_UNUSED Call *call, G_GNUC_UNUSED GError **error)
{
    char verdict = 0;
    return read(TASK_EXTRA_FD, &verdict, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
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
    static const Command hook = {.name = GATE_HOOK, .run = run_hook};

    const Command *aliases[] = {&gh_command, &remote_helper, &hook};
    const char *slash = strrchr(program, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(slash ? slash + 1 : program, aliases[i]->name))
            return aliases[i];
    return NULL;
}
