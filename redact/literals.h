#pragma once

/* Finds many short strings in one pass, ignoring ASCII case. Unlike an automaton, it costs next to
 * nothing to build, which is what a small report needs. */

#include "redact/slice.h"

#define LITERAL_SHORTEST 3

typedef struct Literals Literals;

Literals *literals_new(void);
void literals_free(Literals *literals);

/* @text is borrowed, and at least LITERAL_SHORTEST long. */
void literals_add(Literals *literals, Slice text, unsigned tag);

/* How many literals begin like @text, and so are all compared wherever one of them is. */
size_t literals_count_rivals(const Literals *literals, Slice text);

typedef void (*LiteralFound)(void *data, unsigned tag, Slice hit);

/* Reports every occurrence, in order of where it starts. */
void literals_find(const Literals *literals, Slice text, LiteralFound found, void *data);
