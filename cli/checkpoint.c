#include "cli/checkpoint.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "system/checkpoint/diff.h"
#include "system/checkpoint/hold.h"
#include "system/checkpoint/home.h"
#include "system/checkpoint/save.h"

#define NOTE_MOST 1000
#define SKIPPED_SHOWN 10

static bool check_root(GError **error)
{
    return geteuid() == 0 ||
           fail(error, PULSAR_ERROR_DENIED, "checkpoints are for root alone; run it with sudo");
}

int checkpoint_open_store(GError **error)
{
    return check_root(error) ? store_lock(error) : -1;
}

void checkpoint_print(json_t *raw, SafeRenderer renderer)
{
    g_autoptr(json_t) tree = raw;
    g_autoptr(SafeDoc) doc = escape_document(tree);
    output_doc(doc, renderer);
}

void complete_checkpoint_id(const char *option)
{
    g_auto(GStrv) ids = store_ids();
    for (char **id = ids; !option && *id; id++)
        output_line("%s", *id);
}

static json_t *describe(const char *id)
{
    static const char *const shown[] = {"time",  "note",    "user",      "files",
                                        "bytes", "partial", "deployment"};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) about = store_about(id, &error);
    json_t *item = json_pack("{s:s}", "id", id);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        json_object_set(item, shown[i], about ? json_object_get(about, shown[i]) : json_null());
    json_set_text(item, "problem", error ? error->message : NULL);
    return item;
}

static void append_contents(GString *out, const json_t *item)
{
    long long files = json_get_int(item, "files");
    g_autofree char *size = g_format_size((guint64)json_get_int(item, "bytes"));
    const char *user = json_get_text(item, "user");
    if (!json_get_bool(item, "partial"))
        g_string_append_printf(out, "/etc%s%s, ", user ? " and the settings of " : "",
                               user ? user : "");
    g_string_append_printf(out, "%lld file%s, %s", files, text_plural(files), size);
}

static void render_made(GString *out, const json_t *made)
{
    const char *id = json_get_text(made, "id");
    g_string_append_printf(out, "Checkpoint %s: ", id);
    append_contents(out, made);
    g_string_append(out, ".\n");
    if (json_get_text(made, "home_skipped"))
        g_string_append_printf(out, "Home settings were skipped: %s.\n",
                               json_get_text(made, "home_skipped"));
    const json_t *skipped = json_object_get(made, "skipped");
    json_each (sentence, skipped) {
        if (sentence_index == SKIPPED_SHOWN) {
            g_string_append_printf(out, "and %zu more.\n",
                                   json_array_size(skipped) - SKIPPED_SHOWN);
            break;
        }
        g_string_append(out, "Skipped ");
        text_append_inline(out, json_string_value(sentence), SIZE_MAX);
        g_string_append_c(out, '\n');
    }
    const char *deployment = json_get_text(json_object_get(made, "deployment"), "name");
    if (deployment)
        g_string_append_printf(out, "The deployment is pinned: %s.\n", deployment);
    g_string_append_printf(out, "To go back to it: sudo pulsar checkpoint restore %s\n", id);
}

static const char *why_no_home(const Account *user, bool refused, bool fits)
{
    if (refused)
        return "--no-home was given";
    if (!user)
        return "they are those of the user who runs sudo, and this is root's own session";
    return fits ? NULL : "they take more than " G_STRINGIFY(HOME_MOST_MB) " MB";
}

/* Taken for a note, it would save the broken state, and `diff` would then find no change. */
static bool check_not_a_command(char **words, GError **error)
{
    size_t count = g_strv_length(words);
    bool takes_id = count == 2 && g_regex_match_simple("^[0-9]{8}-[0-9]{6}", words[1], 0, 0);
    const char *meant =
        count == 1 || takes_id ? command_meant(&checkpoint_command, words[0]) : NULL;
    if (meant)
        return fail(error, PULSAR_ERROR_USAGE,
                    "did you mean 'pulsar checkpoint %s'? If '%s' is a note, add a word", meant,
                    words[0]);
    return !takes_id || fail(error, PULSAR_ERROR_USAGE,
                             "unknown command '%s'; see 'pulsar checkpoint --help'", words[0]);
}

static int run_save(Call *call, GError **error)
{
    gboolean no_home = false;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"no-home", 0, 0, G_OPTION_ARG_NONE, &no_home, "Save only /etc", NULL},
        JSON_OPTION(&json),
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, CALL_ANY_NUMBER, error) ||
        !check_not_a_command(call_operands(call), error))
        return EXIT_FAILURE;
    g_autofree char *note = g_strjoinv(" ", call_operands(call));
    if (strlen(note) > NOTE_MOST) {
        fail(error, PULSAR_ERROR_USAGE, "a note may have at most %d bytes", NOTE_MOST);
        return EXIT_FAILURE;
    }
    g_auto(Fd) lock = checkpoint_open_store(error);
    if (lock < 0)
        return EXIT_FAILURE;

    g_autoptr(Account) user = account_behind_sudo();
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) linked = user && !no_home ? home_survey(user, skipped) : NULL;
    const char *home_skipped = why_no_home(user, no_home, linked);
    g_autoptr(json_t) deployment = hold_describe();
    const SaveRequest request = {*note ? note : NULL, linked ? user : NULL, linked, deployment};
    g_autofree char *id = save_checkpoint(&request, skipped, error);
    if (!id)
        return EXIT_FAILURE;
    /* Pinned last, so that a kill cannot leave a pin that no checkpoint answers for. */
    if (!hold_pin(deployment, error)) {
        g_prefix_error(error, "no checkpoint was made, since the deployment cannot be pinned: ");
        (void)store_remove(id, NULL);
        return EXIT_FAILURE;
    }

    g_ptr_array_add(skipped, NULL);
    json_t *made = describe(id);
    json_set_text(made, "home_skipped", home_skipped);
    json_object_set_new(made, "skipped", json_from_strv((const char *const *)skipped->pdata));
    checkpoint_print(made, json ? NULL : render_made);
    return EXIT_SUCCESS;
}

