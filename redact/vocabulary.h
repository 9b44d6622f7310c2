#pragma once

/* Words that are neither secrets nor people, in any letter case. */

#include "redact/slice.h"

/* Says what state a setting is in: "unset", "required", "null". */
bool vocabulary_is_state(Slice word);

/* A word of ordinary messages and source code. */
bool vocabulary_is_prose(Slice word);
bool vocabulary_has_prose(Slice words);

/* The same, less the words known only by an ending that Clement and Xiaoming share. */
bool vocabulary_is_never_a_name(Slice word);

/* An account that every machine has, such as root. */
bool vocabulary_is_system_account(Slice name);

/* Names a role, a program or a kind of machine: in one word, as "deploy" and "debian" do, or in
 * several, as "orders_ro" does. */
bool vocabulary_is_role_word(Slice name);
bool vocabulary_is_role(Slice name);

/* Made of numbers, ordinary words and public services alone: db-2, ssh.github.com. */
bool vocabulary_is_anyones_host(Slice name);

/* A state, a role or a word of prose. */
bool vocabulary_is_word(Slice word);

/* Could be someone's name, but means something else too often to be replaced everywhere. */
bool vocabulary_is_common(Slice name);
