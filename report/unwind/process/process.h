#pragma once

/* The crashed process, the same whether it comes from a core, from ptrace, or from no more than a
 * journal entry. */

#include <elf.h>

#include "base/json.h"
#include "report/unwind/process/arch.h"
#include "report/unwind/process/mappings.h"

#define SIGINFO_SIZE 32 /* as much of a siginfo_t as has meaning here */
#define READING_SECONDS 300

#define SIGNAL_FRAME_LIMIT 16384 /* with the largest vector registers */
#define THREAD_LOCAL_REACH 16384 /* from the thread pointer to the libraries' variables */

typedef struct {
    int number; /* 0: none */
    bool has_code, has_address;
    int code;
    uint64_t address;
    int32_t sender_pid; /* if the code is not positive */
    uint32_t sender_uid;
    int32_t syscall; /* for SIGSYS */
} Signal;

typedef struct {
    int32_t tid;
    Registers registers; /* none known without a core */
    uint64_t blocked;    /* its signal mask */
    uint64_t tls;        /* glibc puts this at the top of a thread's own stack */
} Thread;

typedef struct Core Core;

typedef struct {
    const Arch *arch;
    int32_t pid;
    uint32_t uid;
    char comm[17];
    char command[81]; /* the start of the command line */
    int64_t ended;    /* a time, in microseconds, by which it had crashed */
    Signal signal;
    Signal handled_fault; /* one that ptrace saw go to a handler */
    GArray *threads;      /* of Thread, the crashing one first; never empty */
    GArray *mappings;
    GBytes *auxv; /* may be NULL */

    /* At most one of these. */
    Core *core;
    int live_fd;
} Process;

/* @fd is the core or /proc/PID/mem, or -1. What is wrong with it goes to @gaps, unless the request
 * has nothing else to go by. */
Process *process_open(const json_t *request, int fd, json_t *gaps, GError **error);
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

bool process_read(Process *process, uint64_t address, void *buffer, size_t size);
bool process_read_word(Process *process, uint64_t address, uint64_t *word);

/* Reads only what is at hand, never going back in a compressed core. */
bool process_peek(Process *process, uint64_t address, void *buffer, size_t size);

/* Whether @address can be read without unpacking much. */
bool process_is_near(const Process *process, uint64_t address);

bool process_signalled_itself(const Process *process);

/* An AT_ value, or 0. */
uint64_t process_auxv(const Process *process, uint64_t type);

static inline Thread *process_thread(const Process *process, size_t index)
{
    return &g_array_index(process->threads, Thread, index);
}

Signal signal_parse(const uint8_t info[SIGINFO_SIZE]);

/* Whether the processor can raise @number, and whether it did raise @signal. */
bool signal_can_be_fault(int number);
bool signal_is_fault(const Signal *signal);
bool signal_was_sent(const Signal *signal);
