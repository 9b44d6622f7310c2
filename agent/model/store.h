#pragma once

/* Downloaded models, in $XDG_DATA_HOME/pulsar/models. Each has a folder, OWNER--NAME[--VARIANT] in
 * lower case, which appears only once all of its files have the listed checksums. Until then they
 * are in FOLDER.partial, named by checksum. */

#include "agent/add/receipt.h"
#include "agent/model/hub.h"

char *store_folder(void);

/* The path of the model's first file. The network is used only if it is not there yet, and a
 * download that was cut short goes on where it stopped. */
char *store_fetch(const HubName *name, Say say, GError **error);

/* The paths of the folders that Pulsar made there. Never NULL. */
char **store_downloads(void);

/* Removes the downloads, and nothing else that is there. */
bool store_purge(GError **error);
