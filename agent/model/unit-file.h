#pragma once

/* The text that defines the model's service: a unit, or for a container a podman Quadlet. */

#include "agent/model/model.h"

/* An error if one of the paths cannot be written in such a file. */
char *unit_file_text(const Model *model, const char *key_path, GError **error);
