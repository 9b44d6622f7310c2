/* Crashes that a library or language runtime chose, told by its words or by its functions. */

#include <signal.h>
#include <string.h>

#include "report/cause/verdict.h"

#define PLUMBING_DEPTH 40

#define RUST_PANIC_FRAMES                                                                          \
    "rust_panic rust_begin_unwind __rustc::rust_begin_unwind core::panicking::panic_fmt "          \
    "std::panicking::rust_panic_with_hook std::panicking::panic_with_hook"
#define RUST_UNWOUND_FRAMES                                                                        \
    "core::panicking::panic_cannot_unwind core::panicking::panic_in_cleanup core::panicking::panic_no_unwind"

#define ADVICE_UNWOUND                                                                             \
    "the marked frame is only where the panic could unwind no further; its message says where it began"
#define ADVICE_SMASHED                                                                             \
    "the overrun array belongs to the marked function, but a callee may have written it; a build " \
    "made with -fsanitize=address stops at the write"
#define ADVICE_TERMINATE "the usual reason is a std::thread destroyed while still joinable"
#define ADVICE_REPORTED "the sanitizer's message says where the memory came from"

/* The runtimes whose signs must be checked against the stack. */
typedef enum {
    RUNTIME_ANY,
    RUNTIME_RUST,
    RUNTIME_GO,
} Runtime;

typedef struct {
    const char *sign; /* a pattern of the message, or names of functions */
    const char *kind;
    const char *summary; /* \1 is the pattern's first group */
    const char *advice;
    Runtime runtime;
} Sign;

