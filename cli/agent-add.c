#include "agent/add/connect.h"
#include "agent/add/install.h"
#include "agent/add/toolbox.h"
#include "agent/model/setup.h"
#include "cli/agent.h"
#include "cli/output.h"
#include "system/account.h"

static bool add(const Settings *settings, Login *login, Agent *agent, GError **error)
{
    /* A command of the user's own is not Pulsar's to install; this says what is wrong with it. */
    if (!agent->path && !agent_is_installable(agent))
        return agent_find_installed(settings, login, agent->name, error);

    g_autoptr(Receipt) receipt = receipt_open(agent->name, error);
    if (!receipt)
        return false;
    if (!install_is_needed(agent, receipt))
        output_line("Skipped installing: %s is at %s", agent->label, agent->path);
    else if (!install_agent(agent, login, receipt, output_line, error))
        return false;
    if (!connect_agent(agent, receipt, output_line, error))
        return false;
    g_clear_pointer(&receipt, receipt_free);
    return !g_str_equal(agent->name, "opencode") || model_offer_to_opencode(output_line, error);
}

static bool take_away(G_GNUC_UNUSED const Settings *settings, G_GNUC_UNUSED Login *login,
                      Agent *agent, GError **error)
{
    g_autoptr(Receipt) receipt = receipt_open(agent->name, error);
    if (!receipt)
        return false;

    const char *installation = agent->path ? receipt_installation(agent->name, agent->path) : NULL;
    if (!receipt_length(receipt))
        output_line("Pulsar has added nothing for %s.", agent->label);
    if (!receipt_undo_after(receipt, 0, output_line, error))
        return false;

    if (agent->path && !installation)
        output_line("Kept %s, which Pulsar did not install", agent->path);
    else if (g_strcmp0(installation, "toolbox") == 0)
        output_line("Kept the toolbox, which may hold more; to remove it: toolbox rm --force %s",
                    TOOLBOX_NAME);
    return true;
}

typedef bool (*Change)(const Settings *settings, Login *login, Agent *agent, GError **error);

/* Root's files in a user's home would shut that user out of the agent's settings. */
static bool check_home(GError **error)
{
    g_autoptr(Account) user = account_behind_sudo();
    return !user || !g_str_equal(user->home, g_get_home_dir()) ||
           fail(error, PULSAR_ERROR_DENIED, "this changes files in %s; run it without sudo",
                user->home);
}

static int change_named_agent(Call *call, Change change, GError **error)
{
    if (!call_parse(call, NULL, 1, 1, error) || !check_home(error))
        return EXIT_FAILURE;
    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Login) login = login_new();
    g_autoptr(Agent) agent =
        settings ? agent_find(settings, login, call_operands(call)[0], error) : NULL;
    return agent && change(settings, login, agent, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_add(Call *call, GError **error)
{
    return change_named_agent(call, add, error);
}

static int run_remove(Call *call, GError **error)
{
    return change_named_agent(call, take_away, error);
}

const Command agent_add_command = {
    .name = "add",
    .arguments = "NAME",
    .summary = "Install an agent, and give it the guide, the skills and the MCP server",
    .details = "An agent that is there already is left as it is. Nothing of yours is replaced or\n"
               "hidden, and running it again changes nothing.",
    .example = "pulsar agent add claude",
    .run = run_add,
    .complete = complete_agent_name,
};

const Command agent_remove_command = {
    .name = "remove",
    .arguments = "NAME",
    .summary = "Take away what 'pulsar agent add' made",
    .details = "The agent's login, history and settings stay, as does whatever you have changed.",
    .example = "pulsar agent remove claude",
    .run = run_remove,
    .complete = complete_agent_name,
};
