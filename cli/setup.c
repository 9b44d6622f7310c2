#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "report/announce/units.h"
#include "system/core-storage.h"
#include "system/doctor.h"

static void render_lacks(GString *out, const json_t *doctor)
{
    g_autoptr(json_t) lacks = json_deep_copy(doctor);
    json_t *checks = json_object_get(lacks, "checks");
    for (size_t i = json_array_size(checks); i-- > 0;) {
        const char *status = json_get_text(json_array_get(checks, i), "status");
        if (g_str_equal(status, "ok") || g_str_equal(status, "skip"))
            json_array_remove(checks, i);
    }
    if (json_array_size(checks) == 0) {
        g_string_append(out, "This machine lacks nothing. Try it with 'pulsar demo'.\n");
        return;
    }
    g_string_append_c(out, '\n');
    doctor_render(out, lacks);
}

static int run(Call *call, GError **error)
{
    gboolean at_login = false;
    gboolean off = false;
    const GOptionEntry options[] = {
        {"at-login", 0, 0, G_OPTION_ARG_NONE, &at_login,
         "Start the watcher at login, not at the first core file", NULL},
        {"off", 0, 0, G_OPTION_ARG_NONE, &off, "Turn the watcher off", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error))
        return EXIT_FAILURE;
    if (at_login && off) {
        fail(error, PULSAR_ERROR_USAGE, "give --at-login or --off, not both");
        return EXIT_FAILURE;
    }

    if (off) {
        if (!units_switch(WATCH_OFF, error))
            return EXIT_FAILURE;
        output_line("The watcher is off. Crashes are still listed by 'pulsar doctor crashes'.");
        return EXIT_SUCCESS;
    }

    bool coreless = !core_storage_keeps_files();
    if (!units_switch(at_login || coreless ? WATCH_FROM_LOGIN : WATCH_FROM_CRASH, error))
        return EXIT_FAILURE;
    output_line("The watcher is on. It starts %s.",
                at_login   ? "at login"
                : coreless ? "at login, since this machine stores no cores"
                           : "at your first crash of each boot");

    g_autoptr(SafeDoc) doctor = answer_doctor(NULL, error);
    if (!doctor)
        return EXIT_FAILURE;
    output_doc(doctor, render_lacks);
    return EXIT_SUCCESS;
}

const Command setup_command = {
    .name = "setup",
    .summary = "Turn the watcher on, and say what this machine lacks",
    .details = "Enables Pulsar's user units for you, and notes where your settings are. Where no\n"
               "cores are stored, the watcher is started at login. Running it again is harmless.",
    .example = "pulsar setup",
    .run = run,
};
