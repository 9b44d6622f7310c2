#include "report/unwind/plumbing.h"

#include <fnmatch.h>
#include <glib.h>

#define PATTERNS(name, ...) const char *const name[] = {__VA_ARGS__, NULL}

PATTERNS(runtime_modules, "libc.so*", "libc-*.so", "libpthread*", "ld-*.so*", "libstdc++.so*",
         "libc.musl*", "libc++.so*", "libc++abi.so*", "libgcc_s.so*", "libunwind.so*",
         "libasan.so*", "libubsan.so*", "libtsan.so*");
PATTERNS(helper_modules, "libglib-2.0.so*", "libgobject-2.0.so*", "libm.so*", "libffi.so*",
         "libQt?Core.so*", "[[]vdso]", "linux-vdso*");
PATTERNS(interpreter_modules, "python[23]*", "libpython*", "perl", "perl5*", "libperl.so*", "node",
         "libnode.so*", "libjvm.so", "libjli.so", "libruby*");
PATTERNS(interpreter_loops, "_PyEval_EvalFrame*", "Perl_runops*", "Builtins_*", "JavaCalls::*",
         "rb_vm_exec");
/* libc's, for where it is linked in: reserved names, and what is most often given a bad pointer. */
PATTERNS(libc_functions, "__*", "_IO_*", "_int_*", "malloc", "malloc_consolidate", "calloc",
         "realloc", "free", "unlink_chunk", "munmap_chunk", "sysmalloc", "printf", "fprintf",
         "sprintf", "snprintf", "v*printf", "buffered_vfprintf", "puts", "fput[cs]", "fget[cs]",
         "fread", "fwrite", "fflush", "fclose", "strdup", "strtok*", "strto[dl]", "atoi",
         "pthread_*", "operator new*", "operator delete*");
PATTERNS(library_sources, "/usr/include/*", "/usr/lib/gcc/*", "/usr/lib/llvm*", "/rustc/*",
         "*/rustlib/src/*", "/usr/src/rustc-*", "/rust/deps/*");
PATTERNS(library_functions, "std::*", "core::*", "alloc::*", "__gnu_cxx::*", "*__interceptor_*",
         "__asan_*");
/* Go's standard library, by name since its folder may be anywhere or trimmed. */
PATTERNS(go_packages, "bufio[./]*", "bytes[./]*", "compress[./]*", "container[./]*", "context[./]*",
         "crypto[./]*", "database[./]*", "encoding[./]*", "errors[./]*", "fmt[./]*", "html[./]*",
         "image[./]*", "internal[./]*", "io[./]*", "log[./]*", "maps[./]*", "math[./]*", "net[./]*",
         "os[./]*", "path[./]*", "reflect[./]*", "regexp[./]*", "runtime[./]*", "slices[./]*",
         "sort[./]*", "strconv[./]*", "strings[./]*", "sync[./]*", "syscall[./]*", "text[./]*",
         "time[./]*");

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
         "v8::base::OS::Abort*", "*::CreateMessageOrAbort*", "faulthandler_*",
         "v8::Utils::ReportOOMFailure*", "*::FatalProcessOutOfMemory*", "os::abort*",
         "VMError::report_and_die*", "report_vm_*", "report_fatal*", "fatal_error*",
         "_Py_FatalError*", "Py_FatalError", "__???v[sdt]i[23]");
PATTERNS(panic_functions, "*rust_panic*", "*rust_begin_unwind", "*__rust_start_panic*",
         "*__rust_abort", "*__rust_end_short_backtrace*", "*abort_internal", "panic_abort::*",
         "std::panicking::*panic*", "core::panicking::*", "core::*::unwrap_failed",
         "core::*::expect_failed", "core::slice::index::*_fail*", "core::str::slice_error_fail*",
         "core::cell::panic_*", "std::process::abort", "std::alloc::rust_oom*", "*__rg_oom",
         "*__rust_alloc_error_handler", "alloc::alloc::handle_alloc_error*",
         "alloc::raw_vec::handle_error", "runtime.raise*", "runtime.dieFromSignal", "runtime.crash",
         "runtime.fatal*", "runtime.throw", "runtime.newstack", "runtime.*anic*");

/* These call a function of the program's once the crash is certain. */
PATTERNS(hook_callers, "std::terminate*", "_ZSt9terminatev", "__cxxabiv1::__terminate*",
         "*panic_with_hook*");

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
PATTERNS(signal_entries, "runtime.sigtramp*");
PATTERNS(signal_returns, "__restore_rt", "__kernel_rt_sigreturn");
PATTERNS(go_runtime, "runtime.*");
/* The last frame of a goroutine that runs on the system's stack, in place of what switched. */
PATTERNS(switch_markers, "runtime.systemstack_switch");
PATTERNS(scheduler_entries, "runtime.mcall");
/* The runtime makes it look as if the interrupted instruction had called these. */
PATTERNS(forged_calls, "runtime.sigpanic", "runtime.asyncPreempt");
PATTERNS(stack_switches, "runtime.morestack", "runtime.systemstack", "runtime.asmcgocall");
PATTERNS(rust_entries, "*__rust_begin_short_backtrace*");

/* A pattern starts with a star or with the name's own first character, which spares most calls. */
bool name_is_any(const char *name, const char *const *patterns)
{
    for (; name && *patterns; patterns++)
        if ((**patterns == *name || **patterns == '*') && fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

const char *path_file_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

/* The namespaces and name that a mangled C++ or Rust @symbol starts with, as in "std::panicking".
 * No demangler is used, since a hostile name can keep one busy and the caller is not confined. */
static char *leading_path(const char *symbol)
{
    bool rust = g_str_has_prefix(symbol, "_R");
    if (!rust && !g_str_has_prefix(symbol, "_Z"))
        return g_strdup(symbol);

    GString *path = g_string_new(NULL);
    const char *at = symbol + 2;
    for (; *at && !g_ascii_isdigit(*at); at++) {
        if (rust && *at == 's' && strchr(at, '_')) /* what tells crates of one name apart */
            at = strchr(at, '_');
        else if (!rust && g_str_has_prefix(at, "St"))
            g_string_assign(path, "std");
    }
    while (g_ascii_isdigit(*at)) {
        char *name = NULL;
        size_t length = g_ascii_strtoull(at, &name, 10);
        name += rust && *name == '_';
        length = strnlen(name, length);
        g_string_append_len(g_string_append(path, path->len ? "::" : ""), name, (gssize)length);
        at = name + length;
        at += !rust && *at == 'L'; /* what marks a static function */
    }
    return g_string_free(path, false);
}

bool plumbing_holds(const char *module, const char *symbol)
{
    if (name_is_any(module, runtime_modules) || name_is_any(module, helper_modules))
        return true;
    g_autofree char *name = symbol ? leading_path(symbol) : NULL;
    return name_is_any(name, library_functions) || name_is_any(name, go_packages) ||
           name_is_any(name, abort_functions) || name_is_any(name, panic_functions);
}
