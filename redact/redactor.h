#pragma once

/* Turns raw text into safe text. One redactor numbers its placeholders by first appearance, so
 * use one for each report. */

#include "base/settings.h"
#include "redact/safe.h"

typedef struct Redactor Redactor;

/* Knows this user and machine, and the patterns and values in @settings. A bad pattern is an
 * error that names its line. With no settings it cannot fail. */
Redactor *redactor_new(const Settings *settings, GError **error);
void redactor_free(Redactor *redactor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redactor, redactor_free)

/* Learns the secrets among a process's NAME=value strings and arguments, and whose process it
 * was, so as to remove them wherever they turn up. Either list may be NULL. */
void redactor_learn_process(Redactor *redactor, const char *const *environment,
                            const char *const *arguments);

/* Learns another machine, for journals gathered from elsewhere. Either may be NULL. */
void redactor_learn_machine(Redactor *redactor, const char *hostname, const char *machine_id);

/* Masks secrets and escapes control bytes other than newline and tab; @raw need not be UTF-8.
 * If a rule cannot finish, the whole text is withheld. Never NULL. */
SafeText *redact_text(Redactor *redactor, const char *raw, size_t size);

/* Redacts every string of @raw in document order, and only then shortens overlong ones. A private
 * key is followed from one string into the next of the same name, and a secret found in one string
 * is removed from the others. Symbols, modules, versions and the like, known by their names, lose
 * only home paths and known secrets. Never NULL. Three names are special:
 *
 *   "command_line"  an array of arguments is judged by structure and becomes one quoted string
 *   "registers"     an object of "0x..." strings; those that spell text are masked, here and
 *                   wherever else the same number stands in the document
 *   "redactions"    in the top-level "report" object, is filled with a count by kind */
SafeDoc *redact_document(Redactor *redactor, const json_t *raw);

/* Redacts input of any length, line for line, in constant memory. A line on which a rule cannot
 * finish is withheld. @redactor must outlive it. */
typedef struct RedactStream RedactStream;

RedactStream *redact_stream_new(Redactor *redactor);
void redact_stream_free(RedactStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedactStream, redact_stream_free)

/* Takes the next bytes, and returns as much as is settled. A @size of 0 ends the input. */
SafeText *redact_stream_feed(RedactStream *stream, const char *raw, size_t size);

/* Escapes without masking. Only for what stays on the user's own screen and must name real paths
 * to be of use, such as an error about a file they typed. Never for anything a crash wrote. */
SafeText *escape_text(const char *raw);

/* Whether the bytes of a register's value look like printable text rather than a pointer or a
 * count. Such a value may be a piece of a secret. */
bool number_spells_text(uint64_t number);

/* The same for every string of a tree. */
SafeDoc *escape_document(const json_t *raw);
