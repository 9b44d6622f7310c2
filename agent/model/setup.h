#pragma once

/* Turning the local model on and off. */

#include "agent/add/receipt.h"
#include "agent/model/model.h"
#include "base/settings.h"

#define MODEL_DEFAULT "Qwen/Qwen3-4B-GGUF:Q4_K_M"

/* What is NULL or 0 stays as it is, or takes the default. */
typedef struct {
    const char *name; /* a GGUF file or a name on Hugging Face */
    int port;
    int context;
    bool at_login;
} ModelWish;

/* Returns once the model answers. If it does not, what was set up before is put back. */
Model *model_turn_on(const ModelWish *wish, const Settings *settings, Say say, GError **error);

/* Gives a newly added opencode the provider, if the model is on. No receipt may be open. */
bool model_offer_to_opencode(Say say, GError **error);

bool model_turn_off(bool purge, Say say, GError **error);
