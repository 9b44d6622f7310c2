#pragma once

#include "system/checkpoint/diff.h"

/* What may be needed before programs see the files that @changes put back, each said once. */
char **restart_advice(const GPtrArray *changes);
