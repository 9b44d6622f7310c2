#pragma once

/* Words that are neither secrets nor people, in any letter case. */

#include "redact/slice.h"

/* Says what state a setting is in: "unset", "required", "null". */
bool vocabulary_is_state(Slice word);

/* A word of ordinary messages and source code. */
bool vocabulary_is_prose(Slice word);

/* An account that every machine has, such as root. */
bool vocabulary_is_system_account(Slice name);

/* Names a role, a program or a kind of machine: "deploy", "orders_ro", "debian". */
bool vocabulary_is_role(Slice name);

/* Could be someone's name, but means something else too often to be replaced everywhere. */
bool vocabulary_is_common(Slice name);
