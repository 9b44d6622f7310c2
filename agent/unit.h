#pragma once

/* The user manager: what it knows, and transient units for terminals and agents. */

#include <glib.h>
#include <stdbool.h>

/* An agent, and all that it starts, runs in a unit whose name begins so. */
#define AGENT_UNIT_PREFIX "pulsar-agent-"

typedef struct {
    const char *description;
    char **argv;        /* the first word is an absolute path */
    char **environment; /* added to the manager's */
    const char *folder;
    int stderr_fd;
} UnitService;

/* Starts a terminal's service, and watches it for @grace_ms in case it fails at once. With no user
 * manager: PULSAR_ERROR_NOT_FOUND. */
bool unit_start_service(const UnitService *service, int grace_ms, GError **error);

/* The variables that the manager gives a new service, or NULL if no manager answers. */
char **unit_manager_environment(void);

/* Moves this process into a scope of its own, unless it is in an agent's unit already. With no
 * user manager: PULSAR_ERROR_NOT_FOUND. */
bool unit_enter_scope(const char *description, GError **error);
