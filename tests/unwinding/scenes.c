/* Usage: scenes SCENE [HEAP_MIB [THREADS]]. Each scene crashes in a way that is hard to unwind. */

#include <assert.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero;
static volatile int sink;
static char *volatile heap;
static pthread_barrier_t started;

static inline __attribute__((always_inline)) void store(int *place)
{
    *place = 1; /* store */
}

KEPT static void fault(void)
{
    store(nowhere + 6); /* fault */
    sink++;
}

KEPT static void null_call(void)
{
    no_function(); /* null_call */
    sink++;
}

KEPT static void in_libc(void)
{
    sink = (int)strlen((char *)nowhere); /* in_libc */
}

KEPT static void in_vdso(void)
{
    sink = (int)time((time_t *)(nowhere + 2));
}

KEPT static void divide(void)
{
    sink = sink / zero; /* divide */
}

KEPT static void failed_assertion(void)
{
    assert(zero == 42); /* failed_assertion */
}

static int odd(int depth);
KEPT static int even(int depth)
{
    sink = zero ? 0 : odd(depth + 1);
    return sink;
}

KEPT static int odd(int depth)
{
    sink = even(depth + 1);
    return sink;
}

KEPT static void overflow(void)
{
    sink = even(0);
}

/* The Thue-Morse sequence never repeats three times over. */
KEPT static int wander(unsigned depth)
{
    if (depth == 5000)
        fault();
    else if (__builtin_parity(depth))
        sink = wander(depth + 1);
    else
        sink = wander(depth + 1) * 3;
    return sink;
}

KEPT static void irregular(void)
{
    sink = wander(0);
}

KEPT static void raise_again(int number)
{
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    sink++;
}

KEPT static void give_up(int number)
{
    sink = number;
    abort();
}

KEPT static void fault_again(int number)
{
    sink = number;
    null_call();
}

static void handle(void (*handler)(int), int flags)
{
    static char alternate[1 << 16];
    (void)sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    (void)sigaction(SIGSEGV, &action, NULL);
    (void)sigaction(SIGFPE, &action, NULL);
    (void)sigaction(SIGALRM, &action, NULL);
}

KEPT static void alarmed(void)
{
    (void)setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    while (!zero)
        sink++;
}

KEPT static void killed(void)
{
    if (fork() == 0)
        _exit(kill(getppid(), SIGSEGV));
    while (!zero)
        (void)pause();
}

KEPT static void forbidden(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    (void)prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    (void)prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    sink = getppid();
}

enum colour {
    RED,
    GREEN
};
KEPT static void paint(int count, bool wet, enum colour colour, const char *name, uint64_t word)
{
    *nowhere = count + wet + (int)colour + *name + (int)word; /* paint */
}

KEPT static void arguments(void)
{
    uint64_t word = 0;
    memcpy(&word, "hunter22", sizeof word);
    paint(-7, true, GREEN, "hunter22", word);
}

KEPT static void *idle(void *unused)
{
    (void)pthread_barrier_wait(&started);
    while (!zero)
        (void)pause();
    return unused;
}

/* One word in eight is noise, so it compresses about as a real heap does. */
static void fill_heap(size_t size)
{
    uint64_t *words = malloc(size + 1);
    uint64_t noise = 88172645463325252U;
    for (size_t i = 0; words && i < size / 8; i++) {
        noise = noise * 6364136223846793005U + 1;
        words[i] = i % 8 ? i % 8 : noise;
    }
    heap = (char *)words;
}

static void start_threads(unsigned count)
{
    pthread_attr_t attributes;
    (void)pthread_attr_init(&attributes);
    (void)pthread_attr_setstacksize(&attributes, 1 << 17);
    (void)pthread_barrier_init(&started, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        (void)pthread_create(&(pthread_t){0}, &attributes, idle, NULL);
    (void)pthread_barrier_wait(&started);
    (void)usleep(count ? 200000 : 0);
}

static const struct {
    const char *name;
    void (*play)(void);
    void (*handler)(int);
    int flags;
} scenes[] = {
    {"fault", fault},
    {"null-call", null_call},
    {"in-libc", in_libc},
    {"in-vdso", in_vdso},
    {"divide", divide},
    {"assert", failed_assertion},
    {"overflow", overflow},
    {"irregular", irregular},
    {"forbidden", forbidden},
    {"arguments", arguments},
    {"raise-blocked", fault, raise_again, 0},
    {"raise-blocked-info", fault, raise_again, SA_SIGINFO},
    {"raise-blocked-alternate", fault, raise_again, SA_ONSTACK},
    {"raise-at-once", fault, raise_again, SA_NODEFER},
    {"raise-at-once-alternate", fault, raise_again, SA_NODEFER | SA_ONSTACK | SA_SIGINFO},
    {"handler-aborts", fault, give_up, 0},
    {"handler-faults", fault, fault_again, 0},
    {"divide-handled", divide, give_up, 0},
    {"null-call-handled", null_call, give_up, 0},
    {"overflow-handled", overflow, give_up, SA_ONSTACK},
    {"alarm-aborts", alarmed, give_up, 0},
    {"killed-handled", killed, raise_again, SA_SIGINFO},
};

int main(int argc, char **argv)
{
    fill_heap(argc > 2 ? strtoul(argv[2], NULL, 10) << 20 : 0);
    start_threads(argc > 3 ? strtoul(argv[3], NULL, 10) : 0);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) != 0)
            continue;
        if (scenes[i].handler)
            handle(scenes[i].handler, scenes[i].flags);
        scenes[i].play(); /* main */
    }
    return 0;
}
