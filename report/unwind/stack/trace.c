#include "report/unwind/stack/trace.h"

#include "report/unwind/stack/stride.h"

#define CRASHED_DEPTH ((size_t)1 << 20) /* twice what fits in the usual 8 MiB */
#define GLANCE_DEPTH 4096
#define SKIP_DEPTH 1024 /* how often a walk looks whether it is in a runaway recursion */
#define OTHER_DEPTH 512
#define REGISTERS_KEPT 128
#define INTERRUPTION_LIMIT 256

static Trace *trace_new(void)
{
    Trace *trace = g_new0(Trace, 1);
    trace->frames = g_array_new(false, false, sizeof(Frame));
    trace->registers = g_array_new(false, false, sizeof(Registers));
    trace->interruptions = g_array_new(false, false, sizeof(Interruption));
    return trace;
}

void trace_free(Trace *trace)
{
    g_array_unref(trace->frames);
    g_array_unref(trace->registers);
    g_array_unref(trace->interruptions);
    g_free(trace);
}

static Trace *walk(Process *process, Stepper *stepper, Registers registers, size_t depth)
{
    const Arch *arch = process->arch;
    Trace *trace = trace_new();
    size_t count = 0;
    for (bool exact = true; registers.known && !trace->too_deep;) {
        if (count < REGISTERS_KEPT)
            g_array_append_val(trace->registers, registers);
        Frame frame = {registers.pc, exact};
        uint64_t sp = registers.values[arch->sp];
        Step step = stepper_step(stepper, &registers, exact);
        frame.signal_return = step == STEP_SIGNAL;
        if (count == trace->frames->len)
            g_array_set_size(trace->frames, count + 256);
        g_array_index(trace->frames, Frame, count++) = frame;

        trace->complete = step == STEP_END;
        if (step == STEP_END || step == STEP_LOST)
            break;
        if (step == STEP_SIGNAL) {
            if (trace->interruptions->len == INTERRUPTION_LIMIT)
                break;
            Interruption interruption = {count, sp, registers};
            g_array_append_val(trace->interruptions, interruption);
        } else if (registers.values[arch->sp] == sp && registers.pc == frame.pc) {
            break;
        }
        exact = step == STEP_SIGNAL || step == STEP_INJECTED;
        trace->too_deep = count == depth;
        if (count % SKIP_DEPTH == 0 && !trace->too_deep && !trace->skipped && !exact) {
            g_array_set_size(trace->frames, count);
            trace->skipped = stride_skip(process, stepper, trace->frames, &registers);
            trace->skipped_at = count - 1;
        }
    }
    g_array_set_size(trace->frames, count);
    return trace;
}

static const json_t *find_recorded(const Modules *modules, size_t index)
{
    const Thread *thread = process_thread(modules->process, index);
    const json_t *threads =
        json_object_get(json_object_get(modules->request, "recorded"), "threads");
    json_each (item, threads) {
        const json_t *frames = json_object_get(item, "frames");
        uint64_t pc = (uint64_t)json_get_int(json_array_get(frames, 0), "pc");
        if (json_get_int(item, "tid") == thread->tid &&
            (!thread->registers.known || pc == thread->registers.pc))
            return frames;
    }
    return NULL;
}

static Trace *replay(Stepper *stepper, const json_t *recorded, bool *has_handler)
{
    static const char *const trampolines[] = {"__restore_rt", "__kernel_rt_sigreturn", NULL};
    Trace *trace = trace_new();
    trace->recorded = recorded;
    bool exact = true;
    json_each (item, recorded) {
        Frame frame = {(uint64_t)json_get_int(item, "pc"), exact};
        frame.signal_return = !exact && (stepper_is_signal_return(stepper, frame.pc) ||
                                         name_is_any(json_get_text(item, "function"), trampolines));
        g_array_append_val(trace->frames, frame);
        trace->complete = !exact && stepper_is_outermost(stepper, frame.pc);
        exact = frame.signal_return;
        *has_handler |= frame.signal_return;
    }
    return trace;
}

Trace *trace_thread(Modules *modules, Stepper *stepper, size_t index, bool needs_memory)
{
    Process *process = modules->process;
    const Registers *registers = &process_thread(process, index)->registers;
    const json_t *recorded = find_recorded(modules, index);
    bool has_handler = false;
    if (recorded && !needs_memory &&
        !process_is_near(process, registers->values[process->arch->sp])) {
        g_autoptr(Trace) replayed = replay(stepper, recorded, &has_handler);
        /* The rest of another thread's stack is not worth the pass. */
        if (index > 0 || (replayed->complete && !has_handler))
            return g_steal_pointer(&replayed);
    }

    size_t depth = json_get_bool(modules->request, "glance") ? GLANCE_DEPTH : CRASHED_DEPTH;
    g_autoptr(Trace) walked = walk(process, stepper, *registers, index ? OTHER_DEPTH : depth);
    if (!walked->complete && json_array_size(recorded) > walked->frames->len)
        return replay(stepper, recorded, &has_handler);
    return g_steal_pointer(&walked);
}
