#include "agent/sandbox/wrap.h"
#include "cli/agent.h"
#include "cli/output.h"
#include "cli/question.h"

#define HERE_OPTION(flag)                                                                          \
    {                                                                                              \
        "here", 0, 0, G_OPTION_ARG_NONE, flag, "For this project only", NULL                       \
    }

void complete_sandbox_option(const char *option)
{
    if (g_strcmp0(option, "mode") == 0)
        output_line("workspace\nread-only\nfull-access");
    else if (g_strcmp0(option, "network") == 0)
        output_line("open\noff");
}

static json_t *describe_policy(GError **error)
{
    json_t *inside = json_load_file(SANDBOX_POLICY, 0, NULL);
    if (inside)
        return inside;
    g_autoptr(Project) project = project_find(NULL, error);
    g_autoptr(Policy) policy = project ? policy_load(project, error) : NULL;
    return policy ? policy_describe(policy, project) : NULL;
}

static bool print_status(bool json, GError **error)
{
    g_autoptr(json_t) status = describe_policy(error);
    if (!status)
        return false;
    json_set_bool(status, "wrap", wrap_is_on());
    json_set_bool(status, "inside", g_getenv(SANDBOX_VARIABLE));
    g_autoptr(SafeDoc) doc = escape_document(status);
    output_doc(doc, json ? NULL : policy_render);
    return true;
}

static int run_status(Call *call, GError **error)
{
    gboolean json = false;
    return call_parse_json(call, &json, 0, error) && print_status(json, error) ? EXIT_SUCCESS
                                                                               : EXIT_FAILURE;
}

bool sandbox_find_scope(bool here, Project **project, GError **error)
{
    if (g_getenv(SANDBOX_VARIABLE))
        return fail(error, PULSAR_ERROR_DENIED,
                    "a sandbox cannot be changed from inside; run this in another terminal");
    return !here || ((*project = project_find(NULL, error)) && project_check(*project, error));
}

static bool check_choices(const char *mode, const char *network, GError **error)
{
    int chosen = mode ? policy_parse(POLICY_MODE, mode, error) : SANDBOX_WORKSPACE;
    if (chosen < 0 || (network && policy_parse(POLICY_NETWORK, network, error) < 0))
        return false;
    return chosen != SANDBOX_FULL_ACCESS ||
           question_agreed("full-access is no sandbox: an agent can read and change all that you "
                           "can. Choose it?") ||
           fail(error, PULSAR_ERROR_DENIED, "nothing was changed");
}

static int run_on(Call *call, GError **error)
{
    gboolean here = false;
    g_autofree char *mode = NULL;
    g_autofree char *network = NULL;
    const GOptionEntry options[] = {
        HERE_OPTION(&here),
        {"mode", 0, 0, G_OPTION_ARG_FILENAME, &mode, "workspace, read-only or full-access", "MODE"},
        {"network", 0, 0, G_OPTION_ARG_FILENAME, &network, "Whether agents reach the internet",
         "open|off"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(Project) project = NULL;
    bool done = call_parse(call, options, 0, 0, error) &&
                sandbox_find_scope(here, &project, error) && check_choices(mode, network, error) &&
                policy_store(project, POLICY_ENABLED, "on", error) &&
                (!mode || policy_store(project, POLICY_MODE, mode, error)) &&
                (!network || policy_store(project, POLICY_NETWORK, network, error)) &&
                print_status(false, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_off(Call *call, GError **error)
{
    gboolean here = false;
    const GOptionEntry options[] = {HERE_OPTION(&here), G_OPTION_ENTRY_NULL};
    g_autoptr(Project) project = NULL;
    bool done = call_parse(call, options, 0, 0, error) &&
                sandbox_find_scope(here, &project, error) &&
                policy_store(project, POLICY_ENABLED, "off", error) && print_status(false, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_allow(Call *call, GError **error)
{
    gboolean here = false;
    gboolean writable = false;
    gboolean remove = false;
    const GOptionEntry options[] = {
        HERE_OPTION(&here),
        {"rw", 0, 0, G_OPTION_ARG_NONE, &writable, "Allow writing too", NULL},
        {"remove", 0, 0, G_OPTION_ARG_NONE, &remove, "Hide the path again", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(Project) project = NULL;
    if (!call_parse(call, options, 1, 1, error) || !sandbox_find_scope(here, &project, error))
        return EXIT_FAILURE;
    const char *path = call_operands(call)[0];
    bool done = (remove ? policy_hide(project, path, error)
                        : policy_allow(project, path, writable, error)) &&
                print_status(false, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_wrap(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 1, 1, error) || !sandbox_find_scope(false, NULL, error))
        return EXIT_FAILURE;
    const char *word = call_operands(call)[0];
    bool on = g_ascii_strcasecmp(word, "on") == 0;
    if (!on && g_ascii_strcasecmp(word, "off") != 0) {
        fail(error, PULSAR_ERROR_USAGE, "say 'wrap on' or 'wrap off'");
        return EXIT_FAILURE;
    }
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings || !wrap_set(settings, on, output_line, error))
        return EXIT_FAILURE;
    output_line("In new shells, an agent's name starts it %s.", on ? "through Pulsar" : "directly");
    if (on && !settings_enabled(settings, "sandbox", "enabled"))
        output_line("The sandbox itself is turned on by: pulsar agent sandbox on");
    return EXIT_SUCCESS;
}

static void complete_on_off(G_GNUC_UNUSED const char *option)
{
    output_line("on\noff");
}

static const Command on_command = {
    .name = "on",
    .summary = "Start agents in the sandbox",
    .details = "In workspace mode the project is writable. In read-only mode only temporary files\n"
               "are. full-access is no sandbox, and asks first.",
    .example = "pulsar agent sandbox on --here --mode read-only",
    .run = run_on,
    .complete = complete_sandbox_option,
};

static const Command off_command = {
    .name = "off",
    .summary = "Start agents without the sandbox, unless a repository requires it",
    .example = "pulsar agent sandbox off --here",
    .run = run_off,
};

static const Command allow_command = {
    .name = "allow",
    .arguments = "PATH",
    .summary = "Show one more file or folder in the sandbox",
    .example = "pulsar agent sandbox allow ~/.cache/pip --rw",
    .run = run_allow,
    .takes_files = true,
};

static const Command wrap_command = {
    .name = "wrap",
    .arguments = "on|off",
    .summary = "Make an agent's usual name go through Pulsar",
    .details = "Adds a function for each agent to interactive bash, zsh and fish. Scripts are not\n"
               "affected, and 'command claude' still starts the agent directly.",
    .example = "pulsar agent sandbox wrap on",
    .run = run_wrap,
    .complete = complete_on_off,
};

const Command agent_sandbox_command = {
    .name = "sandbox",
    .arguments = "[COMMAND]",
    .summary = "Show an agent one project and nothing else of yours",
    .details = "With no command, shows the settings in effect here and which layer set each.",
    .example = "pulsar agent sandbox on",
    .run = run_status,
    .subcommands =
        (const Command *const[]){
            &on_command,
            &off_command,
            &agent_sandbox_exec_command,
            &allow_command,
            &wrap_command,
            &agent_sandbox_push_command,
            &agent_sandbox_repin_command,
            NULL,
        },
};