static void render_list(GString *out, const json_t *list)
{
    const json_t *items = json_object_get(list, "checkpoints");
    if (json_array_size(items) == 0)
        g_string_append(out, "There are no checkpoints. Make one: sudo pulsar checkpoint\n");
    json_each (item, items) {
        g_string_append_printf(out, "%-20s ", json_get_text(item, "id"));
        if (json_get_text(item, "problem"))
            g_string_append(out, json_get_text(item, "problem"));
        else
            append_contents(out, item);
        g_string_append(out, json_get_text(item, "note") ? ": " : "");
        text_append_inline(out, json_get_text(item, "note"), NOTE_MOST);
        g_string_append_c(out, '\n');
    }
}

static int run_list(Call *call, GError **error)
{
    gboolean json = false;
    if (!call_parse_json(call, &json, 0, error) || !check_root(error))
        return EXIT_FAILURE;
    g_auto(GStrv) ids = store_ids();
    json_t *items = json_array();
    for (char **id = ids; *id; id++)
        json_array_append_new(items, describe(*id));
    checkpoint_print(json_pack("{s:o}", "checkpoints", items), json ? NULL : render_list);
    return EXIT_SUCCESS;
}

static char *latest_whole(GError **error)
{
    g_auto(GStrv) ids = store_ids();
    for (size_t i = g_strv_length(ids); i-- > 0;) {
        g_autoptr(json_t) about = store_about(ids[i], NULL);
        if (!json_get_bool(about, "partial"))
            return g_strdup(ids[i]);
    }
    fail(error, PULSAR_ERROR_NOT_FOUND, "there is no checkpoint; make one: sudo pulsar checkpoint");
    return NULL;
}

static void render_diff(GString *out, const json_t *diff)
{
    const char *lists[] = {"changed", "vanished", "appeared"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        diff_render_list(out, diff, lists[i], lists[i]);
    if (out->len == 0)
        g_string_append_printf(out, "No file has changed since checkpoint %s.\n",
                               json_get_text(diff, "id"));
    if (json_get_text(diff, "deployment"))
        g_string_append_printf(out, "Another deployment was %s since.\n",
                               json_get_text(diff, "deployment"));
}

static int run_diff(Call *call, GError **error)
{
    static const char *const events[] = {
        [SINCE_STAGED] = "staged",
        [SINCE_QUEUED] = "queued",
        [SINCE_BOOTED] = "booted",
    };
    gboolean json = false;
    if (!call_parse_json(call, &json, 1, error) || !check_root(error))
        return EXIT_FAILURE;
    const char *typed = call_operands(call)[0];
    g_autofree char *id = typed ? g_strdup(typed) : latest_whole(error);
    g_autoptr(Checkpoint) checkpoint = id ? store_load(id, error) : NULL;
    g_autoptr(GPtrArray) changes = checkpoint ? diff_checkpoint(checkpoint, error) : NULL;
    if (!changes)
        return EXIT_FAILURE;

    json_t *diff = diff_describe(changes);
    json_set_text(diff, "id", id);
    json_set_text(diff, "deployment",
                  events[hold_since(json_object_get(checkpoint->about, "deployment"))]);
    checkpoint_print(diff, json ? NULL : render_diff);
    return EXIT_SUCCESS;
}

static int run_drop(Call *call, GError **error)
{
    g_auto(Fd) lock = call_parse(call, NULL, 1, 1, error) ? checkpoint_open_store(error) : -1;
    if (lock < 0)
        return EXIT_FAILURE;
    const char *id = call_operands(call)[0];
    g_autoptr(json_t) about = store_about(id, NULL);
    bool unpinned = false;
    if (!hold_release(id, json_object_get(about, "deployment"), &unpinned, error) ||
        !store_remove(id, error))
        return EXIT_FAILURE;
    output_line("Dropped checkpoint %s%s.", id, unpinned ? ", and unpinned its deployment" : "");
    return EXIT_SUCCESS;
}

static const Command list_command = {
    .name = "list",
    .summary = "List the checkpoints, oldest first",
    .example = "sudo pulsar checkpoint list",
    .run = run_list,
};

static const Command diff_command = {
    .name = "diff",
    .arguments = "[ID]",
    .summary = "Show what changed, vanished and appeared since a checkpoint",
    .details = "Without an ID it is the latest that you made.",
    .example = "sudo pulsar checkpoint diff",
    .run = run_diff,
    .complete = complete_checkpoint_id,
};

static const Command drop_command = {
    .name = "drop",
    .arguments = "ID",
    .summary = "Delete a checkpoint, and undo the pin that it set",
    .example = "sudo pulsar checkpoint drop 20270102-091407",
    .run = run_drop,
    .complete = complete_checkpoint_id,
};

const Command checkpoint_command = {
    .name = "checkpoint",
    .arguments = "[NOTE | COMMAND]",
    .summary = "Save /etc and your settings, so that they can be put back",
    .details = "Your settings are the top-level dotfiles, ~/.config without caches, ~/.local/bin\n"
               "and ~/.ssh. On an ostree system the running deployment is pinned too.",
    .example = "sudo pulsar checkpoint 'before the agent fixes audio'",
    .run = run_save,
    .subcommands =
        (const Command *const[]){
            &list_command,
            &diff_command,
            &checkpoint_restore_command,
            &drop_command,
            NULL,
        },
};
