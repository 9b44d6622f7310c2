#include "report/cause/cause.h"

#include <signal.h>

#include "base/format.h"
#include "report/cause/verdict.h"

#define ABORT_DEPTH 12

static bool called_abort(const Clues *clues)
{
    return clues_frame(clues, "abort runtime.dieFromSignal runtime.crash", ABORT_DEPTH) != NULL;
}

/* raise(SIGABRT) and abort() end alike, so only a stack that shows who called raise tells them
 * apart. The same goes for a handler, which a cut stack would hide. */
static bool signalled_itself(const Clues *clues)
{
    if (!clues_self_sent(clues) || called_abort(clues) ||
        json_object_get(clues->evidence, "fault") || json_get_int(clues->evidence, "in_handler"))
        return false;

    const json_t *sender =
        clues_frame(clues, "raise gsignal kill __kill killpg tgkill __tgkill syscall sigqueue", 4);
    if (!sender)
        sender = clues_frame(clues, "pthread_kill __pthread_kill", 4);
    const json_t *stack = json_object_get(clues->evidence, "stack");
    if (sender && sender != json_array_get(stack, json_array_size(stack) - 1))
        return true;

    /* kill() may reach another thread than the caller, and abort() never uses it. */
    return !sender && json_array_size(stack) > 1 &&
           json_get_int(json_object_get(clues->evidence, "signal"), "code") == SI_USER;
}

/* As a program's own watchdog thread does, to get a core of the thread that hangs. */
static bool sent_by_another_thread(const Clues *clues)
{
    const json_t *top = json_array_get(json_object_get(clues->evidence, "stack"), 0);
    return clues->crash->signal == SIGABRT && clues_self_sent(clues) && !called_abort(clues) &&
           json_get_text(top, "function") && !json_get_text(top, "folded") &&
           json_array_size(json_object_get(clues->evidence, "threads")) > 0;
}

static json_t *verdict_from_signal(const Clues *clues)
{
    g_autofree char *signal = format_signal(clues->crash->signal);
    if (signalled_itself(clues)) {
        json_t *verdict = verdict_new("sent-signal", "it sent itself %s", signal);
        verdict_add(verdict, "the sender is the process itself, outside abort() and any handler");
        return verdict;
    }
    if (sent_by_another_thread(clues)) {
        json_t *verdict = verdict_new("sent-signal", "another of its threads sent %s", signal);
        verdict_add(verdict,
                    "the sender is the process itself, and this thread was not in abort()");
        return verdict_advise(verdict, "the stack shows where this thread was, perhaps stuck");
    }
    if (called_abort(clues) || (clues->crash->signal == SIGABRT && clues_self_sent(clues))) {
        json_t *verdict = verdict_new("abort", "it called abort()");
        verdict_add(verdict, "the process raised %s itself%s", signal,
                    clues->message ? ", after the message below" : "");
        return verdict;
    }

    json_t *verdict = verdict_new("unknown", "%s, cause unknown", signal);
    if (clues_self_sent(clues))
        verdict_add(verdict, "the process raised it itself, perhaps from a fault handler");
    else if (!json_object_get(clues->evidence, "signal"))
        verdict_add(verdict,
                    "without the core, a fault cannot be told from a signal that was sent");
    return verdict;
}

json_t *cause_find(const Clues *clues)
{
    /* The order is that of trust. A sent signal makes whatever was printed beside the point, and a
     * runtime that caught a fault knows more of it than the registers do. */
    json_t *(*const reasonings[])(const Clues *) = {
        verdict_from_sender, verdict_from_message, verdict_from_frames,
        verdict_from_fault,  verdict_from_signal,
    };
    json_t *verdict = NULL;
    for (size_t i = 0; !verdict && i < G_N_ELEMENTS(reasonings); i++)
        verdict = reasonings[i](clues);
    return verdict;
}

Intent cause_intent(const Clues *clues)
{
    if (signalled_itself(clues))
        return INTENT_SELF;
    return clues_killed_on_purpose(clues) ? INTENT_OTHER : INTENT_NONE;
}
