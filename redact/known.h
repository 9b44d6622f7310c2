#pragma once

/* Values known beforehand to be secret or personal, found wherever they turn up. */

#include "redact/scan.h"

typedef struct Known Known;

Known *known_new(void);
void known_free(Known *known);

/* Also finds it in base64 or hex, and long pieces of it, in scopes down to @reach. One that is an
 * ordinary word is passed over: masking it everywhere would give it away. Returns whether it is
 * new. */
bool known_add_secret(Known *known, Slice secret, Scope reach);

/* Found anywhere, whatever it looks like. At least LITERAL_SHORTEST long. */
void known_add_exact(Known *known, Kind kind, Slice value);

/* A login, a real name or a host, found as a whole word unless it has another meaning. */
void known_add_name(Known *known, Kind kind, Slice name);

/* The hex digits of a number that spells text, found with any 0x and zeros before them. */
void known_add_number(Known *known, Slice digits);

void known_add_home(Known *known, Slice path);

void known_find(const Known *known, Scan *scan);
