#pragma once

#include <glib.h>
#include <stdbool.h>

#define PULSAR_ERROR (pulsar_error_quark())
GQuark pulsar_error_quark(void);

typedef enum {
    PULSAR_ERROR_FAILED,
    PULSAR_ERROR_NOT_FOUND,
    PULSAR_ERROR_DENIED,
    PULSAR_ERROR_INVALID, /* bad input: a file, a setting, a message */
    PULSAR_ERROR_USAGE,   /* a bad command line: exit status 2 */
} PulsarError;

/* Sets @error and returns false. Say what failed and what to try, in lower case. */
bool fail(GError **error, PulsarError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, ending in ": " and the meaning of @number, which is errno or its negative. */
bool fail_errno(GError **error, int number, const char *format, ...) G_GNUC_PRINTF(3, 4);
