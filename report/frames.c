#include "report/frames.h"

#include <inttypes.h>

static json_t *frame_new(const json_t *found)
{
    static const char *const always[] = {"function", "file", "line", "module"};
    static const char *const at_times[] = {"folded",    "culprit", "repeats",  "cycle",
                                           "arguments", "source",  "tail_call"};
    json_t *frame = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++) {
        json_t *value = json_object_get(found, always[i]);
        json_object_set(frame, always[i], value ? value : json_null());
    }

    /* Outside any module the offset is a bare address, which an overrun may have made of text. */
    uint64_t offset = (uint64_t)json_get_int(found, "offset");
    bool shown = json_is_integer(json_object_get(found, "offset")) &&
                 (json_get_text(found, "module") || !number_spells_text(offset));
    json_object_set_new(frame, "offset", shown ? json_format("0x%" PRIx64, offset) : json_null());
    json_set_bool(frame, "inlined", json_get_bool(found, "inlined"));

    for (size_t i = 0; i < G_N_ELEMENTS(at_times); i++)
        if (json_object_get(found, at_times[i]))
            json_object_set(frame, at_times[i], json_object_get(found, at_times[i]));
    return frame;
}

static json_t *stack_new(const json_t *frames)
{
    json_t *stack = json_array();
    json_each (frame, frames)
        json_array_append_new(stack, frame_new(frame));
    return stack;
}

json_t *frames_of_crash(const Findings *findings)
{
    if (findings->evidence)
        return stack_new(json_object_get(findings->evidence, "stack"));
    const json_t *thread = json_array_get(json_object_get(findings->recorded, "threads"), 0);
    return stack_new(json_object_get(thread, "frames"));
}

json_t *frames_of_other_threads(const Findings *findings)
{
    json_t *threads = json_array();
    json_each (found, json_object_get(findings->evidence, "threads"))
        json_array_append_new(threads, json_pack("{s:I, s:O?, s:o}", "count",
                                                 (json_int_t)json_get_int(found, "count"), "tids",
                                                 json_object_get(found, "tids"), "stack",
                                                 stack_new(json_object_get(found, "stack"))));
    return threads;
}

json_t *frames_culprit(const json_t *stack)
{
    json_each (frame, stack)
        if (json_get_bool(frame, "culprit"))
            return frame;
    return NULL;
}
