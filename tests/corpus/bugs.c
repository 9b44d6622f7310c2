/* Seeded bugs, chosen by the first argument. A BUG comment marks the line that each should be
 * blamed on. */

// NOLINTBEGIN: every function here is wrong on purpose
#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Keeps a value from the optimiser, and a call from becoming a jump. */
#define HIDE(value) __asm__ volatile("" : "+r"(value) : : "memory")
#define KEEP() __asm__ volatile("" : : : "memory")

typedef struct {
    long key[3];
    long value;
} Entry;

static inline __attribute__((always_inline)) void store(Entry *entry, long value)
{
    entry->value = value; /* BUG null-write thread handler */
}

static void null_write(void)
{
    Entry *entry = NULL;
    HIDE(entry);
    store(entry, 7);
}

static void null_string(void)
{
    const char *name = NULL;
    HIDE(name);
    size_t length = strlen(name); /* BUG null-string */
    HIDE(length);
}

static void wild_read(void)
{
    volatile long *pointer = (long *)0xdeadbeef000;
    HIDE(pointer);
    long value = *pointer; /* BUG wild-read */
    HIDE(value);
}

static void unmapped_write(void)
{
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(page, 4096);
    HIDE(page);
    page[8] = 1; /* BUG unmapped-write */
}

static void literal_write(void)
{
    char *text = (char *)"constant";
    HIDE(text);
    text[0] = 'C'; /* BUG literal-write */
}

static void null_call(void)
{
    void (*callback)(void) = NULL;
    HIDE(callback);
    callback(); /* BUG null-call */
    KEEP();
}

static __attribute__((noinline)) int descend(int depth)
{
    volatile char frame[200];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void recursion(void)
{
    int result = descend(0);
    HIDE(result);
}

static void truncated_file(void)
{
    int fd = fileno(tmpfile());
    volatile char *bytes = mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0);
    char byte = bytes[4096]; /* BUG truncated-file */
    HIDE(byte);
}

static void zero_divisor(void)
{
    int total = 100;
    int count = 0;
    HIDE(total);
    HIDE(count);
    int mean = total / count; /* BUG zero-divisor */
    HIDE(mean);
}

static void trap(void)
{
    KEEP();
    __builtin_trap(); /* BUG trap */
}

static void assertion(void)
{
    int balance = -5;
    HIDE(balance);
    assert(balance >= 0); /* BUG assertion */
}

static void double_free(void)
{
    char *block = malloc(40);
    char *alias = block;
    HIDE(alias);
    free(block);
    free(alias); /* BUG double-free */
    KEEP();
}

static void heap_overrun(void)
{
    char *block = malloc(24);
    HIDE(block);
    memset(block, 0xff, 48);
    KEEP();
    block = malloc(4096); /* BUG heap-overrun */
    HIDE(block);
}

static void stack_smash(void)
{
    char name[16];
    char *cursor = name;
    HIDE(cursor);
    memset(cursor, 1, 40);
    KEEP();
} /* BUG stack-smash */

static void fortified_copy(void)
{
    char name[8];
    const char *input = "much longer than eight";
    HIDE(input);
    strcpy(name, input); /* BUG fortified-copy */
    puts(name);
}

static void forbidden_call(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    pid_t parent = getppid(); /* BUG forbidden-call */
    HIDE(parent);
}

static void plain_abort(void)
{
    KEEP();
    abort(); /* BUG abort */
}

static void *work(void *unused)
{
    null_write();
    KEEP();
    return unused;
}

static void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

static void on_fault(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    KEEP();
}

static void behind_handler(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER},
              NULL);
    null_write();
    KEEP();
}

static void use_after_free(void)
{
    Entry *entry = calloc(1, sizeof *entry);
    volatile Entry *alias = entry;
    HIDE(alias);
    free(entry);
    alias->value = 1; /* BUG use-after-free */
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } bugs[] = {
        {"null-write", null_write},
        {"null-string", null_string},
        {"wild-read", wild_read},
        {"unmapped-write", unmapped_write},
        {"literal-write", literal_write},
        {"null-call", null_call},
        {"recursion", recursion},
        {"truncated-file", truncated_file},
        {"zero-divisor", zero_divisor},
        {"trap", trap},
        {"assertion", assertion},
        {"double-free", double_free},
        {"heap-overrun", heap_overrun},
        {"stack-smash", stack_smash},
        {"fortified-copy", fortified_copy},
        {"forbidden-call", forbidden_call},
        {"abort", plain_abort},
        {"thread", in_thread},
        {"handler", behind_handler},
        {"use-after-free", use_after_free},
    };
    for (size_t i = 0; argc > 1 && i < sizeof bugs / sizeof *bugs; i++)
        if (strcmp(argv[1], bugs[i].name) == 0)
            bugs[i].run();
    return 0;
}
// NOLINTEND
