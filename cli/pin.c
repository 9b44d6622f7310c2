#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "system/boot-order.h"

static int run(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 1, 1, error))
        return EXIT_FAILURE;
    const char *word = call_operands(call)[0];
    bool pinned = g_str_equal(word, "on");
    if (!pinned && !g_str_equal(word, "off")) {
        fail(error, PULSAR_ERROR_USAGE, "say 'pulsar pin on' or 'pulsar pin off'");
        return EXIT_FAILURE;
    }
    g_autofree char *name = boot_order_pin(pinned, error);
    if (!name)
        return EXIT_FAILURE;
    output_line("%s %s", pinned ? "Pinned" : "Unpinned", name);
    return EXIT_SUCCESS;
}

static void complete(const char *option)
{
    if (!option)
        puts("on\noff");
}

const Command pin_command = {
    .name = "pin",
    .arguments = "on|off",
    .summary = "Keep the running deployment through later updates",
    .example = "sudo pulsar pin on",
    .run = run,
    .complete = complete,
};
