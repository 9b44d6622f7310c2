#include "agent/sandbox/init/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The kernel reads these arguments as 32 bits, so the rest must not count. */
#define LOW_BITS 0xffffffffU

/* They look absent, so that programs do without. */
static const int absent[] = {
    SCMP_SYS(add_key), /* the session's keyring holds passwords and tickets */
    SCMP_SYS(keyctl),         SCMP_SYS(request_key),
    SCMP_SYS(syslog),         /* the kernel's part of the journal */
    SCMP_SYS(io_uring_setup), /* it makes sockets unseen by this filter */
};

static const struct {
    int call;
    unsigned argument;
    unsigned value;
} denied[] = {
    {SCMP_SYS(ioctl), 1, TIOCSTI},
    {SCMP_SYS(ioctl), 1, TIOCLINUX},
    {SCMP_SYS(socket), 0, AF_VSOCK},
};

static int add_rules(scmp_filter_ctx filter)
{
    /* 32-bit programs get the same rules; those of any other kind are killed. */
    int result = 0;
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        result = seccomp_arch_add(filter, SCMP_ARCH_X86);
    if (seccomp_arch_native() == SCMP_ARCH_AARCH64)
        result = seccomp_arch_add(filter, SCMP_ARCH_ARM);

    for (size_t i = 0; i < COUNT(absent) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0);
    for (size_t i = 0; i < COUNT(denied) && result == 0; i++)
        result = seccomp_rule_add(
            filter, SCMP_ACT_ERRNO(EPERM), denied[i].call, 1,
            SCMP_CMP(denied[i].argument, SCMP_CMP_MASKED_EQ, LOW_BITS, denied[i].value));
    return result;
}

int filter_load(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? add_rules(filter) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result;
}
