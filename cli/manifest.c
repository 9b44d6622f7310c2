#include "system/manifest.h"
#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"

SafeDoc *answer_manifest(GError **error)
{
    return output_redact(manifest_collect(), error);
}

static int run(Call *call, GError **error)
{
    return output_answer(call, answer_manifest, manifest_render, error);
}

const Command manifest_command = {
    .name = "manifest",
    .summary = "Show the system, kernel, hardware and main components",
    .example = "pulsar manifest --json",
    .run = run,
};
