#include "report/unwind/stack/fold.h"

#define HOOK_DEPTH 16

#define PATTERNS(name, ...) static const char *const name[] = {__VA_ARGS__, NULL}

PATTERNS(runtime_modules, "libc.so*", "libc-*.so", "libpthread*", "ld-*.so*", "libstdc++.so*",
         "libc++.so*", "libc++abi.so*", "libgcc_s.so*", "libunwind.so*", "libasan.so*",
         "libubsan.so*", "libtsan.so*");
PATTERNS(helper_modules, "libglib-2.0.so*", "libgobject-2.0.so*", "libm.so*", "libffi.so*",
         "libQt?Core.so*", "?vdso?");
/* libc's, for where it is linked in: reserved names, and what is most often given a bad pointer. */
PATTERNS(libc_functions, "__*", "_IO_*", "_int_*", "malloc", "malloc_consolidate", "calloc",
         "realloc", "free", "unlink_chunk", "munmap_chunk", "sysmalloc", "printf", "[fs]printf",
         "snprintf", "v*printf", "puts", "fput[cs]", "fget[cs]", "fread", "fwrite", "fflush",
         "fclose", "strdup", "strtok*", "strto[dl]", "atoi", "pthread_*", "operator new*",
         "operator delete*");
PATTERNS(library_sources, "/usr/include/*", "/usr/lib/gcc/*", "/usr/lib/llvm*", "/rustc/*",
         "*/rustlib/src/*", "/usr/src/rustc-*");
PATTERNS(library_functions, "runtime.*", "runtime/*", "internal/*", "sync.*", "reflect.*", "std::*",
         "core::*", "alloc::*", "__gnu_cxx::*", "*__interceptor_*", "__asan_*");

PATTERNS(abort_functions, "abort", "raise", "gsignal", "kill", "tgkill", "*pthread_kill*",
         "__assert*", "__libc_assert_fail", "__libc_message*", "__libc_fatal", "malloc_printerr",
         "__malloc_assert", "__fortify_fail", "__chk_fail", "__stack_chk_fail*", "std::terminate*",
         "__cxa_throw", "__cxa_rethrow", "__cxa_call_*", "__cxa_*_virtual", "__cxxabiv1::__term*",
         "__gnu_cxx::__verbose_terminate*", "__clang_call_terminate", "__gxx_personality*",
         "_Unwind_*", "std::__throw_*", "std::__glibcxx_assert_fail*", "std::rethrow_exception*",
         "g_assertion_message*", "g_abort", "_g_log_abort", "g_log", "g_logv", "g_log_structured*",
         "g_log_default_handler", "g_log_writer_default", "qAbort*", "qt_assert*",
         "qt_message_fatal*", "QMessageLogger::fatal*", "log_assert_failed*", "__sanitizer::*",
         "__asan::*", "__asan_report_*", "__ubsan*", "node::Abort*", "node::OOMErrorHandler*",
         "v8::base::OS::Abort*", "v8::Utils::ReportOOMFailure*", "*::FatalProcessOutOfMemory*",
         "os::abort*", "VMError::report_and_die*", "report_vm_*", "report_fatal*", "fatal_error*",
         "_Py_FatalError*", "Py_FatalError", "__???v[sdt]i[23]");
PATTERNS(panic_functions, "*rust_panic*", "*rust_begin_unwind", "*__rust_start_panic*",
         "*__rust_abort", "*__rust_end_short_backtrace*", "*abort_internal", "panic_abort::*",
         "std::panicking::*panic*", "core::panicking::*", "core::*::unwrap_failed",
         "core::*::expect_failed", "core::slice::index::*_fail*", "core::str::slice_error_fail*",
         "core::cell::panic_*", "std::process::abort", "std::alloc::rust_oom*", "*__rg_oom",
         "*__rust_alloc_error_handler", "alloc::alloc::handle_alloc_error*",
         "alloc::raw_vec::handle_error", "runtime.raise*", "runtime.dieFromSignal", "runtime.crash",
         "runtime.fatal*", "runtime.throw", "runtime.*anic*");

/* These call a function of the program's once the crash is certain. */
PATTERNS(hook_callers, "std::terminate*", "__cxxabiv1::__terminate*", "*panic_with_hook*");

PATTERNS(start_functions, "_start", "__libc_start_*", "start_thread", "clone", "clone3", "__clone*",
         "thread_start", "g_thread_proxy", "execute_native_thread_routine", "__start_context",
         "*asan_thread_start*", "__asan::AsanThread::ThreadStart*", "runtime.goexit",
         "runtime.main");
/* Start-up code that is compiled with the program, and may have the program's inlined into it. */
PATTERNS(start_templates, "std::thread::_*", "std::__invoke*", "*__rust_begin_short_backtrace*",
         "core::ops::function::FnOnce::call_once*", "<fn() as *>::call_once");
PATTERNS(wait_functions, "__futex_*wait*", "futex_wait*", "__lll_lock_wait*",
         "__new_sem_wait_slow*", "__pthread_cond_wait_common", "__pthread_clockjoin_ex",
         "*syscall_cancel*", "runtime.futex*", "runtime.notetsleep_internal");
PATTERNS(rust_entries, "*__rust_begin_short_backtrace*");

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
    for (; from > 1; from--) {
        const Row *row = row_at(rows, from - 1);
        /* Stripped, these have no names: the entry point, and libc's way to main or a thread. */
        bool nameless = !row->symbol && trace->complete &&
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
        /* What called abort() from inside libc, such as free(), goes with it. */
        if (panics || name_is_any(row->symbol, abort_functions) ||
            (runtime && end == i && i > from))
            end = i + 1;
        else if (row->symbol || !(runtime || name_is_any(row->module_name, helper_modules)))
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
           name_is_any(function, library_functions) ||
           (!file && name_is_any(function, libc_functions) && fold_is_static(row));
}
