#pragma once

/* Why a program crashed, from the evidence alone. Where that does not decide it, the kind is
 * "unknown". A summary is Pulsar's own words: of the program's it holds at most a type's name. */

#include "base/json.h"
#include "report/crash.h"

/* How evidence begins that only points at another field, which the text shows beside it. */
#define EVIDENCE_MESSAGE "its last words say so"
#define EVIDENCE_ADDRESS "the fault address is "

typedef enum {
    INTENT_NONE,  /* a fault, an abort, a watchdog; also when it cannot be told */
    INTENT_SELF,  /* it signalled itself, outside abort() and outside a fault handler */
    INTENT_OTHER, /* another process sent the signal, and not a service manager */
} Intent;

/* All but @crash may be NULL. */
typedef struct {
    const Crash *crash;
    const json_t *evidence; /* the unwinder's */
    const json_t *lines;    /* log lines, as from journal_process_lines() */
    const char *message;    /* the last words */
    const char *sender;     /* the name of the process that sent the signal */
} Clues;

/* Raw {kind, summary, evidence: [sentence], advice}. */
json_t *cause_find(const Clues *clues);

/* Whether somebody meant the process to die. */
Intent cause_intent(const Clues *clues);

/* The process that sent the signal, if that was another and it has a PID; else 0. */
pid_t cause_sender(const Clues *clues);
