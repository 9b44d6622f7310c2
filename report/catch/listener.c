#include "report/catch/listener.h"

#include <limits.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "report/catch/transcript.h"

#define FIRST_CALLS 10000
#define CALLS_A_SECOND 1000
#define CHUNK_BYTES 65536

struct Listener {
    Transcript transcript;
    int64_t started;
    int64_t calls;
    bool tireless, gave_up;
};

Listener *listener_new(bool tireless)
{
    Listener *listener = g_rc_box_new0(Listener);
    listener->started = g_get_monotonic_time();
    listener->tireless = tireless;
    return listener;
}

Listener *listener_ref(Listener *listener)
{
    return g_rc_box_acquire(listener);
}

static void listener_clear(void *listener)
{
    transcript_clear(&((Listener *)listener)->transcript);
}

void listener_unref(Listener *listener)
{
    g_rc_box_release_full(listener, listener_clear);
}

static bool read_memory(pid_t tid, uint64_t address, void *buffer, size_t size)
{
    const struct iovec ours = {buffer, size};
    const struct iovec theirs = {GSIZE_TO_POINTER(address),
                                 size}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool copy_bytes(Listener *listener, pid_t tid, uint64_t address, size_t size)
{
    char bytes[CHUNK_BYTES];
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = MIN(size - done, sizeof bytes);
        if (!read_memory(tid, address + done, bytes, step))
            return false;
        transcript_add(&listener->transcript, bytes, step);
    }
    return true;
}

static bool copy_vector(Listener *listener, pid_t tid, uint64_t address, size_t size)
{
    struct iovec part;
    for (size_t i = 0; size > 0 && i < IOV_MAX; i++, size -= part.iov_len) {
        if (!read_memory(tid, address + i * sizeof part, &part, sizeof part))
            return false;
        part.iov_len = MIN(part.iov_len, size);
        if (!copy_bytes(listener, tid, (uintptr_t)part.iov_base, part.iov_len))
            return false;
    }
    return true;
}

static bool copy_written(Listener *listener, pid_t tid, const SystemCall *entry, int64_t size)
{
    if ((int)entry->entry.args[0] != STDERR_FILENO || size <= 0)
        return true;
    if (entry->entry.nr == SYS_write)
        return copy_bytes(listener, tid, entry->entry.args[1], (size_t)size);
    return entry->entry.nr != SYS_writev ||
           copy_vector(listener, tid, entry->entry.args[1], (size_t)size);
}

void listener_note(Listener *listener, pid_t tid, const SystemCall *entry, const SystemCall *exit)
{
    int64_t seconds = (g_get_monotonic_time() - listener->started) / G_USEC_PER_SEC;
    bool spent = !listener->tireless && ++listener->calls > FIRST_CALLS + seconds * CALLS_A_SECOND;
    /* With a part missing, earlier words would pass for the last, and a secret lack its label. */
    listener->gave_up |= spent || !copy_written(listener, tid, entry, exit->exit.rval);
}

bool listener_listens(const Listener *listener)
{
    return listener && !listener->gave_up;
}

json_t *listener_take_lines(Listener *listener, int64_t time, size_t most)
{
    return listener_listens(listener) ? transcript_take_lines(&listener->transcript, time, most)
                                      : NULL;
}
