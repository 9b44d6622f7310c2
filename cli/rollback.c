#include "cli/commands.h"
#include "cli/output.h"
#include "system/boot-order.h"

static int run(Call *call, GError **error)
{
    g_autofree char *name =
        call_parse(call, NULL, 0, 0, error) ? boot_order_roll_back(error) : NULL;
    if (!name)
        return EXIT_FAILURE;
    output_line("The next boot starts %s. Reboot when you are ready.", name);
    return EXIT_SUCCESS;
}

const Command rollback_command = {
    .name = "rollback",
    .summary = "Start the previous deployment at the next boot",
    .details = "It does not reboot, and it does not undo changes to /var or your home.",
    .example = "sudo pulsar rollback",
    .run = run,
};
