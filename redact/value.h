#pragma once

/* Whether what follows a label is the thing it names, or evidence about it: an error, a type, a
 * pointer, a path, a line of source. */

#include "redact/label.h"
#include "redact/link.h"

typedef struct {
    Slice text;
    Label label;
    Link link;
    bool quoted;    /* or otherwise known to be literal and whole */
    bool in_url;    /* a parameter of a query or form */
    bool continues; /* more words follow, as in a sentence */
} Value;

bool value_is_sensitive(Scan *scan, const Value *value);

/* False for what stands in for a secret: a mask, a template, a variable, a null, a path. */
bool value_is_literal(Scan *scan, Slice text);

/* Literal, and unlike any word, name or number that a message might hold. */
bool value_is_password_like(Scan *scan, Slice text);

/* Like a password, and not a name with a number in it: test_case_2, db-credentials-v2. */
bool value_is_unlike_a_name(Scan *scan, Slice text);

/* Like a password, and like nothing else that follows an option: a port, a path, a device. */
bool value_is_unlike_an_argument(Scan *scan, Slice text);

/* A login that may be a person's, where the syntax leaves no room for a verb. */
bool value_is_person(Scan *scan, Slice text);

/* A payment card's number, by its check digit. */
bool value_is_card(Scan *scan, Slice text);
