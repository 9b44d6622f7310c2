#pragma once

/* The gate's process, and its answer to each request. */

#include "agent/gate/host.h"
#include "base/file.h"

/* Serves @listener until SIGTERM, which must be blocked, with a process for each connection. */
G_GNUC_NORETURN void serve(const GateHost *host, Fd listener);

/* Each takes a checked request, and sends its own answer unless it fails. */
bool serve_push(const GateHost *host, Fd client, const json_t *request, GError **error);
bool serve_pull_request(const GateHost *host, Fd client, const json_t *request, GError **error);
bool serve_escape(const GateHost *host, Fd client, const json_t *request, GError **error);

/* False, with the reason, if this session may not push at all. */
bool serve_may_push(const GateHost *host, GError **error);