/* The first match wins. A group may take only an identifier or a number, never free text. */
static const Sign message_signs[] = {
    {"Sanitizer: (heap-use-after-free|bad-free|alloc-dealloc-mismatch|new-delete-type-mismatch)",
     "heap-corruption", "\\1, caught by a sanitizer", ADVICE_REPORTED},
    {"Sanitizer: attempting double-free", "heap-corruption", "double free, caught by a sanitizer",
     ADVICE_REPORTED},
    {"Sanitizer: attempting free", "heap-corruption", "invalid free, caught by a sanitizer",
     ADVICE_REPORTED},
    {"Sanitizer: ([a-z-]+-(?:buffer-overflow|buffer-underflow|param-overlap)|container-overflow)",
     "buffer-overflow", "\\1, caught by a sanitizer", ADVICE_REPORTED},
    {"Sanitizer: (stack-use-after-[a-z]+|use-after-poison)", "invalid-address",
     "\\1, caught by a sanitizer", ADVICE_REPORTED},
    {"Sanitizer: stack-overflow|has overflowed its stack|fatal error: stack overflow|"
     "goroutine stack exceeds|Cannot recover from stack overflow",
     "stack-overflow", "stack overflow, caught by its runtime"},
    {"JavaScript heap out of memory", "out-of-memory", "it ran out of JavaScript heap",
     "look for a leak, or raise --max-old-space-size"},
    {"(?:memory allocation of|failed to allocate) (\\d+) bytes", "out-of-memory",
     "an allocation of \\1 bytes failed"},
    {"throwing an instance of 'std::bad_alloc'|exception of type std::bad_alloc", "out-of-memory",
     "an allocation failed (uncaught std::bad_alloc)"},
    {"Sanitizer: (?:out of memory|allocator is out|requested allocation size)|"
     "runtime: out of memory|insufficient memory for the Java|java\\.lang\\.OutOfMemoryError|"
     "OutOfMemory encountered|process out of memory|Fatal (?:process|JavaScript) (?:OOM|out of memory)|overflow allocating",
     "out-of-memory", "it ran out of memory"},

    {"\\*\\*\\* stack smashing detected", "buffer-overflow",
     "an array on the stack was overrun (stack smashing)", ADVICE_SMASHED},
    {"\\*\\*\\* (?:buffer overflow detected|bit out of range)", "buffer-overflow",
     "buffer overflow, stopped by _FORTIFY_SOURCE"},
    {"\\*\\*\\* (?:%n in writable|invalid (?:%N\\$ use|\\w+ call)|longjmp causes)", "abort",
     "misuse of the C library, stopped by _FORTIFY_SOURCE"},
    {"^free\\(\\): double free", "heap-corruption", "double free",
     "this is the second free; a build made with -fsanitize=address shows the first, as does valgrind"},
    {"^double free", "heap-corruption", "double free or heap corruption", ADVICE_HEAP},
    {"^(?:free|realloc|munmap_chunk)\\(\\): invalid pointer", "heap-corruption",
     "it freed a pointer that malloc did not return, or a corrupt block",
     "check where that pointer came from; if it is sound, " ADVICE_HEAP},
    {"^(?:(?:malloc|calloc|free|realloc|malloc_consolidate|tcache_thread_shutdown|_int_\\w+)\\(\\)"
     "|corrupted (?:size|double-linked)|invalid fastbin|Fatal glibc error: malloc)|"
     "malloc\\.c:\\d+: \\w+: Assertion",
     "heap-corruption", "heap corruption, found by malloc's checks", ADVICE_HEAP},

    {"pure virtual method called", "bad-call", "call of a pure virtual method",
     "the object was under construction, being destroyed or already gone"},
    {"(?:throwing an instance of '|uncaught exception of type )([\\w:]{1,80}(?: (?:const|int|long|char)\\b){0,3}\\*?)",
     "uncaught-exception", "uncaught C++ exception \\1"},
    {"terminate called without an active exception", "abort",
     "std::terminate was called with no exception", ADVICE_TERMINATE},
    {"terminate called|libc\\+\\+abi: terminating", "uncaught-exception", "uncaught C++ exception"},
    {"^Uncaught (\\w{0,40}Error)\\b", "uncaught-exception", "uncaught JavaScript \\1"},
    {"^thread .* panicked at", "panic", "Rust panic", .runtime = RUNTIME_RUST},
    {"^panic: runtime error: invalid memory address or nil", "panic",
     "Go panic: nil pointer dereference", .runtime = RUNTIME_GO},
    {"^panic: runtime error: (index out of range|slice bounds out of range|integer divide by zero)",
     "panic", "Go panic: \\1", .runtime = RUNTIME_GO},
    {"^panic: ", "panic", "Go panic", .runtime = RUNTIME_GO},
    {"^fatal error: .*\\n\\[signal SIGSEGV.* code=0x1 addr=0x[0-9a-f]{1,4} ", "null-pointer",
     "access through a null pointer, caught by the Go runtime", .runtime = RUNTIME_GO},
    {"^fatal error: .*\\n\\[signal SIG(?:SEGV|BUS)", "invalid-address",
     "access to an invalid address, caught by the Go runtime", .runtime = RUNTIME_GO},
    {"^fatal error: (all goroutines are asleep|concurrent map (?:writes|read and map write))",
     "panic", "fatal error in the Go runtime: \\1", .runtime = RUNTIME_GO},
    {"^fatal error: (?!unexpected signal)", "panic", "fatal error in the Go runtime",
     .runtime = RUNTIME_GO},
    {"pthread_mutex_lock\\.c:\\d+|tpp\\.c:\\d+", "assertion", "an assertion about a mutex failed",
     "the mutex is uninitialised, freed or overwritten, or another thread than its owner unlocked it"},
    {"[Aa]ssertion\\b.*\\bfailed|code should not be reached|Check failed: |^ASSERT(?::| failure)|"
     "^#  Internal Error",
     "assertion", "an assertion failed"},
    {"^Fatal Python error: (?!Segm|Abort|Bus error|Floating|Illegal)", "abort",
     "fatal error in the Python interpreter"},
    {"runtime error: .*(?:division by zero|overflow|shift exponent)", "arithmetic",
     "undefined arithmetic, caught by a sanitizer"},
    {"runtime error: .*null pointer", "null-pointer",
     "use of a null pointer, caught by a sanitizer"},
    {"runtime error: index .* out of bounds", "buffer-overflow",
     "index out of bounds, caught by a sanitizer"},
    {"LeakSanitizer: detected memory leaks", "abort", "memory leaks, found by a sanitizer at exit"},
    {"(?:ERROR|WARNING): (\\w{1,20}Sanitizer): (?!SEGV|BUS|FPE|ILL|ABRT)", "abort",
     "\\1 found an error"},
    {"[Oo]ut of memory|memory exhausted", "out-of-memory", "it ran out of memory"},
};

