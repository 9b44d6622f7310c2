#include "report/draft.h"

#include <inttypes.h>

#include "base/format.h"
#include "report/cause/cause.h"
#include "report/context.h"
#include "report/frames.h"
#include "report/journal/history.h"
#include "report/journal/identity.h"
#include "report/journal/signature.h"
#include "report/last-words.h"
#include "report/signal-code.h"

static void set_or_null(json_t *object, const char *key, json_t *value)
{
    json_object_set(object, key, value ? value : json_null());
}

/* JSON numbers lose precision above 2^53 in most readers. */
static json_t *address_new(const json_t *number)
{
    return number ? json_format("0x%" PRIx64, (uint64_t)json_integer_value(number)) : json_null();
}

static json_t *draft_fault(const json_t *evidence)
{
    const json_t *found = json_object_get(evidence, "fault");
    if (!found || json_object_get(found, "sender_pid"))
        return json_null();

    int number = (int)json_get_int(found, "number");
    const json_t *instruction = json_object_get(found, "instruction");
    json_t *fault = json_object();
    json_take_text(fault, "signal", format_signal(number));
    json_set_text(fault, "code", signal_code_name(number, (int)json_get_int(found, "code")));
    json_object_set_new(fault, "address", address_new(json_object_get(found, "address")));
    json_set_text(fault, "instruction", json_get_text(instruction, "text"));

    json_t *operands = json_array();
    const char *roles[] = {"base", "index", "divisor"};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (json_get_text(instruction, roles[i]))
            json_array_append(operands, json_object_get(instruction, roles[i]));
    json_object_set_new(fault, "operands", operands);

    json_t *registers = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(found, "registers"), name, value)
        json_object_set_new(registers, name, address_new(value));
    json_object_set_new(fault, "registers", registers);
    return fault;
}

static json_t *draft_thread(const Findings *findings)
{
    const json_t *found = json_object_get(findings->evidence, "thread");
    int64_t tid = found ? json_get_int(found, "tid") : findings->crash->tid;
    if (!tid)
        return json_null();
    const char *name = json_get_text(found, "name");
    return json_pack("{s:I, s:o}", "tid", (json_int_t)tid, "name",
                     json_text(name ? name : findings->crash->thread_name));
}

static json_t *draft_cause(const Findings *findings, const char *message)
{
    Clues clues = {findings->crash, findings->evidence, findings->lines, message};
    g_autofree char *sender = context_process_name(findings, cause_sender(&clues));
    clues.sender = sender;
    return cause_find(&clues);
}

static int by_offset(const void *left, const void *right)
{
    int64_t first = json_get_int(*(json_t *const *)left, "offset_ms");
    int64_t second = json_get_int(*(json_t *const *)right, "offset_ms");
    return (first > second) - (first < second);
}

static json_t *draft_lines(const Findings *findings, size_t most)
{
    g_autoptr(json_t) kernel = findings->journal && most > 0
                                   ? journal_kernel_lines(findings->journal, findings->crash)
                                   : NULL;
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    json_each (line, findings->lines)
        if (line_index + most >= json_array_size(findings->lines))
            g_ptr_array_add(merged, line);
    json_each (line, kernel)
        g_ptr_array_add(merged, line);
    g_ptr_array_sort(merged, by_offset);

    json_t *lines = json_array();
    for (size_t i = 0; i < merged->len; i++)
        json_array_append(lines, merged->pdata[i]);
    return lines;
}

static void add_gap(json_t *gaps, const char *what, const char *why, const char *remedy)
{
    json_array_append_new(gaps, json_pack("{s:o, s:o, s:o}", "what", json_text(what), "why",
                                          json_text(why), "remedy", json_text(remedy)));
}

static void add_words_gap(json_t *gaps, const Findings *findings, const json_t *cause)
{
    static const char *const spoken[] = {"abort", "assertion", "out-of-memory", "panic", NULL};
    if (!g_strv_contains(spoken, json_get_text(cause, "kind")))
        return;
    if (findings->output == OUTPUT_ON_TERMINAL)
        add_gap(gaps, "last words", "any that it wrote are on the terminal, above this report",
                "to include them, end the command with '2>&1 | cat'");
    else if (findings->output == OUTPUT_IF_LOGGED && json_array_size(findings->lines) == 0)
        add_gap(gaps, "last words", "any that it wrote to standard error were not kept",
                "run it again under 'pulsar catch'");
}

