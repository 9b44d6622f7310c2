#include "watcher/screen.h"

#include <libnotify/notify.h>

#include "report/announce/units.h"

#define NEWS_KEY "pulsar-news"
#define ANSWER_TIMEOUT_MS 2000

struct Screen {
    ScreenHandlers handlers;
    GDBusConnection *bus;
    char *owner; /* the server's unique name */
    char *server;
    GHashTable *open; /* ID to NotifyNotification */
};

static const char *const action_keys[ACTION_COUNT] = {
    [ACTION_OPEN] = "default",
    [ACTION_ASK] = "ask",
    [ACTION_SHOW] = "show",
    [ACTION_IGNORE] = "ignore",
};

static int id_of(NotifyNotification *notification)
{
    int id = 0;
    g_object_get(notification, "id", &id, NULL);
    return id;
}

static gboolean is_same(G_GNUC_UNUSED void *id, void *notification, void *wanted)
{
    return notification == wanted;
}

static void on_closed(NotifyNotification *notification, void *data)
{
    Screen *screen = data;
    if (g_hash_table_foreach_remove(screen->open, is_same, notification))
        screen->handlers.closed(screen->handlers.data);
}

/* Not through libnotify, which would wait for a hung server and start a missing one. */
static void send_close(const Screen *screen, int id)
{
    g_dbus_connection_call(screen->bus, screen->owner, NOTIFICATION_PATH, NOTIFICATION_SERVICE,
                           "CloseNotification", g_variant_new("(u)", (unsigned)id), NULL,
                           G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

static void on_action(NotifyNotification *notification, char *key, void *data)
{
    Screen *screen = data;
    g_autoptr(News) news = g_object_steal_data(G_OBJECT(notification), NEWS_KEY);
    /* Some servers leave it open. */
    send_close(screen, id_of(notification));

    const char *token = notify_notification_get_activation_token(notification);
    for (Action action = 0; news && action < ACTION_COUNT; action++)
        if (g_str_equal(key, action_keys[action]))
            screen->handlers.clicked(news, action, token, screen->handlers.data);
}

/* A new server counts its IDs from 1 again. Were the old notifications kept, a click on another
 * program's could pass for consent. */
static void on_vanished(G_GNUC_UNUSED GDBusConnection *bus, G_GNUC_UNUSED const char *name,
                        void *data)
{
    Screen *screen = data;
    g_hash_table_remove_all(screen->open);
    g_clear_pointer(&screen->owner, g_free);
    g_clear_pointer(&screen->server, g_free);
    notify_uninit();
}

static void on_appeared(GDBusConnection *bus, G_GNUC_UNUSED const char *name, const char *owner,
                        void *data)
{
    Screen *screen = data;
    (void)notify_init("Pulsar");
    g_set_object(&screen->bus, bus);
    screen->owner = g_strdup(owner);
    screen->server = g_strconcat(g_dbus_connection_get_guid(bus), owner, NULL);
    screen->handlers.appeared(screen->handlers.data);
}

Screen *screen_watch(const ScreenHandlers *handlers)
{
    Screen *screen = g_new0(Screen, 1);
    screen->handlers = *handlers;
    screen->open = g_hash_table_new_full(NULL, NULL, NULL, g_object_unref);
    (void)g_bus_watch_name(G_BUS_TYPE_SESSION, NOTIFICATION_SERVICE, G_BUS_NAME_WATCHER_FLAGS_NONE,
                           on_appeared, on_vanished, screen, NULL);
    return screen;
}

const char *screen_server(const Screen *screen)
{
    return screen->server;
}

/* Asked before each notification, since libnotify would wait 25 s for a hung server, and that would
 * still show what was sent after it had been counted as not shown. */
static char **ask_capabilities(const Screen *screen, GError **error)
{
    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        screen->bus, screen->owner, NOTIFICATION_PATH, NOTIFICATION_SERVICE, "GetCapabilities",
        NULL, G_VARIANT_TYPE("(as)"), G_DBUS_CALL_FLAGS_NO_AUTO_START, ANSWER_TIMEOUT_MS, NULL,
        error);
    char **capabilities = NULL;
    if (reply)
        g_variant_get(reply, "(^as)", &capabilities);
    return capabilities;
}

static char *body_for(const Notice *notice, bool has_actions, bool has_markup)
{
    GString *body = g_string_new(notice->body);
    if (!has_actions && notice->command)
        g_string_append_printf(body, ". Run: %s", notice->command);
    /* Not g_markup_escape_text(): GNOME shows its numeric entities as they are. */
    if (has_markup) {
        g_string_replace(body, "&", "&amp;", 0);
        g_string_replace(body, "<", "&lt;", 0);
        g_string_replace(body, ">", "&gt;", 0);
    }
    return g_string_free(body, false);
}

static NotifyNotification *compose(Screen *screen, const Notice *notice,
                                   const char *const *capabilities)
{
    bool has_actions = g_strv_contains(capabilities, "actions");
    g_autofree char *body =
        body_for(notice, has_actions, g_strv_contains(capabilities, "body-markup"));

    NotifyNotification *notification = notify_notification_new(notice->title, body, WATCH_NAME);
    notify_notification_set_hint(notification, "desktop-entry", g_variant_new_string(WATCH_NAME));
    /* Most servers take the buttons away with the banner. */
    notify_notification_set_timeout(notification, NOTIFY_EXPIRES_NEVER);
    for (Action action = 0; has_actions && action < ACTION_COUNT; action++)
        if (notice->labels[action])
            notify_notification_add_action(notification, action_keys[action],
                                           notice->labels[action], on_action, screen, NULL);
    if (notice->news)
        g_object_set_data_full(G_OBJECT(notification), NEWS_KEY, news_ref(notice->news),
                               (GDestroyNotify)news_unref);
    g_signal_connect(notification, "closed", G_CALLBACK(on_closed), screen);
    return notification;
}

int screen_show(Screen *screen, const Notice *notice, int replaces)
{
    if (!screen->server)
        return 0;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) capabilities = ask_capabilities(screen, &error);
    if (!capabilities) {
        g_message("the notification server does not answer: %s", error->message);
        return 0;
    }

    NotifyNotification *notification = compose(screen, notice, (const char *const *)capabilities);
    g_object_set(notification, "id", replaces, NULL);
    if (!notify_notification_show(notification, &error)) {
        g_message("cannot show a notification: %s", error ? error->message : "no reason given");
        g_object_unref(notification);
        return 0;
    }
    int id = id_of(notification);
    g_hash_table_remove(screen->open, GINT_TO_POINTER(replaces));
    g_hash_table_replace(screen->open, GINT_TO_POINTER(id), notification);
    return id;
}

bool screen_is_open(const Screen *screen, int id)
{
    return g_hash_table_contains(screen->open, GINT_TO_POINTER(id));
}

GArray *screen_open_ids(const Screen *screen)
{
    GArray *ids = g_array_new(false, false, sizeof(int));
    g_autoptr(GList) keys = g_hash_table_get_keys(screen->open);
    for (GList *key = keys; key; key = key->next)
        g_array_append_vals(ids, &(int){GPOINTER_TO_INT(key->data)}, 1);
    return ids;
}

void screen_withdraw(Screen *screen, const GArray *ids)
{
    for (unsigned i = 0; i < ids->len; i++) {
        int id = g_array_index(ids, int, i);
        g_hash_table_remove(screen->open, GINT_TO_POINTER(id));
        send_close(screen, id);
    }
    /* The process may be about to end. */
    if (ids->len)
        (void)g_dbus_connection_flush_sync(screen->bus, NULL, NULL);
}
