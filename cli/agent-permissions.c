#include "agent/gate/approval.h"
#include "agent/gate/permits.h"
#include "agent/gate/store.h"
#include "agent/sandbox/sandbox.h"
#include "cli/agent.h"
#include "cli/output.h"
#include "cli/question.h"

static bool check_outside(GError **error)
{
    return !g_getenv(SANDBOX_VARIABLE) ||
           fail(error, PULSAR_ERROR_DENIED, "only the user can do this, outside the sandbox");
}

/* Not redacted: the user must see just what would run. */
static int print_json(const char *key, json_t *list)
{
    g_autoptr(json_t) tree = json_pack("{so}", key, list);
    g_autoptr(SafeDoc) doc = escape_document(tree);
    output_doc(doc, NULL);
    return EXIT_SUCCESS;
}

static bool is_word(const char *typed, const char *word)
{
    return *typed && g_ascii_strncasecmp(typed, word, strlen(typed)) == 0;
}

static Verdict ask(const json_t *shown)
{
    const char *rule = json_get_text(shown, "rule");
    output_line("A sandboxed agent asks to run a command.\n\n"
                "  Its reason  %s\n  Folder      %s\n  Command     %s\n\n" APPROVAL_WARNING,
                json_get_text(shown, "reason"), json_get_text(shown, "folder"),
                json_get_text(shown, "command"));
    g_autofree char *typed =
        question_ask(rule ? "Run it? [y]es, once / [a]lways / [N]o" : "Run it? [y/N]");
    if (rule && is_word(typed, "always")) {
        g_autofree char *warning = permit_warning(rule);
        if (question_agreed("%s Always allow it?", warning))
            return VERDICT_ALWAYS;
        return question_agreed("Run it this once?") ? VERDICT_ONCE : VERDICT_REFUSE;
    }
    return is_word(typed, "yes") ? VERDICT_ONCE : VERDICT_REFUSE;
}

static int run_answer(Call *call, GError **error)
{
    static const char *const outcomes[] = {
        [VERDICT_REFUSE] = "Refused.",
        [VERDICT_ONCE] = "Allowed once.",
        [VERDICT_ALWAYS] = "Allowed from now on. See 'pulsar agent permissions list'.",
    };
    gboolean json = false;
    if (!call_parse_json(call, &json, 0, error) || !check_outside(error))
        return EXIT_FAILURE;
    g_autoptr(json_t) waiting = approvals_waiting();
    if (json)
        return print_json("waiting", json_incref(waiting));

    if (json_array_size(waiting) == 0)
        output_line("No command is waiting for an answer.");
    json_each (shown, waiting) {
        Verdict verdict = ask(shown);
        output_line("%s", approval_answer(shown, verdict)
                              ? outcomes[verdict]
                              : "It was answered elsewhere, or has stopped waiting.");
    }
    return EXIT_SUCCESS;
}

static char *find_store(GError **error)
{
    g_autoptr(Project) project = check_outside(error) ? project_find(NULL, error) : NULL;
    return project ? gate_store_folder(project) : NULL;
}

static int run_list(Call *call, GError **error)
{
    gboolean json = false;
    g_autofree char *store = call_parse_json(call, &json, 0, error) ? find_store(error) : NULL;
    g_auto(GStrv) rules = store ? permits_list(store, error) : NULL;
    if (!rules)
        return EXIT_FAILURE;
    if (json)
        return print_json("rules", json_from_strv((const char *const *)rules));

    if (!rules[0])
        output_line("Nothing is always allowed in this project.");
    for (char **rule = rules; *rule; rule++)
        output_line("%s", *rule);
    return EXIT_SUCCESS;
}

static int run_remove(Call *call, GError **error)
{
    g_autofree char *store =
        call_parse(call, NULL, 1, CALL_ANY_NUMBER, error) ? find_store(error) : NULL;
    g_auto(GStrv) rules = store ? permits_list(store, error) : NULL;
    if (!rules)
        return EXIT_FAILURE;

    g_autofree char *rule = g_strstrip(g_strjoinv(" ", call_operands(call)));
    if (!g_strv_contains((const char *const *)rules, rule)) {
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "this project has no rule '%s'; see 'pulsar agent permissions list'", rule);
        return EXIT_FAILURE;
    }
    bool agreed = question_agreed("Stop always allowing '%s' in this project?", rule);
    if (agreed && !permits_set(store, rule, false, error))
        return EXIT_FAILURE;
    output_line("%s", agreed ? "Removed." : "Kept.");
    return EXIT_SUCCESS;
}

static const Command list_command = {
    .name = "list",
    .summary = "List what is always allowed in this project",
    .example = "pulsar agent permissions list",
    .run = run_list,
};

static const Command remove_command = {
    .name = "remove",
    .arguments = "RULE",
    .summary = "Stop always allowing something in this project",
    .example = "pulsar agent permissions remove git fetch",
    .run = run_remove,
};

const Command agent_permissions_command = {
    .name = "permissions",
    .arguments = "[COMMAND]",
    .summary = "Answer agents that ask to run a command outside the sandbox",
    .details = "With no command, asks about each waiting request, from any project.\n"
               "--json only lists them.",
    .example = "pulsar agent permissions",
    .run = run_answer,
    .subcommands = (const Command *const[]){&list_command, &remove_command, NULL},
};
