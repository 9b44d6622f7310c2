#pragma once

/* Messages on the gate's socket: four bytes of length, then a JSON object. Nothing is read ahead,
 * so git's own streams can follow a message. */

#include "base/file.h"
#include "base/json.h"

/* Takes @message. */
bool channel_send(Fd channel, json_t *message, GError **error);

/* A message of more than @limit bytes is refused unread. */
json_t *channel_receive(Fd channel, size_t limit, GError **error);

/* Passes bytes on to the client's standard output or error. */
void channel_relay(Fd channel, int stream, const char *bytes, size_t size);

/* The same for a line of the gate's own, on standard error. */
void channel_say(Fd channel, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Waits up to @timeout_ms for the other end to be gone. */
bool channel_closed(Fd channel, int timeout_ms);

/* From inside the sandbox. */
Fd channel_connect(GError **error);

/* Sends @request, which it takes, unless that is NULL. Then prints what the gate relays until its
 * answer comes. A refusal is an error. */
json_t *channel_call(Fd channel, json_t *request, GError **error);
