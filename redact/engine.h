#pragma once

/* The inside of a Redactor. Private to redact/. */

#include "redact/finder.h"
#include "redact/placeholders.h"
#include "redact/redactor.h"

struct Redactor {
    Patterns *patterns;
    Known *known;
    Finder *finder;
    Placeholders *placeholders;
    GArray *findings; /* of the last search */
    size_t learnt;    /* how many secrets the text itself gave away */
};

/* Each replaces the redactor's findings with settled ones in @text. On false a rule could not
 * finish, and the text must be withheld. */
bool engine_search(Redactor *redactor, Slice text, Scope scope, Carry *carry);

/* @text is arguments, each ended by a NUL. */
bool engine_search_arguments(Redactor *redactor, Slice text);

/* Remembers the secrets last found, up to a limit, so as to find them where they have no label. */
void engine_learn(Redactor *redactor);

/* Appends @text, a part of what was last searched, with its findings replaced. */
void engine_write(Redactor *redactor, GString *out, Slice text);

/* Searches and appends, or withholds. */
void engine_redact(Redactor *redactor, GString *out, Slice text, Scope scope, Carry *carry);

/* Arguments, each ended by a NUL. */
GString *engine_join(const char *const *arguments);
