#include "report/unwind/evidence.h"

#include <signal.h>

#include "report/unwind/death/fault.h"
#include "report/unwind/death/words.h"
#include "report/unwind/gaps.h"
#include "report/unwind/process/startup.h"
#include "report/unwind/stack/stack.h"

static json_t *describe_process(Modules *modules)
{
    Process *process = modules->process;
    json_t *description =
        json_pack("{si sI so sI}", "pid", process->pid, "uid", (json_int_t)process->uid, "comm",
                  json_text(process->comm), "time", (json_int_t)process->ended);
    const Module *executable = modules_executable(modules);
    if (executable)
        json_set_text(description, "executable", executable->head->path);
    startup_describe(process, description);
    return description;
}

/* A core names only the first thread. */
static json_t *describe_thread(const Process *process, const json_t *request)
{
    int32_t tid = process_thread(process, 0)->tid;
    const char *name = json_get_text(request, "thread_name");
    if (!name && process->comm[0] && (tid == process->pid || process->live_fd >= 0))
        name = process->comm;
    return json_pack("{si so*}", "tid", tid, "name", name ? json_text(name) : NULL);
}

static json_t *describe_modules(Modules *modules)
{
    Module *executable = modules_executable(modules);
    json_t *list = json_array();
    if (executable)
        json_array_append_new(list, module_describe(executable));
    for (size_t i = 0; i < modules->opened->len; i++) {
        Module *module = modules->opened->pdata[i];
        if (module->listed && module != executable && mapping_is_file(module->head))
            json_array_append_new(list, module_describe(module));
    }
    return list;
}

static void add_last_words(Modules *modules, json_t *evidence)
{
    const json_t *stack = json_object_get(evidence, "stack");
    g_autofree char *message = words_abort_message(modules, stack);
    if (message)
        json_set_text(evidence, "message", message);
    g_autofree char *exception = words_exception(modules, stack);
    if (exception)
        json_set_text(evidence, "exception", exception);
}

json_t *evidence_collect(const json_t *request, int fd, GError **error)
{
    g_autoptr(json_t) evidence = json_pack("{s[]}", "gaps");
    json_t *gaps = json_object_get(evidence, "gaps");
    g_autoptr(Process) process = process_open(request, fd, gaps, error);
    if (!process)
        return NULL;
    g_autoptr(Modules) modules = modules_new(process, request);
    g_autoptr(Stepper) stepper = stepper_new(modules);
    json_set_text(evidence, "architecture", process->arch->name);
    if (process_thread(process, 0)->tid)
        json_object_set_new(evidence, "thread", describe_thread(process, request));

    /* A process that signals itself has a message or an earlier fault to tell of. */
    bool chose_to_die = process_signalled_itself(process) || !process->signal.has_code;
    g_autoptr(Trace) trace =
        trace_thread(modules, stepper, 0, chose_to_die || json_get_bool(request, "deep"));
    size_t blamed = fault_describe(modules, trace, evidence);
    json_object_set_new(evidence, "stack", stack_of_crash(modules, trace, blamed, gaps));
    if (chose_to_die && process->signal.number == SIGABRT)
        add_last_words(modules, evidence);
    g_autofree char *logged = words_fatal_log(modules, json_object_get(evidence, "stack"));
    if (logged)
        json_set_text(evidence, "message", logged);

    /* If systemd's frames did for the crashing thread, its names will do for the others. */
    modules->frugal = trace->recorded;
    if (!json_get_bool(request, "glance"))
        json_object_set_new(evidence, "threads", stack_of_others(modules, stepper));
    if (json_get_bool(request, "describe"))
        json_object_set_new(evidence, "process", describe_process(modules));
    json_object_set_new(evidence, "modules", describe_modules(modules));
    gaps_add_core(gaps, modules);
    if (json_object_size(modules->wanted) > 0)
        json_object_set(evidence, "wanted", modules->wanted);
    return g_steal_pointer(&evidence);
}
