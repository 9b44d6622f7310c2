#include "cli/gh.h"

#include <errno.h>
#include <stdio.h>

#include "agent/gate/channel.h"
#include "agent/gate/gate.h"
#include "agent/gate/request.h"
#include "base/run.h"
#include "cli/output.h"

#define GIT_TIMEOUT_MS 30000
#define EXAMPLE "gh pr create --title 'Fix the crash in evict' --body-file notes.md"

/* Any text within the limit fits, at four bytes a character. */
#define BODY_BYTES ((size_t)REQUEST_BODY_LIMIT * 4)

/* Not file_read(): a pipe is as good as a file here. */
static char *read_body(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    g_autofree char *body = g_malloc0(BODY_BYTES + 2);
    size_t size = file ? fread(body, 1, BODY_BYTES + 1, file) : 0;
    bool read = (file && !ferror(file)) || fail_errno(error, errno, "cannot read %s", path);
    if (file && file != stdin)
        (void)fclose(file);

    if (read && size > BODY_BYTES)
        read = fail(error, PULSAR_ERROR_INVALID,
                    "the body is longer than the limit of %d characters", REQUEST_BODY_LIMIT);
    if (read && strlen(body) != size)
        read = fail(error, PULSAR_ERROR_INVALID, "%s has NUL bytes (UTF-16?); use UTF-8", path);
    return read ? g_steal_pointer(&body) : NULL;
}

static char *current_branch(GError **error)
{
    const char *argv[] = {"git", "branch", "--show-current", NULL};
    g_autofree char *branch = run_capture(argv, GIT_TIMEOUT_MS, NULL, error);
    if (branch && !*g_strchomp(branch)) {
        fail(error, PULSAR_ERROR_USAGE, "no branch is checked out; give --head");
        return NULL;
    }
    return g_steal_pointer(&branch);
}

static void set_if_given(json_t *request, const char *key, const char *text)
{
    if (text)
        json_set_text(request, key, text);
}

static int run_create(Call *call, GError **error)
{
    g_autofree char *title = NULL;
    g_autofree char *body = NULL;
    g_autofree char *file = NULL;
    g_autofree char *base = NULL;
    g_autofree char *head = NULL;
    gboolean draft = false;
    gboolean fill = false;
    const GOptionEntry options[] = {
        {"title", 't', 0, G_OPTION_ARG_FILENAME, &title, "Its title", "TEXT"},
        {"body", 'b', 0, G_OPTION_ARG_FILENAME, &body, "Its description", "TEXT"},
        {"body-file", 'F', 0, G_OPTION_ARG_FILENAME, &file, "Read that from a file, or -", "FILE"},
        {"base", 'B', 0, G_OPTION_ARG_FILENAME, &base, "Where to merge (the default)", "BRANCH"},
        {"head", 'H', 0, G_OPTION_ARG_FILENAME, &head, "What to merge (the current)", "BRANCH"},
        {"draft", 'd', 0, G_OPTION_ARG_NONE, &draft, "Mark it as a draft", NULL},
        {"fill", 'f', 0, G_OPTION_ARG_NONE, &fill, "Take title and body from the commits", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error) ||
        (body && file && !fail(error, PULSAR_ERROR_USAGE, "give --body or --body-file, not both")))
        return EXIT_FAILURE;
    if (file)
        body = read_body(file, error);
    if (file && !body)
        return EXIT_FAILURE;
    if (!head)
        head = current_branch(error);
    g_auto(Fd) gate = head ? channel_connect(error) : -1;
    if (gate < 0)
        return EXIT_FAILURE;

    json_t *request = json_pack("{sssbsb}", "do", "pull-request", "draft", draft, "fill", fill);
    set_if_given(request, "title", title && *g_strstrip(title) ? title : NULL);
    set_if_given(request, "body", body);
    set_if_given(request, "base", base);
    /* gh takes OWNER:BRANCH too; the gate knows where the branch went. */
    set_if_given(request, "head", strchr(head, ':') ? strchr(head, ':') + 1 : head);
    g_autoptr(json_t) answer = channel_call(gate, request, error);
    if (!answer)
        return EXIT_FAILURE;
    output_line("%s", json_get_text(answer, "url"));
    return EXIT_SUCCESS;
}

static int run_other(Call *call, GError **error)
{
    (void)call_parse(call, NULL, 0, CALL_ANY_NUMBER, NULL); /* for --help */
    fail(error, PULSAR_ERROR_USAGE,
         "in the sandbox gh has only 'gh pr create'; ask the user for anything else with "
         "'pulsar agent escape --reason TEXT -- gh ...'");
    return EXIT_FAILURE;
}

static const Command create_command = {
    .name = "create",
    .summary = "Open a pull request for a branch that was pushed from the sandbox",
    .example = EXAMPLE,
    .run = run_create,
};

static const Command pr_command = {
    .name = "pr",
    .arguments = "create",
    .summary = "Open a pull request",
    .example = EXAMPLE,
    .run = run_other,
    .subcommands = (const Command *const[]){&create_command, NULL},
};

const Command gh_command = {
    .name = GATE_GH,
    .arguments = "pr create",
    .summary = "Open pull requests through Pulsar's gate; this is not GitHub's gh",
    .example = EXAMPLE,
    .run = run_other,
    .subcommands = (const Command *const[]){&pr_command, NULL},
};
