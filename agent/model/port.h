#pragma once

/* The model's port on the loopback address. */

#include <stdbool.h>

/* Whether a server could listen there now. */
bool port_is_free(int port);

/* Whether something listens there, and all that does is this user's. While the service is down,
 * anyone on the machine may take its port, and must get neither the key nor a report. */
bool port_is_ours(int port);

/* The HTTP status of a request that needs the key, sent with @key if that is not NULL. 0 if there
 * is no answer. */
int port_probe(int port, const char *key);
