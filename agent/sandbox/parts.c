#include "agent/sandbox/parts.h"

#include "agent/gate/gate.h"
#include "agent/model/sandbox-part.h"

const SandboxPart sandbox_parts[] = {
    gate_attach,
    model_enter_sandbox,
    NULL,
};
