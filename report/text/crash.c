/* The text of a report: the answer first, and nothing twice. */

#include <string.h>

#include "base/text.h"
#include "report/cause/cause.h"
#include "report/report.h"
#include "report/text/sections.h"
#include "system/machine.h"

#define TEXT_BYTES 15000
#define LOG_LEAST_BYTES 1000
#define COMMAND_MOST 800
#define SENTENCE_MOST 300
#define LIST_MOST 8
#define REGISTERS_IN_ROW 3

static void append_member(GString *out, const char *before, const json_t *object, const char *key,
                          const char *after)
{
    const char *text = json_get_text(object, key);
    if (!text)
        return;
    g_string_append(out, before);
    text_append_inline(out, text, SENTENCE_MOST);
    g_string_append(out, after);
}

/* Starts a row. Only the first of a list, at @index 0, shows the label. */
static void begin_field(GString *out, const char *label, size_t index)
{
    g_string_append_printf(out, "%-*s", LABEL_WIDTH, index ? "" : label);
}

static void append_field(GString *out, const char *label, const char *text, size_t most)
{
    if (!text)
        return;
    begin_field(out, label, 0);
    text_append_inline(out, text, most);
    g_string_append_c(out, '\n');
}

static void append_time(GString *out, const char *before, const char *iso)
{
    if (iso && strlen(iso) == strlen("2027-01-02T09:14:07Z"))
        g_string_append_printf(out, "%s%.10s %.8s UTC", before, iso, iso + 11);
}

/* A library without lines is often only the victim of the nearest caller that has them. */
static void append_caller(GString *out, const json_t *crash)
{
    const json_t *culprit = NULL;
    json_each (frame, json_object_get(crash, "stack")) {
        culprit = json_get_bool(frame, "culprit") ? frame : culprit;
        if (!culprit || !json_get_text(frame, "file") || json_get_text(frame, "folded"))
            continue;
        if (frame != culprit) {
            g_string_append(out, ", reached from ");
            render_place(out, frame);
        }
        return;
    }
}

static void render_headline(GString *out, const json_t *crash)
{
    const json_t *cause = json_object_get(crash, "cause");
    const char *kind = json_get_text(cause, "kind");
    bool killed = g_strcmp0(kind, "sent-signal") == 0 || g_strcmp0(kind, "watchdog") == 0;

    text_append_inline(out, json_get_text(crash, "program"), NAME_MOST);
    append_member(out, " (", crash, "role", ")");
    append_member(out, killed ? " was killed: " : " crashed: ", cause, "summary", "");

    const json_t *culprit = json_object_get(crash, "culprit");
    if (json_is_object(culprit)) {
        const char *summary = json_get_text(cause, "summary");
        bool has_clause = strchr(summary, ',') || strstr(summary, ": ");
        g_string_append(out, killed ? ", while in " : has_clause ? ", in " : " in ");
        render_place(out, culprit);
        append_caller(out, crash);
    }
    g_string_append_c(out, '\n');
}

static void render_signal(GString *out, const json_t *crash)
{
    const json_t *fault = json_object_get(crash, "fault");
    append_member(out, "", crash, "signal", "");
    if (!json_equal(json_object_get(fault, "signal"), json_object_get(crash, "signal")))
        append_member(out, " after ", fault, "signal", "");
    if (json_get_text(fault, "code")) {
        append_member(out, " (", fault, "code", "");
        if (!g_str_equal(json_get_text(fault, "code"), "SI_KERNEL"))
            append_member(out, " at ", fault, "address", "");
        g_string_append_c(out, ')');
    }

    const json_t *thread = json_object_get(crash, "thread");
    long long pid = json_get_int(crash, "pid");
    long long tid = json_get_int(thread, "tid");
    if (tid && tid != pid && json_get_text(thread, "name"))
        append_member(out, ", thread \"", thread, "name", "\"");
    else if (tid && tid != pid)
        g_string_append_printf(out, ", thread %lld", tid);
    g_string_append_printf(out, ", pid %lld", pid);
    append_member(out, " on ", crash, "host", "");
    append_time(out, ", ", json_get_text(crash, "time"));
    g_string_append_c(out, '\n');
}

static const char *ordinal_suffix(long long number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return number % 10 < 4 && number % 100 / 10 != 1 ? suffixes[number % 10] : "th";
}

