#include "cli/agent.h"

#include "agent/agents.h"
#include "agent/guide.h"
#include "agent/status.h"
#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"

void complete_agent_name(const char *option)
{
    g_autoptr(Settings) settings = settings_load(NULL);
    if (!settings || (option && !g_str_equal(option, "agent")))
        return;
    g_auto(GStrv) names = agent_names(settings);
    for (char **name = names; *name; name++)
        output_line("%s", *name);
}

SafeDoc *answer_agent_status(GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    return settings ? output_redact(agent_status_collect(settings), error) : NULL;
}

static int run_status(Call *call, GError **error)
{
    return output_answer(call, answer_agent_status, agent_status_render, error);
}

static int run_list(Call *call, GError **error)
{
    return output_answer(call, answer_agent_status, agent_status_render_list, error);
}

static int run_default(Call *call, GError **error)
{
    gboolean json = false;
    if (!call_parse_json(call, &json, 1, error))
        return EXIT_FAILURE;

    const char *name = call_operands(call)[0];
    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Login) login = login_new();
    g_autoptr(Agent) agent = settings ? agent_find_installed(settings, login, name, error) : NULL;
    if (!agent || (name && !settings_store("agent", "default", agent->name, error)))
        return EXIT_FAILURE;

    if (json) {
        g_autoptr(SafeDoc) doc = output_redact(json_pack("{ss}", "default", agent->name), error);
        if (doc)
            output_doc(doc, NULL);
    } else if (name) {
        output_line("The default agent is now %s (%s).", agent->name, agent->label);
    } else {
        output_line("%s", agent->name);
    }
    return EXIT_SUCCESS;
}

static int run_guide(Call *call, GError **error)
{
    g_autofree char *guide = call_parse(call, NULL, 0, 0, error) ? guide_read(error) : NULL;
    if (!guide)
        return EXIT_FAILURE;
    output_line("%s", g_strchomp(guide));
    return EXIT_SUCCESS;
}

static const Command guide_command = {
    .name = "guide",
    .summary = "Print the briefing that tells an agent how to work on this machine",
    .example = "pulsar agent guide >> AGENTS.md",
    .run = run_guide,
};

static const Command list_command = {
    .name = "list",
    .summary = "List the agents, and where each is installed",
    .details = "Agents are looked for on PATH, in ~/.local/bin and on the login shell's PATH.\n"
               "A star marks the default.",
    .example = "pulsar agent list",
    .run = run_list,
};

static const Command default_command = {
    .name = "default",
    .arguments = "[NAME]",
    .summary = "Show or choose the agent that gets crashes",
    .details = "Until you choose, it is the first one installed in 'pulsar agent list'.",
    .example = "pulsar agent default codex",
    .run = run_default,
    .complete = complete_agent_name,
};

const Command agent_command = {
    .name = "agent",
    .arguments = "[COMMAND]",
    .summary = "Set up and start coding agents",
    .details = "With no command, shows the agents and the default.",
    .example = "pulsar agent ask --crash latest",
    .run = run_status,
    .subcommands =
        (const Command *const[]){
            &agent_ask_command,
            &default_command,
            &list_command,
            &agent_add_command,
            &agent_remove_command,
            &guide_command,
            &agent_run_command,
            &agent_escape_command,
            &agent_permissions_command,
            &agent_sandbox_command,
            &agent_guard_command,
            &agent_model_command,
            NULL,
        },
};
