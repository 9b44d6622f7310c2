#include "report/unwind/client.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/paths.h"
#include "report/unwind/wire.h"

#define DOWNLOAD_ROUNDS 4

static json_t *encode_bytes(const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    return json_text(text);
}

static json_t *encode_process(const StoppedProcess *process)
{
    json_t *threads = json_array();
    for (size_t i = 0; i < process->thread_count; i++) {
        const StoppedThread *thread = &process->threads[i];
        json_array_append_new(
            threads, json_pack("{si so}", "tid", thread->tid, "registers",
                               encode_bytes(&thread->registers, sizeof thread->registers)));
    }
    const siginfo_t *handled = process->handled_fault;
    return json_pack("{so so so*}", "threads", threads, "signal",
                     encode_bytes(&process->signal, sizeof process->signal), "handled_fault",
                     handled ? encode_bytes(handled, sizeof *handled) : NULL);
}

static json_t *encode_request(const UnwindRequest *request)
{
    const Crash *crash = request->crash;
    json_t *tree = json_pack("{sb sb sb sb sO*}", "describe", request->describe, "deep",
                             request->deep, "debuginfod", request->debuginfod, "glance",
                             request->glance, "recorded", request->recorded);
    json_set_int(tree, "pid", crash->pid);
    json_set_int(tree, "tid", crash->tid);
    json_set_int(tree, "signal", crash->signal);
    json_set_int(tree, "time", crash->time);
    json_set_int(tree, "logged", crash->logged);
    json_set_bool(tree, "foreign", crash->foreign);
    json_set_bool(tree, "core_truncated", crash->core_truncated);
    json_set_text(tree, "core_path", crash->core_path);
    json_set_text(tree, "executable", crash->executable);
    json_set_text(tree, "thread_name", crash->thread_name);
    json_set_text(tree, "maps", crash->maps);
    json_set_text(tree, "mountinfo", crash->mountinfo);
    if (request->process)
        json_object_set_new(tree, "process", encode_process(request->process));
    return tree;
}

/* Only the tracer may open a process's memory, so that is done on this side. */
static int open_memory(const UnwindRequest *request, GError **error)
{
    if (!request->process)
        return request->crash->core_path ? file_open(request->crash->core_path, error) : -1;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", request->process->threads[0].tid);
    return file_open(path, error);
}

static json_t *run_unwinder(const json_t *request, int memory, int *status, GError **error)
{
    g_auto(Fd) input = memfd_create("request", MFD_CLOEXEC);
    g_auto(Fd) output = memfd_create("evidence", MFD_CLOEXEC);
    if (input < 0 || output < 0 || !wire_write(input, request)) {
        fail_errno(error, errno, "cannot start the unwinder");
        return NULL;
    }

    g_autofree char *program = paths_program(PROGRAM_UNWINDER);
    const char *argv[] = {program, NULL};
    const int memory_there = WIRE_MEMORY_FD;
    GPid pid = 0;
    /* It closes stray descriptors itself, which lets GLib use posix_spawn(). */
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
            NULL, input, output, -1, &memory, &memory_there, memory >= 0, &pid, NULL, NULL, NULL,
            error)) {
        g_prefix_error(error, "cannot start the unwinder: ");
        return NULL;
    }
    /* It sets its own alarm before it reads anything hostile. */
    (void)TEMP_FAILURE_RETRY(waitpid(pid, status, 0));

    json_t *answer = *status == 0 ? wire_read(output) : NULL;
    if (answer)
        return answer;
    if (!WIFSIGNALED(*status)) {
        fail(error, PULSAR_ERROR_FAILED, "the unwinder gave no answer");
    } else if (WTERMSIG(*status) == SIGALRM) {
        fail(error, PULSAR_ERROR_FAILED, "the unwinder ran out of time");
    } else {
        g_autofree char *name = format_signal(WTERMSIG(*status));
        fail(error, PULSAR_ERROR_FAILED, "the unwinder died of %s", name);
    }
    return NULL;
}

static bool crashed(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGABRT;
}

static json_t *ask(json_t *request, int memory, GError **error)
{
    int status = 0;
    g_autoptr(GError) run_error = NULL;
    json_t *answer = run_unwinder(request, memory, &status, &run_error);
    if (crashed(status) && !json_get_bool(request, "glance")) {
        /* Damaged or enormous debug information is the likely cause, and names need none. */
        json_set_bool(request, "without_dwarf", true);
        answer = run_unwinder(request, memory, &status, NULL);
    }
    if (!answer)
        g_propagate_error(error, g_steal_pointer(&run_error));
    return answer;
}

/* The process that reads hostile files never has the network: it says what it lacks, another
 * fetches that, and it starts again. A program leads on to more frames, and those to more files. */
static json_t *ask_with_downloads(json_t *request, int memory, GError **error)
{
    json_t *downloads = json_object();
    json_object_set_new(request, "downloads", downloads);
    g_autoptr(json_t) gaps = json_array();
    json_t *answer = ask(request, memory, error);
    for (int round = 0;
         round < DOWNLOAD_ROUNDS && json_object_get(answer, "wanted") && json_array_size(gaps) == 0;
         round++) {
        g_autoptr(json_t) order = json_pack("{sO}", "download", json_object_get(answer, "wanted"));
        int status = 0;
        g_autoptr(json_t) fetched = run_unwinder(order, -1, &status, NULL);
        json_object_update(downloads, json_object_get(fetched, "downloads"));
        json_array_extend(gaps, json_object_get(fetched, "gaps"));
        json_decref(answer);
        answer = ask(request, memory, error);
    }
    json_object_del(answer, "wanted");
    json_array_extend(json_object_get(answer, "gaps"), gaps);
    return answer;
}

json_t *unwind(const UnwindRequest *request, GError **error)
{
    g_autoptr(json_t) tree = encode_request(request);

    g_autoptr(GError) open_error = NULL;
    g_auto(Fd) memory = open_memory(request, &open_error);
    if (open_error && request->describe) {
        g_propagate_error(error, g_steal_pointer(&open_error));
        return NULL;
    }
    json_set_bool(tree, "has_memory", memory >= 0);
    if (open_error) {
        json_set_text(tree, "open_error", open_error->message);
        json_set_bool(tree, "open_denied", open_error->code == PULSAR_ERROR_DENIED);
    }

    g_autoptr(json_t) answer =
        request->debuginfod ? ask_with_downloads(tree, memory, error) : ask(tree, memory, error);
    if (json_get_text(answer, "error")) {
        fail(error, PULSAR_ERROR_INVALID, "%s", json_get_text(answer, "error"));
        return NULL;
    }
    return g_steal_pointer(&answer);
}
