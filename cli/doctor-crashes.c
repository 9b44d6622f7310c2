#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"

SafeDoc *answer_crashes(const CrashListRequest *request, GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    return settings ? crash_list_build(request, settings, error) : NULL;
}

/* A program chooses its own name, so only those that mean nothing to a shell are offered. */
static void render_choices(GString *out, const json_t *tree)
{
    json_each (row, json_object_get(tree, "crashes")) {
        const char *name = json_get_text(row, "program");
        g_string_append_printf(out, "%" G_GINT64_FORMAT "\n", json_get_int(row, "pid"));
        if (g_ascii_isalpha(*name) &&
            !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-")])
            g_string_append_printf(out, "%s\n", name);
    }
}

void complete_crash(void)
{
    g_autoptr(SafeDoc) list = answer_crashes(&(CrashListRequest){0}, NULL);
    output_line("latest");
    if (list)
        output_doc(list, render_choices);
}

static void complete(const char *option)
{
    if (g_strcmp0(option, "since") == 0) {
        output_line("today");
        output_line("yesterday");
    }
}

static int run(Call *call, GError **error)
{
    gboolean json = false;
    gboolean all = false;
    gboolean by_signature = false;
    g_autofree char *since = NULL;
    g_autofree char *directory = NULL;
    const GOptionEntry options[] = {
        JSON_OPTION(&json),
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Include earlier boots", NULL},
        {"since", 0, 0, G_OPTION_ARG_FILENAME, &since,
         "Start at TIME, in any boot: 2027-01-02, yesterday, '2 hours ago'", "TIME"},
        {"by-signature", 0, 0, G_OPTION_ARG_NONE, &by_signature,
         "Give each bug a row, by its recorded stack", NULL},
        {"directory", 0, 0, G_OPTION_ARG_FILENAME, &directory,
         "Read journals gathered from other machines, by signature", "JOURNALS"},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error))
        return EXIT_FAILURE;

    const CrashListRequest request = {all, since, directory, by_signature};
    g_autoptr(SafeDoc) list = answer_crashes(&request, error);
    if (!list)
        return EXIT_FAILURE;
    output_doc(list, json ? NULL : crash_list_render);
    return EXIT_SUCCESS;
}

const Command doctor_crashes_command = {
    .name = "crashes",
    .summary = "List crashes, and why each was or was not announced",
    .details = "One row for each program that crashed this boot, latest first. It covers\n"
               "core-dumping signals only, not error exits or SIGKILL.",
    .example = "pulsar doctor crashes --since yesterday",
    .run = run,
    .complete = complete,
};
