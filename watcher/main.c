/* pulsar-watch: feed -> judge -> herald -> screen -> click. Whatever may take long runs in a
 * thread, and crashes are judged one at a time, in the journal's order. */

#include <gio/gio.h>
#include <glib-unix.h>
#include <systemd/sd-id128.h>

#include "base/c-locale.h"
#include "base/error.h"
#include "report/announce/units.h"
#include "watcher/feed.h"
#include "watcher/herald.h"
#include "watcher/judge.h"

typedef struct {
    Ledger *ledger;
    Herald *herald;
    Feed *feed;
} Watcher;

typedef struct {
    Crash *crash;
    Identity *identity;
    Verdict verdict;
} Trial;

static void trial_free(void *data)
{
    Trial *trial = data;
    crash_free(trial->crash);
    identity_free(trial->identity);
    g_free(trial);
}

static void judge_in_thread(GTask *task, G_GNUC_UNUSED void *source, void *data,
                            G_GNUC_UNUSED GCancellable *cancellable)
{
    Trial *trial = data;
    g_task_return_pointer(task, judge_crash(trial->crash, trial->identity, &trial->verdict), NULL);
}

static void on_judged(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    Watcher *watcher = data;
    const Trial *trial = g_task_get_task_data(G_TASK(result));
    g_autoptr(News) news = g_task_propagate_pointer(G_TASK(result), NULL);
    herald_advance(watcher->herald, trial->crash->cursor);
    if (news)
        herald_announce(watcher->herald, news);
    else
        ledger_record(watcher->ledger, trial->identity->key, trial->verdict);
    feed_resume(watcher->feed);
}

static void on_crashed(Crash *crash, void *data)
{
    Watcher *watcher = data;
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){crash, identity_of(crash)};
    if (herald_knows(watcher->herald, trial->identity)) {
        herald_advance(watcher->herald, crash->cursor);
        trial_free(trial);
        return;
    }

    feed_pause(watcher->feed);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_judged, watcher);
    g_task_set_task_data(task, trial, trial_free);
    g_task_run_in_thread(task, judge_in_thread);
}

static void on_drained(void *data)
{
    const Watcher *watcher = data;
    herald_save(watcher->herald);
}

static bool start(Watcher *watcher, GError **error)
{
    sd_id128_t boot;
    int result = sd_id128_get_boot(&boot);
    if (result < 0)
        return fail_errno(error, result, "cannot read the boot ID");

    char boot_id[SD_ID128_STRING_MAX];
    ledger_prune();
    watcher->ledger = ledger_load(sd_id128_to_string(boot, boot_id));
    watcher->herald = herald_start(watcher->ledger);
    g_autofree char *cursor = ledger_cursor(watcher->ledger);
    watcher->feed = feed_start(cursor, &(FeedHandlers){on_crashed, on_drained, watcher}, error);
    return watcher->feed != NULL;
}

static gboolean on_signal(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

int main(int argc, G_GNUC_UNUSED char **argv)
{
    locale_prepare();
    if (argc > 1) {
        g_printerr("pulsar-watch takes no arguments. " WATCH_PATH
                   " starts it; see 'pulsar setup'\n");
        return 2;
    }

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    g_unix_signal_add(SIGTERM, on_signal, loop);
    g_unix_signal_add(SIGINT, on_signal, loop);

    /* A core woke the path unit. Not at login: a daemon that the user's start-up files launch would
     * then be born in this unit, under its restrictions. */
    if (g_getenv("TRIGGER_UNIT"))
        judge_prepare();

    /* Never freed: a thread may still be at work when the process ends. */
    static Watcher watcher;
    g_autoptr(GError) error = NULL;
    if (!start(&watcher, &error)) {
        g_printerr("%s\n", error->message);
        return EXIT_FAILURE;
    }
    g_main_loop_run(loop);
    herald_stop(watcher.herald);
    return EXIT_SUCCESS;
}
