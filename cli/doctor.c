#include <stdio.h>

#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "system/doctor.h"

SafeDoc *answer_doctor(const char *const *ids, GError **error)
{
    g_autoptr(GPtrArray) checks = doctor_select(all_checks, ids, error);
    if (!checks)
        return NULL;

    g_autoptr(Settings) settings = settings_load(NULL);
    g_autoptr(Redactor) redactor = settings ? redactor_new(settings, NULL) : NULL;
    if (!redactor) {
        /* What the user wants hidden is unknown, so say only why. */
        redactor = redactor_new(NULL, NULL);
        g_ptr_array_set_size(checks, 0);
        g_ptr_array_add(checks, (void *)settings_checks);
    }
    g_autoptr(json_t) raw = doctor_run(checks, settings);
    return redact_document(redactor, raw);
}

static int run(Call *call, GError **error)
{
    gboolean json = false;
    if (!call_parse_json(call, &json, CALL_ANY_NUMBER, error))
        return EXIT_FAILURE;

    const char *const *ids = (const char *const *)call_operands(call);
    if (g_strv_contains(ids, doctor_crashes_command.name)) {
        fail(error, PULSAR_ERROR_USAGE, "'crashes' comes first: pulsar doctor crashes --json");
        return EXIT_FAILURE;
    }

    g_autoptr(SafeDoc) doc = answer_doctor(ids, error);
    if (!doc)
        return EXIT_FAILURE;
    output_doc(doc, json ? NULL : doctor_render);
    return json_get_bool(safe_doc_peek(doc), "ok") ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void complete(const char *option)
{
    g_autoptr(GPtrArray) checks = doctor_select(all_checks, NULL, NULL);
    for (size_t i = 0; !option && i < checks->len; i++)
        puts(((const Check *)checks->pdata[i])->id);
}

const Command doctor_command = {
    .name = "doctor",
    .arguments = "[CHECK...]",
    .summary = "Check every link from a crash to your agent",
    .details = "Each check that warns or fails comes with its fix. A warning means that Pulsar\n"
               "works with less; the exit status is 1 only if a check fails. Nothing is changed.",
    .example = "pulsar doctor core-pattern core-storage",
    .run = run,
    .subcommands = (const Command *const[]){&doctor_crashes_command, NULL},
    .complete = complete,
    .has_fixed_operands = true,
};
