#pragma once

/* What stands between a name and its value. */

#include "redact/scan.h"

/* How firmly the syntax ties a value to its label. */
typedef enum {
    LINK_ASSIGNED, /* password=x, <password>x, one argument after another */
    LINK_ARGUMENT, /* --password x */
    LINK_LOOSE,    /* password: x, password = x, the password is x */
    LINK_ADJACENT, /* password x */
} Link;

/* Reads the link at @at, the end of a name, and says in @start where the value begins. */
bool link_read(Scan *scan, const char *at, Link *link, const char **start);
