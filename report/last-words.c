#include "report/last-words.h"

#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "base/file.h"
#include "report/frames.h"

/* Writing a large core delays the crash's time stamp, but not by more than this. */
#define OLDEST_MS (-30 * 1000)
#define MOST_LINES 60
#define MOST_TALK_AFTER 4
#define GOROUTINE_CALLS 20
#define ERROR_FILE_HEAD 8192

/* How many lines may follow the one that names the error. Go prints every goroutine's stack. */
#define REACH 200
#define GO_REACH 20000

#define GOROUTINE "goroutine *:"
#define REPEATED "\n(calls from above, repeated)"

/* How a runtime's dying message begins, and the line that ends it, if any does. */
typedef struct {
    const char *opening; /* a glob */
    const char *closing; /* a glob: that line is the last one taken */
    size_t most;
    const char *trace; /* a glob: from that line on it prints what the report has already */
} Form;

static const Form forms[] = {
    {"==*==ERROR: *Sanitizer*", "SUMMARY: *", MOST_LINES, "Shadow bytes around *"},
    {"*WARNING: *Sanitizer: *", "SUMMARY: *", MOST_LINES},
    {"thread '*' *panicked at *", "note: run with *", 8, "stack backtrace:"},
    {"thread '*' *has overflowed its stack", NULL, 2},
    {"memory allocation of * bytes failed", NULL, 1},
    {"pure virtual method called", NULL, 2},
    {"terminate called *", NULL, 6},
    {"libc++abi: terminating*", NULL, 4},
    {"panic: *", NULL, 8, GOROUTINE},
    {"runtime: goroutine stack exceeds *", "fatal error: *", 4, "runtime stack:"},
    {"fatal error: unexpected signal *", "[[]signal *", 2, "runtime stack:"},
    {"SIGSEGV: segmentation violation", "signal arrived *", 3, GOROUTINE},
    {"fatal error: fault", "[[]signal *", 2, GOROUTINE},
    {"fatal error: *", NULL, 1, GOROUTINE},
    {"Fatal Python error: *", "Extension modules: *", 40},
    {"FATAL ERROR: *", NULL, 1, "----- Native stack trace -----"},
    {"Uncaught *Error*", NULL, 12},
    {"# Fatal *", "#FailureMessage *", 6},
    {"# A fatal error has been detected by the Java*", "# [CjJVv] *", 12},
    {"# There is insufficient memory for the Java*", NULL, 2},
    {"*:*: runtime error: *", NULL, 1},
    {"*Assertion*failed*", NULL, 1},
    {"*assertion failed*", NULL, 1},
    {"*Check failed: *", NULL, 1},
    {"*ERROR [*][*]: *", NULL, 1},
    {"[*][*][*] * detected *", NULL, 1},
    {"free(): *", NULL, 1},
    {"malloc(): *", NULL, 1},
    {"realloc(): *", NULL, 1},
    {"munmap_chunk(): *", NULL, 1},
    {"double free or corruption*", NULL, 1},
    {"corrupted size vs. *", NULL, 1},
    {"corrupted double-linked list*", NULL, 1},
    {"*[Oo]ut of memory*", NULL, 1},
    {"*memory exhausted*", NULL, 1},
};

static const char *program_line(const json_t *lines, size_t index)
{
    const json_t *line = json_array_get(lines, index);
    bool own = g_strcmp0(json_get_text(line, "source"), "program") == 0;
    return own && json_get_int(line, "offset_ms") >= OLDEST_MS ? json_get_text(line, "message")
                                                               : NULL;
}

static bool matches(const char *glob, const char *line)
{
    return glob && line && fnmatch(glob, line, FNM_NOESCAPE) == 0;
}

/* Stack traces and their headings follow a dying message. The program's ordinary talk does not. */
static bool was_outlived(const json_t *lines, const Form *form, size_t start)
{
    size_t talk = 0;
    for (size_t i = start + 1; form->most == 1 && i < json_array_size(lines); i++) {
        const char *line = program_line(lines, i);
        talk += line && g_ascii_isalpha(*line) && !strstr(line, "0x");
    }
    return talk > MOST_TALK_AFTER && !form->trace;
}

/* Forms are tried in their order, since one message often quotes or sets off another. */
static const Form *find_opening(const json_t *lines, size_t *start)
{
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        for (size_t i = json_array_size(lines); i-- > 0;) {
            if (!matches(form->opening, program_line(lines, i)))
                continue;
            if (was_outlived(lines, form, i))
                break;
            *start = i;
            return form;
        }
    }
    return NULL;
}

