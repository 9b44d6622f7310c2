#include <fcntl.h>
#include <unistd.h>

#include "agent/mcp/server.h"
#include "base/file.h"
#include "cli/answers.h"
#include "cli/commands.h"
#include "report/announce/folders.h"

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static SafeDoc *doctor(const json_t *arguments, GError **error)
{
    g_auto(GStrv) ids = json_to_strv(json_object_get(arguments, "checks"));
    return answer_doctor((const char *const *)ids, error);
}

static SafeDoc *status(G_GNUC_UNUSED const json_t *arguments, GError **error)
{
    return answer_status(error);
}

static SafeDoc *manifest(G_GNUC_UNUSED const json_t *arguments, GError **error)
{
    return answer_manifest(error);
}

static SafeDoc *report(const json_t *arguments, GError **error)
{
    const json_t *given = json_object_get(arguments, "lines");
    json_int_t lines = given ? json_integer_value(given) : REPORT_DEFAULT_LINES;
    if (lines < 0 || lines > REPORT_MOST_LINES) {
        fail(error, PULSAR_ERROR_INVALID, "lines must be from 0 to %d", REPORT_MOST_LINES);
        return NULL;
    }
    const ReportRequest request = {.crash = json_get_text(arguments, "crash"), .lines = (int)lines};
    return answer_report(&request, error);
}

static SafeDoc *crashes(const json_t *arguments, GError **error)
{
    const CrashListRequest request = {.all_boots = json_get_bool(arguments, "all"),
                                      .since = json_get_text(arguments, "since")};
    return answer_crashes(&request, error);
}

static SafeDoc *update_check(G_GNUC_UNUSED const json_t *arguments, GError **error)
{
    return answer_update_check(error);
}

static SafeDoc *agent_status(G_GNUC_UNUSED const json_t *arguments, GError **error)
{
    return answer_agent_status(error);
}

/* No argument names a file: the server may run outside the sandbox of the agent that calls it. */
static const McpTool tools[] = {
    {"doctor",
     "Health checks",
     "Checks this machine, and each link from a crash to its notification. A check that is not "
     "ok comes with its fix.",
     doctor,
     {{"checks", MCP_STRINGS, "The ids of the checks to run; all if left out"}}},
    {"status", "Deployments",
     "On an image-based system: the booted, staged and rollback deployments, pins and layered "
     "packages. Elsewhere it says that the system is not image-based.",
     status},
    {"manifest", "System and hardware",
     "The operating system or image, kernel, main components and hardware.", manifest},
    {"report",
     "Crash or machine report",
     "Explains a crash: its cause, the stack with files and lines, other threads and the "
     "program's last log lines. Without crash, reports on the machine: failed units, recent "
     "errors, graphics. Secrets are replaced by placeholders.",
     report,
     {{"crash", MCP_STRING, "A PID, a program's name, or \"latest\""},
      {"lines", MCP_INTEGER,
       "Log lines at most; " G_STRINGIFY(REPORT_DEFAULT_LINES) " if left out"}}},
    {"crashes",
     "Recent crashes",
     "This boot's crashes by program, with count, last time, signal and the PID to give to report.",
     crashes,
     {{"all", MCP_BOOLEAN, "Earlier boots too"},
      {"since", MCP_STRING, "Only from this time on, such as \"yesterday\" or \"2027-01-02\""}}},
    {"update_check", "Check for a newer image",
     "On an image-based system: whether a newer image is available. It installs nothing.",
     update_check, .uses_network = true},
    {"agent_status", "Coding agents",
     "The installed coding agents, the default, and whether the sandbox, the guard and the "
     "local model are on.",
     agent_status},
    {0},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Moves a standard stream out of the way of the programs that tools start, and puts @stand_in in
 * its place: one stray line would break the protocol. */
static FILE *take_stream(int fd, const char *mode, int stand_in)
{
    FILE *stream = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode);
    (void)dup2(stand_in, fd);
    return stream;
}

/* An agent may have stripped XDG_CONFIG_HOME, and the settings say what else must be redacted. */
static bool find_settings(GError **error)
{
    if (g_getenv("XDG_CONFIG_HOME"))
        return true;
    g_autofree char *found = NULL;
    if (!folders_find_config(NULL, NULL, &found, error))
        return false;
    g_autofree char *usual = folders_config_of(NULL);
    if (found && !g_str_equal(found, usual))
        g_setenv("XDG_CONFIG_HOME", found, true);
    return true;
}

static int run(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 0, 0, error) || !find_settings(error))
        return EXIT_FAILURE;

    /* With no PATH at all, GLib would look in the agent's project too. */
    g_setenv("PATH", USUAL_PATH, false);

    g_auto(Fd) nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    g_autoptr(FILE) in = take_stream(STDIN_FILENO, "r", nothing);
    g_autoptr(FILE) out = take_stream(STDOUT_FILENO, "w", STDERR_FILENO);
    if (!in || !out) {
        fail(error, PULSAR_ERROR_FAILED, "the standard input and output must be open");
        return EXIT_FAILURE;
    }
    return mcp_serve(tools, in, out, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command mcp_command = {
    .name = "mcp",
    .summary = "Serve crashes and facts about this machine to an agent",
    .details = "A read-only Model Context Protocol server on the standard input and output. An\n"
               "agent starts it; 'pulsar agent add NAME' registers it.",
    .example = "pulsar mcp < requests.jsonl",
    .run = run,
};
