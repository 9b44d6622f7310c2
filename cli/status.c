#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "system/deployments.h"

SafeDoc *answer_status(GError **error)
{
    return output_redact(deployments_collect(), error);
}

static int run(Call *call, GError **error)
{
    return output_answer(call, answer_status, deployments_render, error);
}

const Command status_command = {
    .name = "status",
    .summary = "Show the booted, staged, rollback and pinned deployments",
    .example = "pulsar status --json",
    .run = run,
};
