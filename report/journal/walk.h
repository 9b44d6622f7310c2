#pragma once

/* Walks the crashes that this reader may see, newest first, naming the program of each.
 *
 * Reading an entry means unpacking all its compressed fields, which costs twenty times more than
 * stepping over it. So once a program has been met twice, or many programs once, the journal's
 * index is asked for their other crashes, and those are recognised by their cursors alone. */

#include "report/journal/identity.h"
#include "report/journal/reader.h"

typedef struct {
    bool all_boots;
    int64_t since;          /* microseconds since the epoch, or 0 */
    int64_t before;         /* likewise */
    const char *from;       /* the cursor to start at, or NULL for the end */
    bool stacks;            /* read every entry, with its recorded stacks */
    const char *executable; /* only crashes of this one, or NULL */
    const char *comm;       /* and with those, the crashes of any process so called */
} WalkScope;

typedef struct {
    const Crash *crash; /* this entry, or a newer one of the same program and user */
    const Identity *identity;
    int64_t logged; /* always this entry's */
} Sighting;

typedef struct Walk Walk;

Walk *walk_new(Journal *journal, const WalkScope *scope);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* Valid until the next call, and the journal's current entry until then. NULL at the end. */
const Sighting *walk_next(Walk *walk);