static void render_history(GString *out, const json_t *crash)
{
    const json_t *history = json_object_get(crash, "history");
    long long count = json_get_int(history, "count");
    long long this_boot = json_get_int(history, "count_this_boot");
    if (count < 1) {
        append_member(out, "Signature ", crash, "signature", "\n");
        return;
    }

    bool by_program = g_strcmp0(json_get_text(history, "by"), "program") == 0;
    g_string_append_printf(out, "%lld%s %s", count, ordinal_suffix(count),
                           by_program ? "crash of this program" : "time with this signature");
    append_member(out, by_program ? " (signature " : " (", crash, "signature", ")");
    if (this_boot > 0 && this_boot < count)
        g_string_append_printf(out, ", %lld%s since boot", this_boot, ordinal_suffix(this_boot));
    if (count > 1)
        append_time(out, "; first seen ", json_get_text(history, "first_seen"));
    g_string_append_c(out, '\n');
}

static void render_program(GString *out, const json_t *crash)
{
    const char *command = json_get_text(crash, "command_line");
    const char *executable = json_get_text(crash, "executable");
    const json_t *package = json_object_get(crash, "package");
    append_field(out, "Command", command, COMMAND_MOST);

    g_autoptr(GString) facts = g_string_new(NULL);
    if (executable && !(command && g_str_has_prefix(command, executable)))
        append_member(facts, ", ", crash, "executable", "");
    if (!executable || !json_get_text(crash, "runtime") ||
        !strstr(executable, json_get_text(crash, "runtime")))
        append_member(facts, ", run by ", crash, "runtime", "");
    append_member(facts, ", package ", package, "name", "");
    append_member(facts, " ", package, "version", "");
    append_field(out, "Program", facts->len ? facts->str + 2 : NULL, COMMAND_MOST);

    /* A login's scope says nothing of the program. */
    const char *unit = json_get_text(crash, "unit");
    if (unit && !g_pattern_match_simple("session-*.scope", unit))
        append_field(out, "Unit", unit, SENTENCE_MOST);
    if (g_strcmp0(json_get_text(crash, "directory"), "/") != 0)
        append_field(out, "Folder", json_get_text(crash, "directory"), SENTENCE_MOST);

    json_each (change, json_object_get(crash, "changes")) {
        begin_field(out, "Changed", change_index);
        append_member(out, "", change, "name", "");
        append_member(out, " was ", change, "action", "");
        append_member(out, " from ", change, "previous", " to");
        append_member(out, " ", change, "version", "");
        append_time(out, " at ", json_get_text(change, "time"));
        g_string_append(out, ", shortly before the first such crash\n");
    }

    size_t index = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(crash, "environment"), name, value) {
        begin_field(out, "Run with", index++);
        g_string_append_printf(out, "%s=", name);
        text_append_inline(out, json_string_value(value), SENTENCE_MOST / 2);
        g_string_append_c(out, '\n');
    }
}

static void render_cause(GString *out, const json_t *crash)
{
    const json_t *fault = json_object_get(crash, "fault");
    if (json_get_text(fault, "instruction")) {
        begin_field(out, "Fault", 0);
        append_member(out, "", fault, "instruction", "");
        json_each (operand, json_object_get(fault, "operands")) {
            const char *name = json_string_value(operand);
            g_autofree char *lead = g_strconcat(operand_index ? ", " : " with ", name, " = ", NULL);
            append_member(out, lead, json_object_get(fault, "registers"), name, "");
        }
        g_string_append_c(out, '\n');
    }

    const json_t *cause = json_object_get(crash, "cause");
    size_t shown = 0;
    json_each (evidence, json_object_get(cause, "evidence")) {
        const char *sentence = json_string_value(evidence);
        if (g_str_has_prefix(sentence, EVIDENCE_MESSAGE) ||
            g_str_has_prefix(sentence, EVIDENCE_ADDRESS))
            continue;
        begin_field(out, "Evidence", shown++);
        text_append_inline(out, sentence, SENTENCE_MOST);
        g_string_append_c(out, '\n');
    }
    append_field(out, "Advice", json_get_text(cause, "advice"), SENTENCE_MOST);

    const char *file = json_get_text(json_object_get(crash, "culprit"), "file");
    append_field(out, "Source", file && strchr(file, '/') ? file : NULL, SENTENCE_MOST);
}

