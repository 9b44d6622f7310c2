#include "watcher/feed.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/inotify.h>

#include "base/error.h"
#include "report/journal/journal.h"
#include "report/journal/reader.h"

#define FIRST_LOOK_MS 2
#define LAST_LOOK_MS 128

struct Feed {
    Journal *journal;
    FeedHandlers handlers;
    bool paused;
    unsigned source; /* waits for the journal or reads it; 0 while paused */
    unsigned look_source;
    unsigned look_ms;
};

static gboolean on_journal_changed(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition,
                                   void *data)
{
    feed_resume(data);
    return G_SOURCE_REMOVE;
}

/* One crash a turn, so that a long backlog does not hold up a click. */
static gboolean read_one(void *data)
{
    Feed *feed = data;
    Crash *crash = journal_next_crash(feed->journal);
    if (crash) {
        feed->handlers.crashed(crash, feed->handlers.data);
        return G_SOURCE_CONTINUE;
    }
    feed->source =
        g_unix_fd_add(journal_descriptor(feed->journal), G_IO_IN, on_journal_changed, feed);
    feed->handlers.drained(feed->handlers.data);
    return G_SOURCE_REMOVE;
}

void feed_pause(Feed *feed)
{
    feed->paused = true;
    g_clear_handle_id(&feed->source, g_source_remove);
}

void feed_resume(Feed *feed)
{
    feed->paused = false;
    g_clear_handle_id(&feed->source, g_source_remove);
    feed->source = g_idle_add(read_one, feed);
}

static gboolean look_early(void *data)
{
    Feed *feed = data;
    if (!feed->paused)
        feed_resume(feed);
    feed->look_source =
        feed->look_ms <= LAST_LOOK_MS ? g_timeout_add(feed->look_ms, look_early, feed) : 0;
    feed->look_ms *= 2;
    return G_SOURCE_REMOVE;
}

/* journald tells its readers of an entry 250 ms after storing it. systemd-coredump closes the
 * core just after sending the entry, so a few looks from then on find it much sooner. Nothing
 * depends on them: what they miss comes with journald's own word. */
static void expect_entry(Feed *feed)
{
    g_clear_handle_id(&feed->look_source, g_source_remove);
    feed->look_ms = FIRST_LOOK_MS;
    (void)look_early(feed);
}

static gboolean on_core_closed(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    char events[4096];
    if (read(fd, events, sizeof events) > 0)
        expect_entry(data);
    return G_SOURCE_CONTINUE;
}

Feed *feed_start(const char *cursor, const FeedHandlers *handlers, GError **error)
{
    g_autoptr(Journal) journal = journal_open(NULL, error);
    if (!journal || !journal_follow(journal, cursor, error))
        return NULL;

    g_auto(Fd) cores = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    bool watched = inotify_add_watch(cores, CORE_FOLDER, IN_CLOSE_WRITE) >= 0;
    /* sd-journal met the same limit just before, but says nothing and would never wake. */
    if (!watched && errno == ENOSPC) {
        fail(error, PULSAR_ERROR_FAILED,
             "cannot watch the journal: no inotify watch is left; raise "
             "fs.inotify.max_user_watches");
        return NULL;
    }

    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){g_steal_pointer(&journal), *handlers};
    if (watched)
        g_unix_fd_add(g_steal_fd(&cores), G_IO_IN, on_core_closed, feed);
    expect_entry(feed);
    return feed;
}