/* A panic that cannot unwind panics again, and the one before has the reason. */
static size_t original_of(const json_t *lines, const Form *form, size_t start)
{
    bool sequel = matches("panic in a *", program_line(lines, start + 1)) ||
                  matches("terminate called recursively", program_line(lines, start));
    for (size_t i = start; sequel && i-- > 0;)
        if (matches(form->opening, program_line(lines, i)))
            return i;
    return start;
}

/* Such a trace would push the program's own lines out of the report. */
static void drop_trace(json_t *lines, const Form *form, size_t start)
{
    while (start < json_array_size(lines) && !matches(form->trace, program_line(lines, start)))
        start++;
    for (size_t i = json_array_size(lines); i-- > start;)
        if (program_line(lines, i))
            json_array_remove(lines, i);
}

static int length_before(const char *text, const char *end)
{
    return end ? (int)(end - text) : INT_MAX;
}

/* Goroutines have stacks of their own, and a stripped Go program still knows its names. So unless
 * the culprit has been found, the first one that Go printed is the best there is. */
static char *first_goroutine(const json_t *evidence, const json_t *lines, size_t at)
{
    const json_t *culprit = frames_culprit(json_object_get(evidence, "stack"));
    if (json_get_text(culprit, "file"))
        return NULL;
    while (at < json_array_size(lines) && !matches(GOROUTINE, program_line(lines, at)))
        at++;

    if (at == json_array_size(lines))
        return NULL;

    GString *text = g_string_new("\n");
    g_string_append(text, program_line(lines, at++));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t taken = 0; taken < GOROUTINE_CALLS && at + 1 < json_array_size(lines); at++) {
        const char *function = program_line(lines, at);
        const char *place = program_line(lines, at + 1);
        if (matches(GOROUTINE, function))
            break;
        if (!function || !matches("*:[0-9]*", place) || matches("runtime.*(*)", function) ||
            matches("panic(*)", function) || g_ascii_isspace(*function))
            continue;
        /* Arguments are the program's data, and offsets and registers only noise. */
        const char *arguments = g_str_has_suffix(function, ")") ? strrchr(function, '(') : NULL;
        const char *noise = strstr(place, " +0x") ?: strstr(place, " fp=");
        g_autofree char *call = g_strdup_printf("\n%.*s\n%.*s", length_before(function, arguments),
                                                function, length_before(place, noise), place);
        if (g_hash_table_add(seen, g_strdup(call))) {
            g_string_append(text, call);
            taken++;
        } else if (!g_str_has_suffix(text->str, REPEATED)) {
            g_string_append(text, REPEATED);
        }
    }
    return g_string_free(text, false);
}

static char *take_from_lines(const json_t *evidence, json_t *lines)
{
    size_t start = 0;
    const Form *form = find_opening(lines, &start);
    if (!form)
        return NULL;
    start = original_of(lines, form, start);
    g_autofree char *goroutine = form->trace ? first_goroutine(evidence, lines, start) : NULL;
    drop_trace(lines, form, start);

    GString *words = g_string_new(NULL);
    for (size_t taken = 0; taken < form->most; taken++) {
        const char *line = program_line(lines, start);
        if (!line)
            break;
        g_string_append_printf(words, "%s%s", taken ? "\n" : "", line);
        bool last = matches(form->closing, line);
        json_array_remove(lines, start);
        if (last)
            break;
    }
    return g_string_free(g_string_append(words, goroutine ?: ""), false);
}

/* g_error() and a fatal warning are plain log lines, so only the stack shows what they were. */
static char *take_fatal_log(const json_t *evidence, json_t *lines)
{
    bool logging = false;
    json_each (frame, json_object_get(evidence, "stack"))
        logging |= g_strcmp0(json_get_text(frame, "folded"), "abort") == 0 &&
                   matches("g_log*", json_get_text(frame, "function"));

    size_t last = json_array_size(lines);
    while (last > 0 && !program_line(lines, last - 1))
        last--;
    if (!logging || last-- == 0)
        return NULL;
    const char *line = program_line(lines, last);
    if (json_get_int(json_array_get(lines, last), "priority") > LOG_WARNING &&
        !matches("*[A-Z] [*][*]: *", line))
        return NULL;
    char *words = g_strdup(line);
    json_array_remove(lines, last);
    return words;
}

