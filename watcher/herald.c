#include "watcher/herald.h"

#include "watcher/click.h"
#include "watcher/screen.h"

#define BURST_NOTICES 3
#define BURST_GAP (10 * G_TIME_SPAN_SECOND)
#define FIRST_DELAY_MS 500
#define LONGEST_DELAY_MS 60000

/* Crashes with less than BURST_GAP between them. */
typedef struct {
    unsigned shown;
    int64_t latest;
    int last_id;
    GPtrArray *last_news; /* what the last notification stands for */
    unsigned delay_ms;    /* doubles, so that a long burst or a failing server is no nag */
} Burst;

struct Herald {
    Ledger *ledger;
    Screen *screen;
    GQueue waiting;
    GHashTable *waiting_keys;
    char *cursor;
    Burst burst;
    unsigned timer;
    bool save_failed;
};

void herald_save(Herald *herald)
{
    const char *server = screen_server(herald->screen);
    if (server) {
        g_autoptr(GArray) ids = screen_open_ids(herald->screen);
        ledger_set_open_notices(herald->ledger, server, ids);
    }
    if (herald->cursor && g_queue_is_empty(&herald->waiting))
        ledger_set_cursor(herald->ledger, herald->cursor);

    g_autoptr(GError) error = NULL;
    bool saved = ledger_save(herald->ledger, &error);
    if (!saved && !herald->save_failed)
        g_message("a program may be announced again after a logout: %s", error->message);
    herald->save_failed = !saved;
}

static void begin_burst(Herald *herald)
{
    g_clear_handle_id(&herald->timer, g_source_remove);
    g_ptr_array_set_size(herald->burst.last_news, 0);
    herald->burst = (Burst){.last_news = herald->burst.last_news, .delay_ms = FIRST_DELAY_MS};
}

/* Shows the first @count that wait, together with those of the last notification if @merge. */
static bool show(Herald *herald, unsigned count, bool merge)
{
    Burst *burst = &herald->burst;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)news_unref);
    for (unsigned i = 0; merge && i < burst->last_news->len; i++)
        g_ptr_array_add(all, news_ref(burst->last_news->pdata[i]));
    GList *link = herald->waiting.head;
    for (unsigned i = 0; i < count; i++, link = link->next)
        g_ptr_array_add(all, news_ref(link->data));

    g_autoptr(Notice) notice =
        all->len == 1 ? notice_of_crash(all->pdata[0]) : notice_of_several(all);
    int id = screen_show(herald->screen, notice, merge ? burst->last_id : 0);
    ledger_set_waiting(herald->ledger, !id);
    if (!id)
        return false;

    for (unsigned i = 0; i < count; i++) {
        g_autoptr(News) news = g_queue_pop_head(&herald->waiting);
        g_hash_table_remove(herald->waiting_keys, news->key);
        ledger_record(herald->ledger, news->key,
                      all->len == 1 ? VERDICT_NOTIFIED : VERDICT_SUMMARISED);
    }
    burst->shown++;
    burst->latest = g_get_monotonic_time();
    burst->last_id = id;
    g_ptr_array_unref(burst->last_news);
    burst->last_news = g_steal_pointer(&all);
    herald_save(herald);
    return true;
}

static gboolean on_timer(void *data);

static void deliver(Herald *herald, bool may_merge)
{
    Burst *burst = &herald->burst;
    bool shown = true;
    while (shown && herald->waiting.length && (may_merge || burst->shown < BURST_NOTICES)) {
        bool merge =
            burst->shown >= BURST_NOTICES && screen_is_open(herald->screen, burst->last_id);
        shown = show(herald, burst->shown + 1 < BURST_NOTICES ? 1 : herald->waiting.length, merge);
    }
    if (herald->waiting.length && screen_server(herald->screen)) {
        herald->timer = g_timeout_add(burst->delay_ms, on_timer, herald);
        burst->delay_ms = MIN(2 * burst->delay_ms, LONGEST_DELAY_MS);
    }
}

static gboolean on_timer(void *data)
{
    Herald *herald = data;
    herald->timer = 0;
    deliver(herald, true);
    herald_save(herald);
    return G_SOURCE_REMOVE;
}

void herald_announce(Herald *herald, News *news)
{
    int64_t now = g_get_monotonic_time();
    if (g_queue_is_empty(&herald->waiting) && now - herald->burst.latest > BURST_GAP)
        begin_burst(herald);
    herald->burst.latest = now;

    ledger_record(herald->ledger, news->key, VERDICT_NONE);
    g_queue_push_tail(&herald->waiting, news_ref(news));
    g_hash_table_add(herald->waiting_keys, news->key);
    if (!herald->timer)
        deliver(herald, false);
}

bool herald_knows(const Herald *herald, const Identity *identity)
{
    return g_hash_table_contains(herald->waiting_keys, identity->key) ||
           ledger_announced(herald->ledger, identity, NULL);
}

void herald_advance(Herald *herald, const char *cursor)
{
    g_free(herald->cursor);
    herald->cursor = g_strdup(cursor);
}

static void on_appeared(void *data)
{
    Herald *herald = data;
    g_autoptr(GArray) orphans = ledger_open_notices(herald->ledger, screen_server(herald->screen));
    screen_withdraw(herald->screen, orphans);
    begin_burst(herald);
    deliver(herald, false);
    herald_save(herald);
}

static void on_closed(void *herald)
{
    herald_save(herald);
}

static void on_clicked(News *news, Action action, const char *token, void *data)
{
    const Herald *herald = data;
    click_handle(herald->screen, news, action, token);
}

Herald *herald_start(Ledger *ledger)
{
    Herald *herald = g_new0(Herald, 1);
    herald->ledger = ledger;
    herald->waiting_keys = g_hash_table_new(g_str_hash, g_str_equal);
    herald->burst.last_news = g_ptr_array_new();
    herald->screen = screen_watch(&(ScreenHandlers){on_appeared, on_closed, on_clicked, herald});
    begin_burst(herald);
    ledger_set_waiting(ledger, false);
    return herald;
}

void herald_stop(Herald *herald)
{
    g_autoptr(GArray) ids = screen_open_ids(herald->screen);
    screen_withdraw(herald->screen, ids);
    herald_save(herald);
}
