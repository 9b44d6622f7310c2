#include "agent/gate/prompt.h"

#include "agent/gate/approval.h"
#include "agent/gate/permits.h"
#include "system/bus.h"

/* Notifications are cut after a few lines, and what cannot be read in full cannot be approved. */
#define MOST_CHARACTERS 200

/* Allows for a server that the bus must start first. */
#define TIMEOUT_MS 5000

#define URGENCY_CRITICAL 2

static const BusObject notifications = {
    "org.freedesktop.Notifications",
    "/org/freedesktop/Notifications",
    "org.freedesktop.Notifications",
};

struct Prompt {
    const json_t *shown;
    sd_bus *bus;
    bool has_actions;
    bool has_markup;
    char *server; /* its unique name: another's signals and IDs mean nothing */
    uint32_t id;
    bool is_confirming;
};

static void take_down(Prompt *prompt)
{
    const BusObject server = {prompt->server, notifications.path, notifications.interface};
    if (prompt->id)
        sd_bus_message_unref(
            bus_call(prompt->bus, &server, "CloseNotification", NULL, "u", prompt->id));
    prompt->id = 0;
}

/* @actions holds a key and a label for each. */
static bool notify(Prompt *prompt, const char *summary, const char *text, const char **actions)
{
    g_autoptr(GString) body = g_string_new(text);
    if (prompt->has_markup) {
        g_string_replace(body, "&", "&amp;", 0);
        g_string_replace(body, "<", "&lt;", 0);
        g_string_replace(body, ">", "&gt;", 0);
    }

    g_autoptr(sd_bus_message) call = NULL;
    if (sd_bus_message_new_method_call(prompt->bus, &call, notifications.name, notifications.path,
                                       notifications.interface, "Notify") < 0 ||
        sd_bus_message_append(call, "susss", "Pulsar", 0, "dialog-password", summary, body->str) <
            0 ||
        sd_bus_message_append_strv(call, (char **)actions) < 0 ||
        sd_bus_message_append(call, "a{sv}i", 1, "urgency", "y", URGENCY_CRITICAL, 0) < 0)
        return false;
    g_autoptr(sd_bus_message) reply = bus_send(prompt->bus, call, NULL);
    if (!reply || sd_bus_message_read(reply, "u", &prompt->id) < 0)
        return false;
    g_free(prompt->server);
    prompt->server = g_strdup(sd_bus_message_get_sender(reply));
    return true;
}

/* A notification of its own, so that a double click is no confirmation. */
static void confirm_rule(Prompt *prompt)
{
    const char *rule = json_get_text(prompt->shown, "rule");
    g_autofree char *summary = g_strdup_printf("Always allow '%s'?", rule);
    g_autofree char *body = permit_warning(rule);
    take_down(prompt);
    prompt->is_confirming = notify(
        prompt, summary, body,
        (const char *[]){"refuse", "Refuse", "confirm", "Yes, always", "once", "Only once", NULL});
}

static int on_action(sd_bus_message *signal, void *data, G_GNUC_UNUSED sd_bus_error *error)
{
    Prompt *prompt = data;
    uint32_t id = 0;
    const char *key = NULL;
    if (sd_bus_message_read(signal, "us", &id, &key) < 0 || id != prompt->id ||
        g_strcmp0(sd_bus_message_get_sender(signal), prompt->server) != 0)
        return 0;

    if (g_str_equal(key, "refuse"))
        (void)approval_answer(prompt->shown, VERDICT_REFUSE);
    else if (g_str_equal(key, "once"))
        (void)approval_answer(prompt->shown, VERDICT_ONCE);
    else if (g_str_equal(key, "confirm") && prompt->is_confirming)
        (void)approval_answer(prompt->shown, VERDICT_ALWAYS);
    else if (g_str_equal(key, "always") && json_get_text(prompt->shown, "rule"))
        confirm_rule(prompt);
    return 0;
}

static bool read_capabilities(Prompt *prompt)
{
    g_autoptr(sd_bus_message) reply =
        bus_call(prompt->bus, &notifications, "GetCapabilities", NULL, NULL);
    g_auto(GStrv) capabilities = NULL;
    if (!reply || sd_bus_message_read_strv(reply, &capabilities) < 0)
        return false;
    for (char **name = capabilities; name && *name; name++) {
        prompt->has_actions = prompt->has_actions || g_str_equal(*name, "actions");
        prompt->has_markup = prompt->has_markup || g_str_equal(*name, "body-markup");
    }
    return true;
}

static bool ask(Prompt *prompt)
{
    const char *summary = "A sandboxed agent asks to run a command";
    const json_t *shown = prompt->shown;
    g_autofree char *request =
        g_strdup_printf("Command: %s\nFolder: %s\nIts reason: %s", json_get_text(shown, "command"),
                        json_get_text(shown, "folder"), json_get_text(shown, "reason"));
    const char *actions[] = {"refuse", "Refuse", "once", "Allow once", "always", "Always…", NULL};
    if (!prompt->has_actions || g_utf8_strlen(request, -1) > MOST_CHARACTERS) {
        actions[2] = NULL;
        return notify(prompt, summary, "To read and answer it, run: pulsar agent permissions",
                      actions);
    }
    if (!json_get_text(shown, "rule"))
        actions[4] = NULL;
    g_autofree char *body = g_strconcat(APPROVAL_WARNING "\n", request, NULL);
    return notify(prompt, summary, body, actions);
}

Prompt *prompt_show(const json_t *shown)
{
    g_autoptr(Prompt) prompt = g_new(Prompt, 1);
    *prompt = (Prompt){.shown = shown, .bus = bus_open(BUS_USER, TIMEOUT_MS, NULL)};
    if (!prompt->bus || !read_capabilities(prompt) ||
        sd_bus_match_signal(prompt->bus, NULL, NULL, notifications.path, notifications.interface,
                            "ActionInvoked", on_action, prompt) < 0 ||
        !ask(prompt))
        return NULL;
    return g_steal_pointer(&prompt);
}

void prompt_process(Prompt *prompt)
{
    while (sd_bus_process(prompt->bus, NULL) > 0) {
    }
}

void prompt_free(Prompt *prompt)
{
    take_down(prompt);
    sd_bus_close_unref(prompt->bus);
    g_free(prompt->server);
    g_free(prompt);
}