/* The abort message is usually the last thing printed too. */
static void drop_echo(json_t *lines, const char *message)
{
    g_auto(GStrv) said = g_strsplit(message, "\n", -1);
    size_t count = json_array_size(lines);
    for (size_t i = count; i-- > 0;) {
        const char *line = program_line(lines, i);
        bool labelled = line && i + 1 == count && g_str_has_suffix(line, message);
        bool frame = matches("#", line) || matches("[*][*]", line); /* the JVM's and GLib's */
        if (labelled || frame || (line && g_strv_contains((const char *const *)said, line)))
            json_array_remove(lines, i);
    }
}

/* The folder and options are the crashed program's, so the file must prove that it is the JVM's
 * own, and only the lines that name the error are taken. */
static char *read_jvm_error(const Crash *crash, const char *path)
{
    g_auto(Fd) fd = file_open(path, NULL);
    struct stat status;
    char head[ERROR_FILE_HEAD] = "";
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != crash->uid ||
        read(fd, head, sizeof head - 1) <= 0 || !g_str_has_prefix(head, "#\n# "))
        return NULL;
    int64_t age = crash->time / G_USEC_PER_SEC - status.st_mtime;
    if (age < -2 || age > 600)
        return NULL;

    g_auto(GStrv) lines = g_strsplit(head, "\n", -1);
    g_autoptr(GString) words = g_string_new(NULL);
    for (char **line = lines; line[0] && line[1] && **line == '#'; line++)
        if (matches("#  [A-Za-z]*", *line) || matches("# Problematic frame:", *line) ||
            matches("# [CjJVv]  *", *line) || matches("# J *", *line) ||
            matches("# There is insufficient*", *line) || matches("# Native memory*", *line))
            g_string_append_printf(words, "%s\n", *line);
    return words->len ? g_strconcat(words->str, "# More in ", path, NULL) : NULL;
}

static char *find_jvm_error(const Crash *crash)
{
    g_autofree char *pid = g_strdup_printf("%d", crash->pid);
    g_autoptr(GString) name = g_string_new("hs_err_pid%p.log");
    for (char **argument = crash->arguments; argument && *argument; argument++)
        if (g_str_has_prefix(*argument, "-XX:ErrorFile="))
            g_string_assign(name, strchr(*argument, '=') + 1);
    g_string_replace(name, "%p", pid, 0);

    const char *folders[] = {crash->directory, "/tmp"};
    char *words = NULL;
    for (size_t i = 0; !words && i < G_N_ELEMENTS(folders); i++) {
        if (!folders[i] || !g_path_is_absolute(folders[i]))
            continue;
        g_autofree char *path = g_canonicalize_filename(name->str, folders[i]);
        words = read_jvm_error(crash, path);
    }
    return words;
}

static bool runs_jvm(const Crash *crash, const json_t *evidence)
{
    json_each (module, json_object_get(evidence, "modules"))
        if (g_strcmp0(json_get_text(module, "name"), "libjvm.so") == 0)
            return true;
    return crash->maps && strstr(crash->maps, "/libjvm.so"); /* without a core */
}

size_t last_words_reach(const json_t *evidence)
{
    if (json_get_text(evidence, "message"))
        return 0;
    json_each (frame, json_object_get(evidence, "stack"))
        if (g_str_has_prefix(json_get_text(frame, "function") ?: "", "runtime."))
            return GO_REACH;
    /* Stripped, it is a program that aborts in a handler of its own, with no culprit. */
    bool nameless =
        json_get_int(evidence, "in_handler") && !frames_culprit(json_object_get(evidence, "stack"));
    return nameless ? GO_REACH : REACH;
}

char *last_words_take(const Crash *crash, const json_t *evidence, json_t *lines)
{
    const char *message = json_get_text(evidence, "message");
    if (message && *message) {
        char *words = g_strchomp(g_strdup(message));
        drop_echo(lines, words);
        return words;
    }

    char *words = !crash->foreign && runs_jvm(crash, evidence) ? find_jvm_error(crash) : NULL;
    if (words) {
        drop_echo(lines, words);
        return words;
    }
    /* A fault that nothing caught leaves no time for words, so any that are there came earlier. */
    const json_t *fault = json_object_get(evidence, "fault");
    if (json_object_get(fault, "registers") && !json_get_bool(fault, "reraised") &&
        json_get_int(fault, "number") != SIGTRAP && json_get_int(fault, "number") != SIGILL &&
        g_strcmp0(json_get_text(json_object_get(fault, "instruction"), "access"), "trap") != 0)
        return NULL;

    words = take_fatal_log(evidence, lines) ?: take_from_lines(evidence, lines);
    return words ? words : g_strdup(json_get_text(evidence, "exception"));
}
