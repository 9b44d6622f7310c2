#pragma once

/* Runs pulsar-unwind: a core or a stopped process in, evidence out. It parses hostile ELF, so it
 * is a confined child that may fail without taking the report with it.
 *
 * The evidence is a raw tree. Addresses are integers (64 bits, wrapped); what is unknown is left
 * out.
 *
 *   architecture  "x86-64" or "aarch64"
 *   process       {pid, uid, comm, executable, arguments[], environment[], time}, with `describe`
 *   thread        {tid, name}
 *   signal        {number, code, address, sender_pid, sender_uid, syscall, syscall_name}: the
 *                 fatal one
 *   fault         what the processor refused, be it fatal itself or re-raised by a handler:
 *                 {number, code, address, reraised, pc, sp, registers {NAME: value}, instruction}.
 *                 Or {number, code, sender_pid, sender_uid, reraised}, where a handler passed on a
 *                 signal from another process
 *     origin      of the bad pointer, where its bits tell: "freed" or "truncated"
 *     instruction {text, access, base, index, address, divisor}. access is "read", "write", "call",
 *                 "jump", "return", "divide" or "trap"; base, index and divisor name registers;
 *                 address is where its memory operand pointed. Where pc itself is bad, this is
 *                 the call that led there, if that can be told. A division has divisor_value.
 *   in_handler    the signal, fault or not, whose handler is on the crashing stack; -1 if unknown
 *   mappings      [{start, end, permissions "rw-p", path, offset}]: those at and on either side
 *                 of the fault address, the operand address and its base, pc and sp. path may be
 *                 "[stack]"
 *   message       glibc's or GLib's abort message
 *   exception     libstdc++'s words for an uncaught exception; what() only of standard classes
 *   stack         [frame], innermost first
 *     frame       {function, file, line, module (a file name), offset, inlined}, and at times:
 *       folded    "abort", "panic", "handler", "wait" or "start-up": plumbing, named by symbol
 *       tail_call true where it had jumped away, and is inferred from its caller
 *       culprit   true on the one frame to look at first
 *       repeats   with `cycle`: that many frames, from this one, stand for so many rounds
 *       arguments [{name, value}], and `source` [{line, text}]: with `deep`
 *   threads       [{count, tids[], stack}]: the other threads, merged by identical stack
 *   modules       [{name, path, file, deleted, build_id, package, version}]: the executable and
 *                 those on a stack. file is where this machine has the very file that was mapped
 *   gaps          [{what, why, remedy}]: what is missing, in lower-case words for people. One for
 *                 missing debug information has the module's `path` too */

#include <signal.h>
#include <sys/user.h>

#include "base/json.h"
#include "report/crash.h"

typedef struct {
    pid_t tid;
    struct user_regs_struct registers;
} StoppedThread;

/* A process that the caller holds stopped under ptrace. */
typedef struct {
    siginfo_t signal;
    const siginfo_t *handled_fault; /* an earlier fault that the crashing thread caught, or NULL */
    const StoppedThread *threads;   /* the crashing one first */
    size_t thread_count;
} StoppedProcess;

typedef struct {
    /* Its core_path, maps, executable and so on are used where set. With neither core nor
     * process, the recorded frames are symbolized. */
    const Crash *crash;
    const json_t *recorded; /* from recorded_parse(), or NULL */
    const StoppedProcess *process;

    bool describe;   /* fill in `process` from the core, for a crash with no journal entry */
    bool deep;       /* add scalar arguments and source lines */
    bool debuginfod; /* the user asked for downloads */

    /* For a notification: no DWARF, no other threads, and only the first few megabytes of the
     * core, so the time does not depend on its size. */
    bool glance;
} UnwindRequest;

/* A missing, cut or unreadable core gives what evidence remains, with gaps. With `describe`, a
 * file that is no core is an error. So is an unwinder that cannot start, dies or runs too long. */
json_t *unwind(const UnwindRequest *request, GError **error);
