#pragma once

/* What the gate keeps on the host. */

#include "agent/sandbox/project.h"
#include "base/json.h"

/* The folder of one project. Nothing is created. */
char *gate_store_folder(const Project *project);

/* A short name for @text, fit for a file. */
char *gate_store_key(const char *text);

/* The object in @folder/@name; an empty one if there is no such file. */
json_t *gate_store_read(const char *folder, const char *name, GError **error);

bool gate_store_write(const char *folder, const char *name, const json_t *object, GError **error);

/* Makes @folder, and holds it against other processes until the result is closed. */
int gate_store_lock(const char *folder, GError **error);
