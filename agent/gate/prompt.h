#pragma once

/* The desktop notification that asks about an approval, and passes the user's answer on to it. */

#include "base/json.h"

typedef struct Prompt Prompt;

/* NULL where nothing shows notifications. @shown must outlive it. */
Prompt *prompt_show(const json_t *shown);

/* Acts on any click so far, without waiting. */
void prompt_process(Prompt *prompt);

/* Takes the notification down. */
void prompt_free(Prompt *prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prompt, prompt_free)
