#include "report/unwind/gaps.h"

#include "report/unwind/process/core.h"

json_t *gaps_add(json_t *gaps, const char *what, const char *remedy, const char *why, ...)
{
    va_list arguments;
    va_start(arguments, why);
    g_autofree char *reason = g_strdup_vprintf(why, arguments);
    va_end(arguments);

    json_t *gap = json_pack("{so so so*}", "what", json_text(what), "why", json_text(reason),
                            "remedy", remedy ? json_text(remedy) : NULL);
    json_array_append_new(gaps, gap);
    return gap;
}

static void add_missing_file(json_t *gaps, const Module *module)
{
    const char *fate = "is not on this machine";
    if (module->head->deleted)
        fate = "was replaced or deleted while the program ran";
    else if (module->replaced && module->build_id)
        fate = "is now another build than the one that crashed";
    else if (module->replaced)
        fate = "cannot be shown to be the file that crashed";

    const char *remedy = "put that build back, or make the present one crash";
    if (json_get_bool(module->modules->request, "describe"))
        remedy = "put that build beside the core";
    else if (!module->build_id && json_get_bool(module->modules->request, "foreign"))
        remedy = "run 'pulsar report' on the machine that crashed";
    else if (!module->build_id && !module->first_page)
        remedy = RERUN_REMEDY; /* no copy could be told from another build */
    else if (module_is_installed(module) && module->build_id)
        remedy = "add --debuginfod to download that build";
    gaps_add(gaps, "names", remedy, "%s %s", module->name, fate);
}

void gaps_add_module(json_t *gaps, const Module *module)
{
    if (!mapping_is_file(module->head))
        return;
    if (!module->file && !module->debug) {
        add_missing_file(gaps, module);
    } else if (json_get_bool(module->modules->request, "without_dwarf")) {
        gaps_add(gaps, "line numbers", "use gdb",
                 "the debug information of %s may be damaged or too large", module->name);
    } else if (!module->info && (module->tried_dwarf || !module->debug)) {
        const char *remedy = module_is_installed(module)
                                 ? "install its debug symbols, or add --debuginfod"
                                 : "build it with -g, and do not strip it";
        json_t *gap = gaps_add(gaps, "line numbers", remedy, "%s has no debug information here",
                               module->name);
        json_set_text(gap, "path", module->file ? module->file->path : module->head->path);
    }
}

static bool core_is_cut(const Process *process)
{
    return process->core &&
           (process->core->cut || reader_state(process->core->reader) == READER_CUT);
}

void gaps_add_stack_end(json_t *gaps, Modules *modules, const Trace *trace, bool in_start_up)
{
    const Frame *last = trace_frame(trace, trace->frames->len - 1);
    if (trace->complete ||
        (in_start_up && trace->frames->len > 1 && !core_is_cut(modules->process)))
        return;
    const Module *module = modules_find(modules, frame_address(last));
    const char *why = "nothing says how to leave its last frame, or the stack was overwritten";
    if (trace->too_deep)
        why = "it is over a million frames deep";
    else if (trace->recorded)
        why = "systemd recorded no more of it";
    else if (core_is_cut(modules->process))
        why = "it is in the part of the core that was lost";
    else if (!last->exact && !modules_is_code(modules, last->pc))
        why = "a return address was overwritten";
    else if (module && !module->file)
        why = "the file of its last frame is needed to go on";
    gaps_add(gaps, "the rest of the stack", NULL, "%s", why);
}

void gaps_add_core(json_t *gaps, const Modules *modules)
{
    const Process *process = modules->process;
    if (core_is_cut(process) ||
        (process->core && json_get_bool(modules->request, "core_truncated")))
        gaps_add(gaps, "part of the core",
                 "raise 'ulimit -c' or the sizes in coredump.conf, or " RERUN_REMEDY,
                 "it was cut short or damaged");
    else if (process->core && reader_state(process->core->reader) == READER_LATE)
        gaps_add(gaps, "part of the core", "unpack it, and give that file to --core",
                 "unpacking it took over %d seconds", READING_SECONDS);
}
