#include "base/file.h"
#include "base/text.h"
#include "cli/checkpoint.h"
#include "cli/output.h"
#include "cli/question.h"
#include "system/checkpoint/hold.h"
#include "system/checkpoint/restart.h"
#include "system/checkpoint/restore.h"

static void render_plan(GString *out, const json_t *diff)
{
    diff_render_list(out, diff, "changed", "put back");
    diff_render_list(out, diff, "vanished", "recreate");
    diff_render_list(out, diff, "appeared", "keep new");
}

static size_t count_to_restore(const GPtrArray *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->len; i++)
        count += ((const Change *)changes->pdata[i])->kind != CHANGE_APPEARED;
    return count;
}

/* One file that cannot be written is no reason to leave the others broken. Returns how many. */
static size_t restore_files(const Checkpoint *checkpoint, const GPtrArray *changes)
{
    size_t failures = 0;
    bool needs_root = false;
    for (size_t i = 0; i < changes->len; i++) {
        Change *change = changes->pdata[i];
        g_autofree char *moved_to = NULL;
        g_autoptr(GError) error = NULL;
        if (!restore_change(checkpoint, change, &moved_to, &error)) {
            output_error("%s was left as it is: %s", change->path, error->message);
            needs_root |= change->area != AREA_ETC && error->code == PULSAR_ERROR_DENIED;
            failures++;
        }
        if (moved_to)
            output_line("The folder in the place of a file is now %s", moved_to);
        if (change->lacking)
            output_line("%s is back, but only root can give it its former %s.", change->path,
                        change->lacking & DIFFERS_OWNER ? "owner" : "capabilities or label");
    }
    if (needs_root)
        output_error("the home is restored with %s's rights alone; see to the owner and mode of "
                     "those files and their folders",
                     checkpoint->user->name);
    return failures;
}

static bool has_opened_folder(const GPtrArray *changes)
{
    for (size_t i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        if (change->hides && change->restored && !change->lacking)
            return true;
    }
    return false;
}

static bool carry_out(const Checkpoint *checkpoint, const GPtrArray *changes, Since since,
                      GError **error)
{
    g_autoptr(Checkpoint) undo = NULL;
    if (!restore_save_first(checkpoint, changes, &undo, error)) {
        g_prefix_error(error, "nothing was restored: ");
        return false;
    }
    if (undo)
        output_line("What is overwritten was saved as checkpoint %s.", undo->id);

    size_t count = count_to_restore(changes);
    size_t failures = restore_files(checkpoint, changes);
    output_line("Restored %zu of %zu. Nothing was restarted.", count - failures, count);
    g_auto(GStrv) advice = restart_advice(changes);
    for (char **step = advice; *step; step++)
        output_line("This may be needed: %s", *step);

    if (since == SINCE_STAGED &&
        !hold_discard_staged(json_object_get(checkpoint->about, "deployment"), error))
        return false;
    if (since == SINCE_STAGED)
        output_line("The staged deployment was discarded.");
    return failures == 0 ||
           fail(error, PULSAR_ERROR_FAILED,
                "%zu file%s could not be restored; remove the cause and run this again", failures,
                text_plural((gint64)failures));
}

/* @again says that there is more to compare, in a folder that could not be looked into before. */
static bool restore(const Checkpoint *checkpoint, bool yes, bool *again, GError **error)
{
    *again = false;
    g_autoptr(GPtrArray) changes = diff_checkpoint(checkpoint, error);
    if (!changes)
        return false;

    const json_t *deployment = json_object_get(checkpoint->about, "deployment");
    Since since = hold_since(deployment);
    checkpoint_print(diff_describe(changes), render_plan);
    if (since == SINCE_STAGED)
        output_line("discard   the deployment staged since");
    if (since == SINCE_QUEUED)
        output_line("The next boot starts an older or a pinned deployment, with its own /etc.\n"
                    "It is kept; see 'pulsar status'.");
    if (since == SINCE_BOOTED)
        output_line("Another deployment was booted since. To return to %s,\n"
                    "run 'sudo pulsar rollback' or choose it in the boot menu.",
                    json_get_text(deployment, "name"));
    if (count_to_restore(changes) == 0 && since != SINCE_STAGED) {
        output_line("There is nothing to put back.");
        return true;
    }
    if (!yes && !question_agreed("Restore checkpoint %s?", checkpoint->id))
        return fail(error, PULSAR_ERROR_FAILED,
                    "nothing in this plan was restored; answer y, or give --yes");
    bool done = carry_out(checkpoint, changes, since, error);
    *again = has_opened_folder(changes);
    return done;
}

static int run(Call *call, GError **error)
{
    gboolean yes = false;
    const GOptionEntry options[] = {
        {"yes", 0, 0, G_OPTION_ARG_NONE, &yes, "Do not ask first", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(Fd) lock = call_parse(call, options, 1, 1, error) ? checkpoint_open_store(error) : -1;
    g_autoptr(Checkpoint) checkpoint = lock >= 0 ? store_load(call_operands(call)[0], error) : NULL;
    if (!checkpoint)
        return EXIT_FAILURE;

    for (bool again = false;; g_clear_error(error)) {
        bool done = restore(checkpoint, yes, &again, error);
        if (!again)
            return done ? EXIT_SUCCESS : EXIT_FAILURE;
        output_line("\nNow for what is in the folders that were unreadable:");
    }
}

const Command checkpoint_restore_command = {
    .name = "restore",
    .arguments = "ID",
    .summary = "Put changed and deleted files back",
    .details =
        "It shows what it will do and asks. What it overwrites is saved as a new checkpoint\n"
        "first. Files added since are listed and kept, and nothing is restarted.",
    .example = "sudo pulsar checkpoint restore 20270102-091407",
    .run = run,
    .complete = complete_checkpoint_id,
};
