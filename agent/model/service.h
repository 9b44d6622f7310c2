#pragma once

/* The user service that runs the model. */

#include "agent/add/receipt.h"
#include "agent/model/model.h"

typedef enum {
    SERVICE_STOPPED,
    SERVICE_LOADING,
    SERVICE_READY, /* it is this user's, refuses a request without the key, and takes one with it */
    SERVICE_FAILED,
} ServiceState;

/* SERVICE_FAILED sets @error. */
ServiceState service_state(const Model *model, GError **error);

/* Whether it is the service that has the port, ready or not. */
bool service_is_listening(const Model *model);

bool service_check_manager(GError **error);

/* Defines the service, in place of any earlier one, and leaves it stopped. */
bool service_install(const Model *model, GError **error);

/* Starts it unless it runs, and waits until it is ready. One that fails is left stopped. */
bool service_start(const Model *model, Say say, GError **error);

bool service_stop(GError **error);

/* Whether there is a definition to remove. */
bool service_exists(void);
bool service_remove(GError **error);
