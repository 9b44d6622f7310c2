#pragma once

/* What sd-journal keeps quiet about: it passes over files that it may not or cannot read, and then
 * an unseen crash looks like no crash. */

#include "report/journal/reader.h"

/* Whether a crash of this user would land in a file that @journal can read. */
bool access_verify(const Journal *journal, GError **error);

/* Why @journal may lack crashes all the same, as sentences for people: damaged files, or a kernel
 * that hands crashes to something else. Call it after reading, which is when damage shows. */
GPtrArray *access_doubts(const Journal *journal);
