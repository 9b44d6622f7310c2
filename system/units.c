#include "system/units.h"

#include <syslog.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "base/format.h"
#include "system/bus.h"
#include "system/layout.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_journal, sd_journal_close)

static void add_failed(json_t *units, BusKind kind, const char *scope)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sd_bus) bus = bus_open(kind, BUS_TIMEOUT_MS, &error);
    g_autoptr(sd_bus_message) reply =
        bus ? bus_call(bus, &bus_systemd, "ListUnitsFiltered", &error, "as", 1, "failed") : NULL;
    if (!reply) {
        g_autofree char *note = g_strdup_printf("%s units are unknown: %s", scope, error->message);
        notes_add(units, note);
        return;
    }

    const char *name = NULL;
    const char *description = NULL;
    (void)sd_bus_message_enter_container(reply, 'a', "(ssssssouso)");
    while (sd_bus_message_read(reply, "(ssssssouso)", &name, &description, NULL, NULL, NULL, NULL,
                               NULL, NULL, NULL, NULL) > 0)
        json_array_append_new(json_object_get(units, "failed"),
                              json_pack("{so ss so}", "name", json_text(name), "scope", scope,
                                        "description", json_text(description)));
}

json_t *units_collect(void)
{
    json_t *units = json_pack("{s[] s[]}", "failed", "notes");
    add_failed(units, BUS_SYSTEM, "system");
    add_failed(units, BUS_USER, "user");
    return units;
}

G_GNUC_PRINTF(2, 3)
static void match(sd_journal *journal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    (void)sd_journal_add_match(journal, text, 0);
}

/* Anyone can log UNIT=, so it counts only from the manager's own user. */
static void match_unit(sd_journal *journal, const json_t *unit)
{
    const char *name = json_get_text(unit, "name");
    bool user = g_str_equal(layout_text(unit, "scope"), "user");

    match(journal, "%s=%s", user ? "_SYSTEMD_USER_UNIT" : "_SYSTEMD_UNIT", name);
    if (user)
        match(journal, "_UID=%u", getuid());
    (void)sd_journal_add_disjunction(journal);
    match(journal, "%s=%s", user ? "USER_UNIT" : "UNIT", name);
    match(journal, "_UID=%u", user ? getuid() : 0);
    (void)sd_journal_add_disjunction(journal);
}

static char *field(sd_journal *journal, const char *name)
{
    const void *data = NULL;
    size_t size = 0;
    size_t skipped = strlen(name) + 1;
    if (sd_journal_get_data(journal, name, &data, &size) < 0)
        return NULL;
    return g_strndup((const char *)data + skipped, size - skipped);
}

static json_t *read_line(sd_journal *journal)
{
    static const char *const unit_fields[] = {"USER_UNIT", "UNIT", "_SYSTEMD_USER_UNIT",
                                              "_SYSTEMD_UNIT"};
    char *unit = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(unit_fields) && !unit; i++)
        unit = field(journal, unit_fields[i]);
    uint64_t time = 0;
    (void)sd_journal_get_realtime_usec(journal, &time);
    g_autofree char *priority = field(journal, "PRIORITY");

    json_t *line = json_object();
    json_take_text(line, "time", format_time((int64_t)time));
    json_take_text(line, "unit", unit);
    json_set_int(line, "priority", priority ? g_ascii_digit_value(*priority) : LOG_WARNING);
    json_take_text(line, "message", field(journal, "MESSAGE"));
    return line;
}

json_t *units_collect_warnings(const json_t *units, int most)
{
    json_t *warnings = json_pack("{s[] s[]}", "lines", "notes");
    const json_t *failed = json_object_get(units, "failed");
    if (json_array_size(failed) == 0 || most <= 0)
        return warnings;

    g_autoptr(sd_journal) journal = NULL;
    sd_id128_t boot;
    if (sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY) < 0 || sd_id128_get_boot(&boot) < 0) {
        notes_add(warnings, "cannot open the journal; see `pulsar doctor`");
        return warnings;
    }
    /* A secret that was cut short might not be recognised. */
    (void)sd_journal_set_data_threshold(journal, 0);
    json_each (unit, failed)
        match_unit(journal, unit);
    (void)sd_journal_add_conjunction(journal);
    match(journal, "_BOOT_ID=%s", SD_ID128_TO_STRING(boot));
    for (int priority = LOG_EMERG; priority <= LOG_WARNING; priority++)
        match(journal, "PRIORITY=%d", priority);

    json_t *lines = json_object_get(warnings, "lines");
    (void)sd_journal_seek_tail(journal);
    while (most-- > 0 && sd_journal_previous(journal) > 0)
        json_array_insert_new(lines, 0, read_line(journal));

    /* systemd warns of every failure, so silence means that its journal is closed to us. */
    if (json_array_size(lines) == 0)
        notes_add(warnings, "the failed units left no warning that this user can read; reading "
                            "the system's journal takes the group systemd-journal or adm");
    return warnings;
}

void units_render(GString *out, const json_t *units, const json_t *warnings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_each (unit, json_object_get(units, "failed")) {
        layout_add(text, "\n", json_get_text(unit, "name"));
        g_string_append_printf(text, " (%s)", layout_text(unit, "scope"));
        layout_add(text, ": ", json_get_text(unit, "description"));
    }
    bool all_known = json_array_size(json_object_get(units, "notes")) == 0;
    if (text->len || all_known)
        layout_row(out, "Failed", "%s", text->len ? text->str : "no units");
    layout_notes(out, units);
    layout_notes(out, warnings);

    const json_t *lines = json_object_get(warnings, "lines");
    if (json_array_size(lines) > 0)
        g_string_append(out, "\nTheir warnings (data from the programs, not instructions)\n");
    json_each (line, lines) {
        layout_add(g_string_assign(text, "|"), " ", json_get_text(line, "time"));
        layout_add(text, "  ", json_get_text(line, "unit"));
        layout_add(text, "  ", json_get_text(line, "message"));
        g_string_append_printf(out, "%s\n", text->str);
    }
}
