#include <unistd.h>

#include "agent/handoff.h"
#include "agent/launch.h"
#include "agent/model/clients.h"
#include "agent/model/service.h"
#include "agent/unit.h"
#include "cli/agent.h"
#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"

typedef struct {
    char *crash;
    char *agent;
    char *question;
    gboolean clicked;
    gboolean confirm;
    gboolean local;
    gboolean no_sandbox;
    gboolean show;

    /* Once the report is built. */
    SafeText *text;
    pid_t pid;
    char *report; /* its path */
} Ask;

static void ask_clear(Ask *ask)
{
    g_free(ask->crash);
    g_free(ask->agent);
    g_free(ask->question);
    g_clear_pointer(&ask->text, safe_text_free);
    g_free(ask->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ask, ask_clear)

static bool build_report(Ask *ask, GError **error)
{
    const ReportRequest request = {.crash = ask->crash, .lines = REPORT_DEFAULT_LINES};
    g_autoptr(SafeDoc) doc = answer_report(&request, error);
    if (!doc)
        return false;
    ask->text = safe_doc_render(doc, report_render);
    ask->pid = (pid_t)json_get_int(json_object_get(safe_doc_peek(doc), "crash"), "pid");
    return true;
}

static bool save_report(Ask *ask, HandoffPlace place, GError **error)
{
    g_free(ask->report);
    ask->report = handoff_save(safe_text_peek(ask->text), ask->pid, place, error);
    return ask->report;
}

/* The window closes with this process, and would take the last words along. */
static void hold_window(const Ask *ask)
{
    if (ask->clicked && isatty(STDIN_FILENO))
        g_free(question_ask("Press Enter to close this window."));
}

static int start_agent(Ask *ask, const Agent *agent, Login *login, GError **error)
{
    HandoffPlace place = ask->clicked ? HANDOFF_STABLE_FOLDER : HANDOFF_OWN_FOLDER;
    if (!save_report(ask, place, error))
        return EXIT_FAILURE;

    g_autofree char *folder = ask->clicked ? g_path_get_dirname(ask->report) : NULL;
    g_autofree char *prompt = handoff_prompt(ask->report, ask->crash, ask->question);
    g_auto(GStrv) argv = handoff_command(agent, prompt, ask->report, place, error);
    const Launch launch = {agent, argv, folder, ask->report, ask->no_sandbox, output_error};
    int status = argv ? launch_agent(&launch, login, error) : -1;
    if (status > 0)
        fail(error, PULSAR_ERROR_FAILED, "%s ended with status %d", agent->label, status);
    return status < 0 ? EXIT_FAILURE : status;
}

static Agent *find_local_agent(const Ask *ask, const Settings *settings, Login *login,
                               GError **error)
{
    g_autoptr(Model) model = model_require(error);
    g_autoptr(Agent) agent = model ? clients_find(settings, login, ask->agent, error) : NULL;
    return agent && service_start(model, output_line, error) && clients_confine(agent, model, error)
               ? g_steal_pointer(&agent)
               : NULL;
}

static int hand_over(Ask *ask, GError **error)
{
    g_autoptr(Login) login = login_new();
    if (ask->clicked && !login_adopt_environment(login, error))
        return EXIT_FAILURE;
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings || !build_report(ask, error))
        return EXIT_FAILURE;
    if (ask->show || ask->confirm)
        output_text(ask->text);
    if (ask->show) {
        hold_window(ask);
        return EXIT_SUCCESS;
    }

    ask->local |= settings_enabled(settings, "agent", "local");
    g_autoptr(Agent) agent = ask->local ? find_local_agent(ask, settings, login, error)
                                        : agent_find_installed(settings, login, ask->agent, error);
    if (!agent) {
        (void)save_report(ask, HANDOFF_OWN_FOLDER, NULL);
        return EXIT_FAILURE;
    }
    if (ask->confirm && !question_agreed("Send this report to %s?", agent->label)) {
        output_line("Nothing was sent.");
        return EXIT_SUCCESS;
    }
    return start_agent(ask, agent, login, error);
}

static int run(Call *call, GError **error)
{
    g_auto(Ask) ask = {0};
    const GOptionEntry options[] = {
        {"crash", 0, 0, G_OPTION_ARG_FILENAME, &ask.crash, "The crash to hand over",
         "PID|latest|PROGRAM"},
        {"agent", 0, 0, G_OPTION_ARG_FILENAME, &ask.agent, "Ask this agent, not the default",
         "NAME"},
        {"local", 0, 0, G_OPTION_ARG_NONE, &ask.local,
         "Use the local model and no other, through opencode or aider", NULL},
        {"confirm", 0, 0, G_OPTION_ARG_NONE, &ask.confirm,
         "Show the report, and ask before sending it", NULL},
        {"show", 0, 0, G_OPTION_ARG_NONE, &ask.show, "Only show the report", NULL},
        NO_SANDBOX_OPTION(&ask.no_sandbox),
        {"clicked", 0, 0, G_OPTION_ARG_NONE, &ask.clicked,
         "As from a notification: start in Pulsar's folder, and keep errors on screen", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, CALL_ANY_NUMBER, error))
        return EXIT_FAILURE;
    ask.question = g_strjoinv(" ", call_operands(call));

    /* Before the report is built, so that a click cannot end in a notification about Pulsar. */
    if (ask.clicked)
        (void)unit_enter_scope("Crash triage", NULL);

    g_autoptr(GError) cause = NULL;
    int status = hand_over(&ask, &cause);
    if (!cause)
        return status;
    if (!ask.report && !ask.clicked) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return status;
    }
    output_error("%s%s%s", cause->message, ask.report ? "; the report is in " : "",
                 ask.report ? ask.report : "");
    hold_window(&ask);
    return status;
}

static void complete(const char *option)
{
    if (g_strcmp0(option, "crash") == 0)
        report_command.complete(option);
    else if (option)
        complete_agent_name(option);
}

const Command agent_ask_command = {
    .name = "ask",
    .arguments = "[QUESTION]",
    .summary = "Start your agent on a crash, or on the state of this machine",
    .details = "The agent is given the path of a private file that holds exactly what\n"
               "'pulsar report --text' prints. Without --crash, that is the machine's report.",
    .example = "pulsar agent ask --crash latest 'is this a bug in my code?'",
    .run = run,
    .complete = complete,
};
