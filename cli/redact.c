#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"

#define BLOCK_SIZE 65536

static bool filter(Redactor *redactor, GError **error)
{
    g_autoptr(RedactStream) stream = redact_stream_new(redactor);
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    for (ssize_t size = 1; size > 0;) {
        size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, block, BLOCK_SIZE));
        if (size < 0)
            return fail_errno(error, errno, "cannot read the input");
        g_autoptr(SafeText) text = redact_stream_feed(stream, block, (size_t)size);
        output_text(text);
        /* The input may be a log that is still being written. */
        if (fflush(stdout) != 0 || ferror(stdout))
            return fail_errno(error, errno, "cannot write the output");
    }
    return true;
}

static int run(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 0, 0, error))
        return EXIT_FAILURE;
    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Redactor) redactor = settings ? redactor_new(settings, error) : NULL;
    if (!redactor)
        return EXIT_FAILURE;
    /* Whatever wrote the input most likely had this environment too. */
    redactor_learn_process(redactor, (const char *const *)environ, NULL);
    return filter(redactor, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command redact_command = {
    .name = "redact",
    .summary = "Remove secrets and personal identifiers from any text",
    .details = "Copies standard input to standard output, line for line. The values of secret\n"
               "environment variables are removed too, and the patterns and values under [redact]\n"
               "in the settings.",
    .example = "journalctl --user -n 200 | pulsar redact",
    .run = run,
};
