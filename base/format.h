#pragma once

/* How reports spell times and signals. */

#include <stdint.h>

/* "2027-01-02T09:14:07Z" for microseconds since the epoch; NULL if that is no date. */
char *format_time(int64_t usec);

/* "SIGSEGV", or "signal 42" where it has no name. */
char *format_signal(int number);
