#include "system/guard/guard.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "system/account.h"
#include "system/bus.h"

#define RULES_MOST 65536
#define POLKIT_TIMEOUT_MS 5000 /* it may have to be started */

/* Only root may look into polkit's folder. */
#define MARK_FOLDER "/etc/pulsar"
#define MARK MARK_FOLDER "/guard-is-on"

static const BusObject authority = {
    "org.freedesktop.PolicyKit1",
    "/org/freedesktop/PolicyKit1/Authority",
    "org.freedesktop.PolicyKit1.Authority",
};

bool guard_enabled(void)
{
    return access(GUARD_RULES, F_OK) == 0 || (errno == EACCES && access(MARK, F_OK) == 0);
}

static char *read_shipped_rules(GError **error)
{
    g_autofree char *path = paths_data("49-pulsar-guard.rules");
    return file_read(path, RULES_MOST, NULL, error);
}

static bool turn_on(bool *changed, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(GUARD_RULES);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error, PULSAR_ERROR_NOT_FOUND, "there is no %s; install polkit (polkitd) first",
                    folder);
    g_autofree char *rules = read_shipped_rules(error);
    g_autofree char *present = file_read(GUARD_RULES, RULES_MOST, NULL, NULL);
    *changed = g_strcmp0(rules, present) != 0;

    /* polkitd is not root, and must be able to read the file as soon as it appears. */
    mode_t mask = umask(022);
    (void)mkdir(MARK_FOLDER, 0755);
    bool done = rules && (!*changed || file_write(GUARD_RULES, rules, 0644, error)) &&
                file_write(MARK, "Marks that " GUARD_RULES " is installed.\n", 0644, error);
    umask(mask);
    return done;
}

bool guard_set(bool on, bool *changed, GError **error)
{
    if (on)
        return turn_on(changed, error);
    *changed = unlink(GUARD_RULES) == 0;
    if (!*changed && errno != ENOENT)
        return fail_errno(error, errno, "cannot remove " GUARD_RULES);
    (void)unlink(MARK);
    (void)rmdir(MARK_FOLDER);
    return true;
}

/* The rules file is the one list of them. */
static char **guarded_actions(GError **error)
{
    g_autofree char *rules = read_shipped_rules(error);
    if (!rules)
        return NULL;
    g_auto(GStrv) pieces = g_strsplit(rules, "\"", -1);
    g_autoptr(GStrvBuilder) actions = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++)
        if (g_str_has_prefix(*piece, "org."))
            g_strv_builder_add(actions, *piece);
    return g_strv_builder_end(actions);
}

/* @answer stays NULL for an action that is not installed. */
static bool ask(sd_bus *bus, const char *action, const char **answer, GError **error)
{
    const char *name = "";
    (void)sd_bus_get_unique_name(bus, &name);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(sd_bus_message) reply =
        bus_call(bus, &authority, "CheckAuthorization", &refusal, "(sa{sv})sa{ss}us",
                 "system-bus-name", 1, "name", "s", name, action, 0, 0, "");
    if (!reply)
        return strstr(refusal->message, "is not registered") ||
               fail(error, PULSAR_ERROR_FAILED, "cannot ask polkit: %s", refusal->message);

    int allowed = 0;
    int challenged = 0;
    if (sd_bus_message_enter_container(reply, 'r', "bba{ss}") < 0 ||
        sd_bus_message_read(reply, "bb", &allowed, &challenged) < 0)
        return fail(error, PULSAR_ERROR_FAILED, "polkit's answer cannot be read");
    *answer = challenged ? "password" : "denied";
    if (allowed)
        *answer = "allowed";
    return true;
}

json_t *guard_ask_polkit(GError **error)
{
    bool enabled = guard_enabled();
    g_auto(GStrv) ids = guarded_actions(error);
    g_autoptr(Account) user = account_behind_sudo();
    g_autoptr(Guise) guise = ids ? guise_assume(user, error) : NULL;
    g_autoptr(sd_bus) bus = guise ? bus_open(BUS_SYSTEM, POLKIT_TIMEOUT_MS, error) : NULL;
    if (!bus)
        return NULL;

    g_autoptr(json_t) actions = json_array();
    bool effective = true;
    for (char **id = ids; *id; id++) {
        const char *answer = NULL;
        if (!ask(bus, *id, &answer, error))
            return NULL;
        if (answer)
            json_array_append_new(actions, json_pack("{s:s, s:s}", "id", *id, "answer", answer));
        effective &= g_strcmp0(answer, "allowed") != 0;
    }
    return json_pack("{s:b, s:b, s:b, s:O}", "enabled", enabled, "effective", effective, "root",
                     geteuid() == 0, "actions", actions);
}

void guard_render(GString *out, const json_t *status)
{
    bool enabled = json_get_bool(status, "enabled");
    const json_t *actions = json_object_get(status, "actions");
    g_string_append_printf(out, "The guard is %s. ", enabled ? "on" : "off");
    if (json_array_size(actions) == 0) {
        g_string_append(out, "This machine has no rpm-ostree, Flatpak or PackageKit to guard.\n");
        return;
    }
    g_string_append(out, "For this session polkit answers:\n\n");
    json_each (action, actions)
        g_string_append_printf(out, "  %-9s %s\n", json_get_text(action, "answer"),
                               json_get_text(action, "id"));

    if (json_get_bool(status, "root"))
        g_string_append(out, "\nRoot is never asked. Run this as the user whose agent it is.\n");
    else if (!json_get_bool(status, "effective"))
        g_string_append(out, enabled ? "\nAn earlier file in /etc/polkit-1/rules.d or "
                                       "/usr/share/polkit-1/rules.d overrides the guard,\n"
                                       "or its rule was changed or removed; "
                                       "'sudo pulsar agent guard on' puts that back.\n"
                                     : "\nTo be asked first: sudo pulsar agent guard on\n");
}

static json_t *check_guard(G_GNUC_UNUSED const Settings *settings)
{
    if (!guard_enabled())
        return check_result(CHECK_SKIP, NULL, "off");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) status = guard_ask_polkit(&error);
    if (!status)
        return check_result(CHECK_WARN, "check that polkit is running", "%s", error->message);
    if (json_get_bool(status, "root"))
        return check_result(CHECK_SKIP, NULL, "on, but root is never asked");
    if (!json_get_bool(status, "effective"))
        return check_result(CHECK_WARN, "see 'pulsar agent guard'",
                            "on, but polkit allows some changes without a password");
    return check_result(CHECK_OK, NULL, "changes to installed software ask for a password");
}

const Check guard_checks[] = {
    {"guard", check_guard},
    {0},
};
