#include "agent/sandbox/parts.h"

#include "agent/model/sandbox-part.h"

const SandboxPart sandbox_parts[] = {
    model_enter_sandbox,
    NULL,
};
