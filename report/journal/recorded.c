#include "report/journal/recorded.h"

/* The message, after a first line about the process:
 *
 *   Module libfoo.so.1 from deb foo-1.2-3.amd64, build-id=5f1c...
 *   Module libbar.so.2 with build-id 07aa...
 *   Stack trace of thread 4242:
 *   #0  0x00007f3c1e2a9eec raise (libc.so.6 + 0x8aeec)
 *   #1  0x000055d0c81f21a7 n/a (/home/ada/my program + 0x11a7)
 */
#define THREAD_HEADING "Stack trace of thread "
#define MODULE_HEADING "Module "

/* The next line without its indentation, or NULL at the end. */
static char *take_line(const char **text)
{
    if (!*text || !*(*text += strspn(*text, " \n")))
        return NULL;
    size_t length = strcspn(*text, "\n");
    char *line = g_strndup(*text, length);
    *text += length;
    return line;
}

static const char *known(const char *word)
{
    return *word && !g_str_equal(word, "n/a") ? word : NULL;
}

/* Cuts @line up. NULL for a line that is no frame, or that systemd cut short. */
static json_t *parse_frame(char *line)
{
    if (*line != '#' || !g_str_has_suffix(line, ")"))
        return NULL;
    char *address = line + 1 + strspn(line + 1, G_CSET_DIGITS);
    char *function = NULL;
    uint64_t pc = g_ascii_strtoull(address, &function, 16);
    /* Names are mangled, so the first bracket is the module's; its path may hold more. */
    char *module = strstr(function, " (");
    if (function == address || !module)
        return NULL;

    *module = '\0';
    module += strlen(" (");
    module[strlen(module) - 1] = '\0';
    char *offset = g_strrstr(module, " + 0x");
    if (offset)
        *offset = '\0';
    if (g_str_has_suffix(module, " (deleted)"))
        *strrchr(module, ' ') = '\0';

    json_t *frame = json_object();
    json_set_int(frame, "pc", (int64_t)pc);
    json_set_text(frame, "function", known(g_strchug(function)));
    json_set_text(frame, "module", known(module));
    if (offset && known(module))
        json_set_int(frame, "offset", (int64_t)g_ascii_strtoull(offset + strlen(" + "), NULL, 16));
    else
        json_object_set_new(frame, "offset", json_null());
    return frame;
}

static json_t *take_frames(const char **text)
{
    json_t *frames = json_array();
    while (*text && (*text)[strspn(*text, " \n")] == '#') {
        g_autofree char *line = take_line(text);
        json_t *frame = line ? parse_frame(line) : NULL;
        if (frame)
            json_array_append_new(frames, frame);
    }
    return frames;
}

static json_t *module_named(json_t *modules, const char *name)
{
    json_t *module = json_object_get(modules, name);
    if (!module) {
        module = json_pack("{snsnsnsn}", "module", "build_id", "package", "version");
        json_set_text(module, "module", name);
        json_object_set_new_nocheck(modules, name, module);
    }
    return module;
}

static void set_build_id(json_t *module, const char *text)
{
    g_autofree char *digits = g_strndup(text, strspn(text, G_CSET_DIGITS "abcdef"));
    /* One that systemd cut short would make the right file look like another build. */
    if (*digits && !g_str_has_prefix(text + strlen(digits), "..."))
        json_set_text(module, "build_id", digits);
}

static void parse_module(json_t *modules, const char *text)
{
    static const char *const name_ends[] = {" from ", " with build-id ", " without build-id",
                                            ", build-id="};
    size_t length = strlen(text);
    for (size_t i = 0; i < G_N_ELEMENTS(name_ends); i++) {
        const char *end = strstr(text, name_ends[i]);
        if (end)
            length = MIN(length, (size_t)(end - text));
    }
    g_autofree char *name = g_strndup(text, length);
    json_t *module = module_named(modules, name);

    const char *id = strstr(text + length, "build-id");
    if (id && id[strlen("build-id")])
        set_build_id(module, id + strlen("build-id="));
}

/* The message runs name, version and architecture together; the notes keep them apart. */
static void add_package_notes(json_t *modules, const char *text)
{
    g_autoptr(json_t) notes = text ? json_loads(text, 0, NULL) : NULL;
    const char *name = NULL;
    json_t *note = NULL;
    json_object_foreach (notes, name, note) {
        if (!json_is_object(note))
            continue;
        json_t *module = module_named(modules, name);
        json_set_text(module, "package", json_get_text(note, "name"));
        json_set_text(module, "version", json_get_text(note, "version"));
        if (json_get_text(note, "buildId"))
            set_build_id(module, json_get_text(note, "buildId"));
    }
}

json_t *recorded_parse(const Crash *crash)
{
    json_t *threads = json_array();
    g_autoptr(json_t) modules = json_object();
    const char *text = crash->message;

    for (char *line; (line = take_line(&text)); g_free(line)) {
        if (g_str_has_prefix(line, MODULE_HEADING)) {
            parse_module(modules, line + strlen(MODULE_HEADING));
        } else if (g_str_has_prefix(line, THREAD_HEADING)) {
            json_int_t tid = g_ascii_strtoll(line + strlen(THREAD_HEADING), NULL, 10);
            json_t *thread = json_pack("{sIso}", "tid", tid, "frames", take_frames(&text));
            bool crashed = crash->tid && tid == crash->tid;
            json_array_insert_new(threads, crashed ? 0 : json_array_size(threads), thread);
        }
    }
    add_package_notes(modules, crash->packages);

    json_t *list = json_array();
    const char *name = NULL;
    json_t *module = NULL;
    json_object_foreach (modules, name, module)
        json_array_append(list, module);
    return json_pack("{soso}", "threads", threads, "modules", list);
}

json_t *recorded_crashing_frames(const Crash *crash)
{
    g_autofree char *own = g_strdup_printf("\n" THREAD_HEADING "%d:", crash->tid);
    const char *text = crash->message && crash->tid ? strstr(crash->message, own) : NULL;
    if (!text && crash->message)
        text = strstr(crash->message, "\n" THREAD_HEADING);
    g_free(take_line(&text));
    return take_frames(&text);
}
