#include "report/unwind/death/words.h"

#include <syslog.h>

#include "report/unwind/elf/names.h"
#include "report/unwind/elf/symbols.h"
#include "report/unwind/process/core.h"

#define MESSAGE_LIMIT 8192
#define TYPE_LIMIT 1024
#define LOG_FIELD_SIZE UINT64_C(24)
#define LOG_FIELD_REACH 4096

/* From the start of libstdc++'s __cxa_exception, which is the type or, in one that was thrown
 * again by std::rethrow_exception(), the object. */
enum {
    EXCEPTION_CLASS = 80,
    EXCEPTION_OBJECT = 112
};

static bool has_frame(const json_t *stack, const char *prefix)
{
    json_each (frame, stack)
        if (json_get_text(frame, "folded") &&
            g_str_has_prefix(json_get_text(frame, "function") ?: "", prefix))
            return true;
    return false;
}

static uint64_t word_at(Modules *modules, uint64_t address)
{
    uint64_t word = 0;
    return address && modules_read(modules, address, &word, sizeof word) ? word : 0;
}

/* A text that is too long loses its last word, since part of a secret might pass redaction. */
static char *text_at(Modules *modules, uint64_t address, size_t limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (char byte = 1; address && text->len < limit; g_string_append_c(text, byte)) {
        if (!modules_read(modules, address + text->len, &byte, 1))
            break;
        if (!byte)
            return text->len ? g_strchomp(g_strdup(text->str)) : NULL;
    }
    const char *space = strrchr(text->str, ' ');
    return space ? g_strdup_printf("%.*s ...", (int)(space - text->str), text->str) : NULL;
}

/* The variable is the library's, or the program's if that was linked statically. */
static uint64_t pointer_in(Modules *modules, const char *library, const char *variable)
{
    Module *module = modules_find_named(modules, library) ?: modules_executable(modules);
    return word_at(modules, symbols_variable(module, variable));
}

char *words_abort_message(Modules *modules, const json_t *stack)
{
    /* GLib's outlasts an assertion that a test let pass, so the stack must agree. */
    if (has_frame(stack, "g_assertion_message"))
        return text_at(modules, pointer_in(modules, "libglib-2.0.so", "__glib_assert_msg"),
                       MESSAGE_LIMIT);
    uint64_t sized = pointer_in(modules, "libc.so", "__abort_msg");
    return sized ? text_at(modules, sized + sizeof(uint32_t), MESSAGE_LIMIT) : NULL;
}

static bool is_constant(Modules *modules, uint64_t address, const char *text)
{
    char found[16];
    return modules_find(modules, address) &&
           modules_read(modules, address, found, strlen(text) + 1) &&
           memcmp(found, text, strlen(text) + 1) == 0;
}

/* The value of the GLogField at @address, if that is one with @key. */
static uint64_t log_field(Modules *modules, uint64_t address, const char *key)
{
    uint64_t words[LOG_FIELD_SIZE / 8];
    bool fits = process_read(modules->process, address, words, sizeof words) &&
                words[2] == UINT64_MAX && is_constant(modules, words[0], key);
    return fits ? words[1] : 0;
}

/* GLib keeps no copy of this one, but dies with its fields on the stack. Those of earlier messages
 * may lie there too, though none with an error's priority. That comes next, or four fields before
 * where there is a place in the source. */
char *words_fatal_log(Modules *modules, const json_t *stack)
{
    Process *process = modules->process;
    const Registers *registers = &process_thread(process, 0)->registers;
    uint64_t sp = registers->values[process->arch->sp];
    if (!registers->known || !has_frame(stack, "g_log_structured") || !process_is_near(process, sp))
        return NULL;

    for (uint64_t at = sp; at - sp < LOG_FIELD_REACH; at += 8) {
        uint64_t message = log_field(modules, at, "MESSAGE");
        uint64_t priority = message ? log_field(modules, at + LOG_FIELD_SIZE, "PRIORITY")
                                          ?: log_field(modules, at - 4 * LOG_FIELD_SIZE, "PRIORITY")
                                    : 0;
        if (is_constant(modules, priority, G_STRINGIFY(LOG_ERR)))
            return text_at(modules, message, MESSAGE_LIMIT);
    }
    return NULL;
}

static uint64_t object_of(Process *process, uint64_t header)
{
    char class[8];
    uint64_t object = header + EXCEPTION_OBJECT;
    if (header % 16 != 0 || !process_peek(process, header + EXCEPTION_CLASS, class, sizeof class) ||
        memcmp(class + 1, EXCEPTION_MARK, sizeof class - 1) != 0)
        return 0;
    return class[0] == 0 || process_read_word(process, header, &object) ? object : 0;
}

/* The exception being handled is a thread-local variable without a symbol, so every word near the
 * thread pointer is tried. */
static uint64_t find_exception(Process *process)
{
    uint64_t tls = process_thread(process, 0)->tls;
    for (uint64_t distance = 8; tls && distance < THREAD_LOCAL_REACH; distance += 8) {
        uint64_t at = process->arch->machine == EM_X86_64 ? tls - distance : tls + distance;
        uint64_t header = 0;
        if (!process_read_word(process, at, &header))
            break;
        uint64_t object = header ? object_of(process, header) : 0;
        if (object)
            return object;
    }
    return 0;
}

/* No code can be run, so only the two standard classes that keep their text in one place tell. */
static char *find_what(Modules *modules, uint64_t object)
{
    static const char *const keepers[] = {"std::runtime_error::what()*",
                                          "std::logic_error::what()*", NULL};
    uint64_t table = word_at(modules, object);
    if (!modules_find(modules, table))
        return NULL;
    uint64_t method = word_at(modules, table + 16);
    g_autofree char *name = symbols_function(modules_find(modules, method), method);
    return name_is_any(name, keepers)
               ? text_at(modules, word_at(modules, object + 8), MESSAGE_LIMIT)
               : NULL;
}

char *words_exception(Modules *modules, const json_t *stack)
{
    bool terminated = has_frame(stack, "std::terminate") || has_frame(stack, "__cxa_throw") ||
                      has_frame(stack, "__gxx_personality");
    uint64_t object = terminated ? find_exception(modules->process) : 0;
    uint64_t type_info = object ? word_at(modules, object - EXCEPTION_OBJECT) : 0;
    g_autofree char *mangled =
        type_info ? text_at(modules, word_at(modules, type_info + 8), TYPE_LIMIT) : NULL;
    g_autofree char *type = mangled ? name_demangle_type(mangled) : NULL;
    if (!type)
        return NULL;
    g_autofree char *what = find_what(modules, object);
    return g_strconcat("terminate called after throwing an instance of '", type, "'",
                       what ? "\n  what():  " : NULL, what, NULL);
}