static const Sign frame_signs[] = {
    {"__stack_chk_fail", "buffer-overflow", "an array on the stack was overrun (stack smashing)",
     ADVICE_SMASHED},
    {"__chk_fail __fdelt_chk", "buffer-overflow", "buffer overflow, stopped by _FORTIFY_SOURCE"},
    {"malloc_printerr __malloc_assert", "heap-corruption",
     "heap corruption, found by malloc's checks", ADVICE_HEAP},
    {"__assert_fail __assert_perror_fail g_assertion_message g_assertion_message_expr "
     "std::__glibcxx_assert_fail log_assert_failed qt_assert qt_assert_x",
     "assertion", "an assertion failed"},
    {"std::alloc::rust_oom alloc::alloc::handle_alloc_error std::__throw_bad_alloc "
     "node::OOMErrorHandler v8::internal::V8::FatalProcessOutOfMemory",
     "out-of-memory", "it ran out of memory"},
    {"__addvsi3 __addvdi3 __subvsi3 __subvdi3 __mulvsi3 __mulvdi3 __negvsi2 __negvdi2 __absvsi2 "
     "__absvdi2",
     "arithmetic", "signed integer overflow, stopped by -ftrapv"},
    {"__cxa_pure_virtual", "bad-call", "call of a pure virtual method"},
    {"__cxa_throw __cxa_rethrow __cxa_call_terminate __clang_call_terminate std::rethrow_exception",
     "uncaught-exception", "uncaught C++ exception"},
    {"std::terminate", "abort", "std::terminate was called", ADVICE_TERMINATE},
    {"v8::internal::Isolate::CreateMessageOrAbort", "uncaught-exception",
     "uncaught JavaScript exception"},
    {"v8::base::OS::Abort", "abort", "fatal error in the JavaScript engine"},
    {"_Py_FatalErrorFunc _Py_FatalErrorFormat Py_FatalError", "abort",
     "fatal error in the Python interpreter"},
    {"__sanitizer::Die", "abort", "a sanitizer found an error"},
    {RUST_PANIC_FRAMES, "panic", "Rust panic", .runtime = RUNTIME_RUST},
    {"runtime.gopanic runtime.fatalpanic", "panic", "Go panic", .runtime = RUNTIME_GO},
    {"runtime.newstack", "stack-overflow", "stack overflow, caught by its runtime"},
    {"runtime.fatalthrow", "panic", "fatal error in the Go runtime", .runtime = RUNTIME_GO},
    {"g_log g_logv g_log_structured g_log_structured_standard g_log_structured_array", "abort",
     "it logged a fatal error through GLib"},
    {"qFatal QMessageLogger::fatal", "abort", "it logged a fatal error through Qt"},
};

/* A program that printed a panic and lived on may die of something else later. */
static bool chose_to_die(const Clues *clues)
{
    const json_t *fault = json_object_get(clues->evidence, "fault");
    const char *access = json_get_text(json_object_get(fault, "instruction"), "access");
    if (fault)
        return g_strcmp0(access, "trap") == 0 || json_get_int(fault, "number") == SIGTRAP;
    return clues->crash->signal == SIGABRT || clues->crash->signal == SIGTRAP ||
           clues_self_sent(clues);
}

/* Some runtimes catch a fault, say what it means and only then abort. */
static bool explains_fault(const Clues *clues, const Sign *sign)
{
    return json_get_bool(json_object_get(clues->evidence, "fault"), "reraised") &&
           (g_str_has_prefix(sign->summary, "Go panic") ||
            g_str_equal(sign->kind, "stack-overflow"));
}

/* Any program may print "panic: ", and a Rust program may outlive a panic. */
static bool stack_denies(const Clues *clues, const Sign *sign)
{
    if (sign->runtime == RUNTIME_GO)
        return clues_frame(clues, "abort raise", PLUMBING_DEPTH) &&
               !clues_frame(clues, "runtime.crash runtime.dieFromSignal", SIZE_MAX);
    return sign->runtime == RUNTIME_RUST &&
           clues_frame(clues, "std::process::abort", PLUMBING_DEPTH) &&
           !clues_frame(clues, RUST_PANIC_FRAMES, SIZE_MAX);
}

static json_t *verdict_from_sign(const Clues *clues, const Sign *sign, const char *summary)
{
    json_t *verdict = verdict_new(sign->kind, "%s", summary);
    bool unwound =
        sign->runtime == RUNTIME_RUST && clues_frame(clues, RUST_UNWOUND_FRAMES, PLUMBING_DEPTH);
    return verdict_advise(verdict, unwound ? ADVICE_UNWOUND : sign->advice);
}

json_t *verdict_from_message(const Clues *clues)
{
    if (!clues->message)
        return NULL;
    bool chosen = chose_to_die(clues);
    g_autofree char *message = g_utf8_make_valid(clues->message, -1);

    for (const Sign *sign = message_signs; sign < message_signs + G_N_ELEMENTS(message_signs);
         sign++) {
        if (!chosen && !explains_fault(clues, sign))
            continue;
        g_autoptr(GRegex) pattern = g_regex_new(sign->sign, G_REGEX_MULTILINE, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, message, 0, &match) || stack_denies(clues, sign))
            continue;
        g_autofree char *summary = g_match_info_expand_references(match, sign->summary, NULL);
        json_t *verdict = verdict_from_sign(clues, sign, summary);
        verdict_add(verdict, EVIDENCE_MESSAGE);
        return verdict;
    }
    return NULL;
}

json_t *verdict_from_frames(const Clues *clues)
{
    for (size_t i = 0; chose_to_die(clues) && i < G_N_ELEMENTS(frame_signs); i++) {
        const Sign *sign = &frame_signs[i];
        const json_t *frame = clues_frame(clues, sign->sign, PLUMBING_DEPTH);
        /* Past the plumbing, such a function is only a caller: g_log's handler may abort. */
        if (!frame || !json_get_text(frame, "folded"))
            continue;
        json_t *verdict = verdict_from_sign(clues, sign, sign->summary);
        verdict_add(verdict, "it died in %s", json_get_text(frame, "function"));
        return verdict;
    }
    return NULL;
}
