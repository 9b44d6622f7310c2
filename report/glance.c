#include "report/glance.h"

#include "base/format.h"
#include "report/journal/identity.h"
#include "report/journal/recorded.h"
#include "report/unwind/client.h"

SafeDoc *glance_at(const Crash *crash, const Settings *settings, Intent *intent, GError **error)
{
    g_autoptr(json_t) recorded = recorded_parse(crash);
    g_autoptr(json_t) evidence =
        unwind(&(UnwindRequest){.crash = crash, .recorded = recorded, .glance = true}, NULL);
    const Clues clues = {crash, evidence, .message = json_get_text(evidence, "message")};
    *intent = cause_intent(&clues);

    g_autoptr(Redactor) redactor = redactor_new(settings, error);
    if (!redactor)
        return NULL;
    redactor_learn_process(redactor, (const char *const *)crash->environment,
                           (const char *const *)crash->arguments);

    g_autoptr(Identity) identity = identity_of(crash);
    g_autoptr(json_t) cause = cause_find(&clues);
    g_autofree char *signal = format_signal(crash->signal);
    g_autoptr(json_t) glance = json_object();
    json_set_text(glance, "program", identity->label);
    json_set_text(glance, "cause", json_get_text(cause, "summary"));
    json_set_text(glance, "signal", signal);
    return redact_document(redactor, glance);
}
