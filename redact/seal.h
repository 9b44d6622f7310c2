#pragma once

/* The makers of the safe types. Private to redact/. Both take their argument. */

#include "redact/safe.h"

SafeText *seal_text(GString *text);
SafeDoc *seal_doc(json_t *tree);