static void render_registers(GString *out, const json_t *crash)
{
    size_t index = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(json_object_get(crash, "fault"), "registers"), name,
                         value) {
        if (index % REGISTERS_IN_ROW == 0) {
            g_string_append(out, index ? "\n" : "");
            begin_field(out, "Registers", index);
        } else {
            text_pad(out, LABEL_WIDTH + index % REGISTERS_IN_ROW * 23);
        }
        g_string_append_printf(out, "%-3s ", name);
        text_append_inline(out, json_string_value(value), NAME_MOST);
        index++;
    }
    g_string_append(out, index ? "\n" : "");
}

static bool on_stack(const json_t *crash, const json_t *module)
{
    json_each (frame, json_object_get(crash, "stack"))
        if (json_equal(json_object_get(frame, "module"), json_object_get(module, "name")))
            return true;
    return false;
}

static void render_modules(GString *out, const json_t *crash)
{
    size_t shown = 0;
    json_each (module, json_object_get(crash, "modules")) {
        if (shown == LIST_MOST || !on_stack(crash, module))
            continue;
        begin_field(out, "Modules", shown++);
        if (json_equal(json_object_get(module, "path"), json_object_get(crash, "executable"))) {
            append_member(out, "", module, "name", "");
        } else {
            append_member(out, "", module, json_get_text(module, "path") ? "path" : "name", "");
            append_member(out, ", package ", module, "package", "");
            append_member(out, " ", module, "version", "");
        }
        append_member(out, ", build ID ", module, "build_id", "");
        g_string_append_c(out, '\n');
    }
}

static void render_gaps(GString *out, const json_t *crash)
{
    json_each (gap, json_object_get(crash, "gaps")) {
        if (gap_index == LIST_MOST)
            break;
        begin_field(out, "Missing", gap_index);
        append_member(out, "", gap, "what", "");
        append_member(out, ": ", gap, "why", "");
        append_member(out, "; ", gap, "remedy", "");
        g_string_append_c(out, '\n');
    }
}

static void render_redactions(GString *out, const json_t *tree)
{
    size_t index = 0;
    const char *kind = NULL;
    json_t *count = NULL;
    begin_field(out, "Redacted", 0);
    json_object_foreach (json_object_get(json_object_get(tree, "report"), "redactions"), kind,
                         count) {
        long long number = json_integer_value(count);
        const char *plural =
            g_str_has_suffix(kind, "s") && number != 1 ? "es" : text_plural(number);
        g_string_append_printf(out, "%s%lld %s%s", index++ ? ", " : "", number, kind, plural);
    }
    g_string_append(out, index ? "\n" : "nothing\n");
}

/* Lines beyond the default were asked for, so the text grows to hold them. */
static size_t room_for_log(const json_t *crash, size_t used)
{
    size_t own = 0;
    json_each (line, json_object_get(crash, "journal"))
        own += g_strcmp0(json_get_text(line, "source"), "kernel") != 0;
    if (own > REPORT_DEFAULT_LINES)
        return SIZE_MAX;
    return used + LOG_LEAST_BYTES < TEXT_BYTES ? TEXT_BYTES - used : LOG_LEAST_BYTES;
}

static void render_crash(GString *out, const json_t *tree)
{
    const json_t *crash = json_object_get(tree, "crash");
    render_headline(out, crash);
    render_signal(out, crash);
    render_history(out, crash);
    g_string_append_c(out, '\n');
    render_program(out, crash);
    render_cause(out, crash);
    render_last_words(out, crash);
    render_stack(out, crash);
    render_other_threads(out, crash);

    g_autoptr(GString) ending = g_string_new("\n");
    render_registers(ending, crash);
    render_modules(ending, crash);
    if (json_object_get(tree, "manifest")) {
        begin_field(ending, "Machine", 0);
        machine_render_brief(ending, tree);
        g_string_append_c(ending, '\n');
    }
    render_gaps(ending, crash);

    render_log(out, crash, room_for_log(crash, out->len + ending->len));
    g_string_append(out, ending->str);
}

void report_render(GString *out, const json_t *tree)
{
    if (json_object_get(tree, "crash")) {
        render_crash(out, tree);
    } else {
        machine_render(out, tree);
        g_string_append_c(out, '\n');
    }
    render_redactions(out, tree);
}
