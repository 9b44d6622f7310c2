#include "report/unwind/stack/fold.h"

#include <signal.h>

#define HOOK_DEPTH 16

static Row *row_at(GArray *rows, size_t index)
{
    return &g_array_index(rows, Row, index);
}

static void fold_range(GArray *rows, size_t from, size_t to, const char *kind)
{
    for (size_t i = from; i < to; i++)
        row_at(rows, i)->folded = row_at(rows, i)->folded ?: kind;
}

bool fold_is_runtime(const Row *row)
{
    return name_is_any(row->module_name, runtime_modules);
}

bool fold_is_interpreter(const Row *row)
{
    return name_is_any(row->module_name, interpreter_modules);
}

bool fold_is_static(const Row *row)
{
    const Process *process = row->module ? row->module->modules->process : NULL;
    return process && process_auxv(process, AT_ENTRY) && !process_auxv(process, AT_BASE) &&
           row->module == modules_executable(row->module->modules);
}

bool fold_may_hide_program(const Row *row)
{
    return name_is_any(row->symbol, start_templates);
}

static void fold_start_up(GArray *rows, const Trace *trace)
{
    size_t from = rows->len;
    /* Without its file, the entry point shows only by what it calls. */
    bool complete = trace->complete ||
                    (from > 1 && name_is_any(row_at(rows, from - 2)->symbol, start_functions));
    for (; from > 1; from--) {
        const Row *row = row_at(rows, from - 1);
        /* Stripped, these have no names: the entry point, and libc's way to main or a thread. */
        bool nameless = !row->symbol && complete &&
                        (from == rows->len || (from + 3 > rows->len && fold_is_runtime(row)));
        if (!nameless && !name_is_any(row->symbol, start_functions))
            break;
    }
    for (size_t i = 1; i < from; i++)
        if (name_is_any(row_at(rows, i)->symbol, rust_entries))
            from = i;
    while (from > 1 && from < rows->len && fold_may_hide_program(row_at(rows, from - 1)))
        from--;
    fold_range(rows, from, rows->len, "start-up");
}

/* The end of the plumbing that starts at @from, which is @from if there is none. */
static size_t find_plumbing(GArray *rows, size_t from, bool *panic)
{
    size_t end = from;
    for (size_t i = from; i < rows->len && !row_at(rows, i)->folded; i++) {
        const Row *row = row_at(rows, i);
        bool panics = name_is_any(row->symbol, panic_functions);
        bool runtime = fold_is_runtime(row);
        *panic |= panics;
        bool passable = runtime || name_is_any(row->module_name, helper_modules) ||
                        (end > from && fold_is_interpreter(row));
        bool switches =
            name_is_any(row->symbol, stack_switches) || name_is_any(row->symbol, switch_markers);
        /* What called abort() from inside libc, such as free(), goes with it. */
        if (panics || name_is_any(row->symbol, abort_functions) ||
            (runtime && end == i && i > from && !row->interrupted))
            end = i + 1;
        else if (row->symbol ? !switches : !passable)
            break;
    }
    return end;
}

/* A terminate handler or panic hook that aborts is plumbing too, as is what called it. */
static size_t pass_hook(GArray *rows, size_t from, bool *panic)
{
    for (size_t i = from; i < MIN(from + HOOK_DEPTH, rows->len) && !row_at(rows, i)->folded; i++)
        if (name_is_any(row_at(rows, i)->symbol, hook_callers))
            return find_plumbing(rows, i, panic);
    return from;
}

void fold_rows(GArray *rows, const Trace *trace, size_t blamed, bool faulted)
{
    fold_start_up(rows, trace);

    size_t top = 0;
    for (size_t i = 0; i < rows->len; i++) {
        Row *row = row_at(rows, i);
        if (!trace_frame(trace, row->index)->signal_return)
            continue;
        row->folded = "handler";
        /* A handler that interrupted abort() is not to blame either, unless it faulted. */
        bool panic = false;
        if (row->index < blamed || (!faulted && find_plumbing(rows, i + 1, &panic) > i + 2))
            top = i + 1;
    }
    fold_range(rows, 0, top, "handler");

    bool panic = false;
    size_t end = find_plumbing(rows, top, &panic);
    if (end > top)
        end = pass_hook(rows, end, &panic);
    fold_range(rows, top, end, panic ? "panic" : "abort");
    /* Start-up code does not abort by itself. */
    if (end > top && end < rows->len && fold_may_hide_program(row_at(rows, end)))
        row_at(rows, end)->folded = NULL;
}

static bool holds_rust(const Module *module)
{
    const Elf_Data *constants = elf_file_section(module->file, ".rodata");
    return constants && constants->d_buf &&
           memmem(constants->d_buf, constants->d_size, RUST_MARK, strlen(RUST_MARK));
}

bool fold_missed_plumbing(GArray *rows, const Trace *trace)
{
    size_t index = 0;
    while (index < rows->len && g_strcmp0(row_at(rows, index)->folded, "abort") == 0)
        index++;
    const Row *row = index < rows->len ? row_at(rows, index) : NULL;
    if (!row || !row->module || row->symbol || row->folded || fold_is_runtime(row))
        return false;

    Modules *modules = row->module->modules;
    bool aborted = process_signalled_itself(modules->process);
    if (aborted && index == 0 && modules_follows_syscall(modules, trace_frame(trace, 0)->pc))
        return true;
    return (aborted || modules->process->signal.number == SIGILL) && holds_rust(row->module);
}

void fold_waiting(GArray *rows)
{
    size_t end = 0;
    for (; end < rows->len && !row_at(rows, end)->folded; end++) {
        const Row *row = row_at(rows, end);
        if (!name_is_any(row->symbol, wait_functions) && (row->symbol || !fold_is_runtime(row)))
            break;
    }
    /* Something must be left to say what it waits for. */
    const Row *call = end < rows->len ? row_at(rows, end) : NULL;
    bool telling = call && !call->folded && call->symbol && call->module == row_at(rows, 0)->module;
    if (end > 0)
        fold_range(rows, 0, end - !telling, "wait");
}

bool fold_is_bystander(const Row *row, const char *function, const char *file)
{
    return !row->module_name || fold_is_runtime(row) ||
           name_is_any(row->module_name, helper_modules) || name_is_any(file, library_sources) ||
           name_is_any(function, library_functions) || name_is_any(function, go_packages) ||
           (!file && name_is_any(function, libc_functions) && fold_is_static(row));
}
