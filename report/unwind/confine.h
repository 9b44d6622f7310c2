#pragma once

#include "base/error.h"

/* From here on this process can read files and write to the descriptors it has, and little else.
 * It cannot dump core, has bounded memory, and dies of SIGALRM after @seconds. */
bool confine(unsigned seconds, GError **error);
