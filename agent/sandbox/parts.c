#include "agent/sandbox/parts.h"

const SandboxPart sandbox_parts[] = {
    NULL,
};
