#pragma once

/* Writes text with its findings replaced. Values are numbered by first appearance, so equal values
 * stay equal and a number reveals nothing. */

#include "base/json.h"
#include "redact/scan.h"

typedef struct Placeholders Placeholders;

Placeholders *placeholders_new(void);
void placeholders_free(Placeholders *placeholders);

/* Sorts @findings in @text, joins those that overlap, and drops those that are placeholders
 * already. */
void findings_settle(GArray *findings, Slice text);

/* Appends @text, escaped. @findings are settled, and may reach outside it. */
void placeholders_write(Placeholders *placeholders, GString *out, Slice text,
                        const Finding *findings, size_t count);

void placeholders_withhold(Placeholders *placeholders, GString *out);

/* {"secret": 2, "home": 1}: how many different values of each kind were replaced. */
json_t *placeholders_count(const Placeholders *placeholders);
