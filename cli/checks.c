#include "report/announce/checks.h"
#include "agent/agents.h"
#include "agent/model/status.h"
#include "agent/sandbox/session.h"
#include "cli/answers.h"
#include "redact/redactor.h"
#include "report/journal/journal.h"
#include "system/doctor.h"
#include "system/guard/guard.h"

/* It reads the files afresh: it is run also when they could not be loaded. */
static json_t *check_settings(G_GNUC_UNUSED const Settings *loaded)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(&error);
    g_autoptr(Redactor) redactor = settings ? redactor_new(settings, &error) : NULL;
    if (!redactor)
        return check_result(CHECK_FAIL,
                            "correct that file; until then no report is made and no other check "
                            "is run, since it may name what must be redacted",
                            "%s", error->message);
    return check_result(CHECK_OK, NULL, "%s",
                        settings_nth(settings, 0) ? "the settings are valid"
                                                  : "nothing is set, so the defaults apply");
}

const Check settings_checks[] = {
    {"settings", check_settings},
    {0},
};

const Check *const all_checks[] = {
    settings_checks, system_checks, journal_checks, announce_checks, agent_checks, sandbox_checks,
    guard_checks,    model_checks,  NULL,
};
