#pragma once

/* The one host port that a sandbox may reach. */

#include <stdint.h>

#include "base/file.h"

/* Takes @listener, which does not block, and joins each connection to 127.0.0.1:@port. */
typedef struct Forward Forward;

Forward *forward_start(Fd listener, uint16_t port);
void forward_stop(Forward *forward);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forward, forward_stop)
