#pragma once

#include <glib.h>

/* The one of @names that @typed is a slip or the start of; NULL if none is near. */
const char *spelling_nearest(const char *typed, const GPtrArray *names);
