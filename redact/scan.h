#pragma once

/* One line being searched, and what was found in it. */

#include "redact/patterns.h"

#define QUOTES "\"'`"

/* Where findings overlap, the earlier kind names them. */
typedef enum {
    KIND_SECRET,
    KIND_HOME,
    KIND_EMAIL,
    KIND_MAC,
    KIND_IP,
    KIND_ID,
    KIND_WIFI,
    KIND_PHONE,
    KIND_USER,
    KIND_HOST,
    KIND_TEXT, /* a register's value that spells text */
    KIND_WITHHELD,
    KIND_COUNT,
} Kind;

/* What a string is known to be. The further down, the fewer rules may touch it. */
typedef enum {
    SCOPE_TEXT,
    SCOPE_PATH, /* a source file or a module */
    SCOPE_CODE, /* a symbol, an instruction, a version, a number */
} Scope;

typedef struct {
    Slice place;
    Kind kind;
    uint64_t identity; /* a hash of the value that the place spells or belongs to */
} Finding;

typedef struct {
    Slice text;
    Scope scope;
    Patterns *patterns;
    GArray *findings;
    Slice last_name;  /* the last in the line that may be a label */
    bool is_public;   /* inside a certificate or a public key */
    bool is_verbatim; /* a process's own variable or argument, where $x is no reference */
} Scan;

void scan_add(Scan *scan, Kind kind, Slice place);
void scan_add_as(Scan *scan, Kind kind, Slice place, uint64_t identity);

/* NULL if there is none. It may lie in another line or layer. */
const Finding *scan_last_finding(const Scan *scan);

/* The byte at @at + @offset; NUL outside the line. */
static inline char scan_peek(const Scan *scan, const char *at, ptrdiff_t offset)
{
    if (offset < scan->text.start - at || offset >= scan->text.end - at)
        return '\0';
    return at[offset];
}

/* At most @size bytes that end, or start, at @at. */
Slice scan_before(const Scan *scan, const char *at, size_t size);
Slice scan_after(const Scan *scan, const char *at, size_t size);

/* The nearest run of letters, past a little punctuation; may be empty. */
Slice scan_word_before(const Scan *scan, const char *at);
Slice scan_word_after(const Scan *scan, const char *at);

/* Moves back from @at over letters, digits and @others, but not far. */
const char *scan_word_start(const Scan *scan, const char *at, const char *others);

/* Whether @closer, a quote or a bracket, would close something opened shortly before @at. */
bool scan_is_open(const Scan *scan, const char *at, char closer);

/* Whether a quote stands at @at and opens a string. In printf("password: ") it ends one. */
bool scan_opens_string(const Scan *scan, const char *at);

/* Whether @pattern matches the line at @at. */
bool scan_match(Scan *scan, const char *pattern, const char *at, Match *match);

/* Whether @pattern matches at the start of @text, taken alone. */
bool scan_test(Scan *scan, const char *pattern, Slice text);