static bool lacks_python_frames(const Findings *findings, const char *message)
{
    json_each (frame, json_object_get(findings->evidence, "stack"))
        if (g_str_has_prefix(json_get_text(frame, "function") ?: "", "_PyEval_EvalFrame"))
            return !strstr(message ?: "", "Fatal Python error") &&
                   !crash_getenv(findings->crash, "PYTHONFAULTHANDLER");
    return false;
}

static json_t *draft_gaps(const Findings *findings, const json_t *cause, const char *message)
{
    json_t *gaps = json_array();
    if (findings->crash->no_core)
        add_gap(gaps, "core", findings->crash->no_core, findings->crash->no_core_remedy);
    if (!message)
        add_words_gap(gaps, findings, cause);
    if (lacks_python_frames(findings, message))
        add_gap(gaps, "Python's frames", "the stack has only the interpreter's",
                "run it again with PYTHONFAULTHANDLER=1");
    if (findings->failure)
        add_gap(gaps, "stack", findings->failure->message, NULL);
    json_each (found, json_object_get(findings->evidence, "gaps")) {
        g_autofree char *remedy = context_debug_remedy(findings, json_get_text(found, "path"));
        add_gap(gaps, json_get_text(found, "what"), json_get_text(found, "why"),
                remedy ? remedy : json_get_text(found, "remedy"));
    }
    return gaps;
}

static json_t *draft_identity(const Crash *crash)
{
    g_autoptr(Identity) identity = identity_of(crash);
    json_t *draft = json_object();
    json_set_text(draft, "program", identity->name);
    json_set_text(draft, "role", identity->role);
    json_set_text(draft, "runtime", identity->runtime);
    json_set_text(draft, "executable", crash->executable);
    json_set_int(draft, "pid", crash->pid);
    json_set_text(draft, "host", crash->foreign ? crash->hostname : NULL);
    json_take_text(draft, "signal", format_signal(crash->signal));
    json_take_text(draft, "time", crash->time ? format_time(crash->time) : NULL);
    json_set_text(draft, "unit", crash->unit);
    json_object_set_new(draft, "command_line",
                        crash->arguments && *crash->arguments
                            ? json_from_strv((const char *const *)crash->arguments)
                            : json_null());
    json_set_text(draft, "directory", crash->directory);
    return draft;
}

json_t *draft_crash(const Findings *findings, size_t most_lines)
{
    const Crash *crash = findings->crash;
    const json_t *evidence = findings->evidence;
    g_autofree char *message = last_words_take(crash, evidence, findings->lines);
    g_autoptr(json_t) stack = frames_of_crash(findings);
    int64_t first_seen = crash->time;
    g_autoptr(json_t) history =
        findings->journal ? history_of(findings->journal, crash, &first_seen) : NULL;

    json_t *draft = draft_identity(crash);
    json_object_set_new(draft, "thread", draft_thread(findings));
    json_t *cause = draft_cause(findings, message);
    json_object_set_new(draft, "cause", cause);
    json_set_text(draft, "message", message);
    set_or_null(draft, "culprit", frames_culprit(stack));
    json_take_text(draft, "signature", signature_of(crash, json_object_get(evidence, "stack")));
    set_or_null(draft, "history", history);
    json_object_set_new(draft, "fault", draft_fault(evidence));
    json_object_set(draft, "stack", stack);
    json_object_set_new(draft, "threads", frames_of_other_threads(findings));
    context_add_packages(draft, findings, first_seen);
    json_object_set_new(draft, "environment", context_environment(crash));
    json_object_set_new(draft, "journal", draft_lines(findings, most_lines));
    json_object_set_new(draft, "gaps", draft_gaps(findings, cause, message));
    return draft;
}
