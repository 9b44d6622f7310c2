#pragma once

/* What a name such as DB_PASSWORD, apiKey or --token-file says of its value. Names are judged by
 * their parts, never by substrings, and the last part tells a secret from a setting about one. */

#include "redact/scan.h"

typedef enum {
    LABEL_NONE,
    LABEL_PASSWORD,   /* anything a person might choose */
    LABEL_CREDENTIAL, /* a machine's secret, named beyond doubt */
    LABEL_PASS,       /* a password, or a compiler's pass, or a kind of authentication */
    LABEL_TOKEN,      /* a credential, or what a parser read */
    LABEL_KEY,        /* a credential, or the key of a table */
    LABEL_PARAMETER,  /* a credential only in a URL */
    LABEL_PIN,
    LABEL_CARD,
    LABEL_USER,
    LABEL_PERSON,
    LABEL_HOST,
    LABEL_WIFI,
    LABEL_SERIAL,
    LABEL_MAC,
    LABEL_PHONE,
} Label;

/* Literals, parted by '|', of which every label holds one. */
extern const char label_triggers[];

/* @word_before is the word that a space parts from @name, as in "API key"; it may be empty. */
Label label_classify(Slice name, Slice word_before);

Kind label_kind(Label label);
