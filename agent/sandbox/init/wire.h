#pragma once

/* Between Pulsar and pulsar-init, the first process of a sandbox: `pulsar-init PORT COMMAND...`.
 *
 * Each message on the socket is one int. The command's process sends WIRE_READY, which tells Pulsar
 * its PID, with a socket that listens on PORT unless that is 0. It starts the command when a
 * WireOrder comes back. After that, each message is the signal that has stopped the command, and
 * is answered by another order. */

#define WIRE_SOCKET 3
#define WIRE_STDERR 4   /* the real one; until then, bubblewrap's complaints are collected */
#define WIRE_TERMINAL 5 /* the sandbox's own, or /dev/null */
#define WIRE_READY 0

typedef enum {
    WIRE_FOREGROUND,
    WIRE_BACKGROUND, /* using the terminal then stops it */
    WIRE_STAY_STOPPED,
} WireOrder;

#define WIRE_SIGNALLED_STATUS 128
