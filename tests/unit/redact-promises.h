#pragma once

/* What holds for the redaction of any bytes. Shared by the property tests and the fuzz target. */

#include <string.h>

#include "redact/redactor.h"

#define KNOWN_SECRET "q7Zk-wide.open9"

static inline Redactor *redactor_with_known_secret(void)
{
    Redactor *redactor = redactor_new(NULL, NULL);
    redactor_learn_process(redactor, (const char *[]){"DB_PASSWORD=" KNOWN_SECRET, NULL}, NULL);
    return redactor;
}

static inline size_t count_newlines(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

static inline void assert_fit_to_show(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strstr(text, KNOWN_SECRET));
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_assert_true(!g_unichar_iscntrl(character) || character == '\n' || character == '\t');
        g_assert_false(character >= 0x202a && character <= 0x202e);
        g_assert_false(character >= 0x2066 && character <= 0x2069);
    }
}

/* Through a new stream, @block bytes at a time. */
static inline char *redact_in_blocks(const char *raw, size_t size, size_t block)
{
    g_autoptr(Redactor) redactor = redactor_with_known_secret();
    g_autoptr(RedactStream) stream = redact_stream_new(redactor);
    GString *out = g_string_new(NULL);
    for (size_t at = 0, taken = 1; taken; at += taken) {
        taken = MIN(block, size - at);
        g_autoptr(SafeText) text = redact_stream_feed(stream, raw + at, taken);
        g_string_append(out, safe_text_peek(text));
    }
    return g_string_free(out, false);
}

static inline void assert_stream_keeps_promises(const char *raw, size_t size)
{
    g_autofree char *whole = redact_in_blocks(raw, size, size);
    g_autofree char *piecemeal = redact_in_blocks(raw, size, 7);
    assert_fit_to_show(whole);
    g_assert_cmpuint(count_newlines(whole, strlen(whole)), ==, count_newlines(raw, size));
    g_assert_cmpstr(piecemeal, ==, whole);
    /* No built-in pattern backtracks as far as PCRE2's limits. */
    g_assert_true(!strstr(whole, "<withheld>") || memmem(raw, size, "<withheld>", 10));
}

/* The bytes stand as an environment, as arguments, and in a member of each scope. */
static inline void assert_document_keeps_promises(const char *raw, size_t size)
{
    g_autofree char *text = g_strndup(raw, size);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_autoptr(json_t) tree = json_object();
    json_t *arguments = json_array();
    for (char **word = words; *word; word++)
        json_array_append_new(arguments, json_string_nocheck(*word));
    json_object_set_new(tree, "command_line", arguments);
    const char *const names[] = {"message", "file", "function"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_object_set_new(tree, names[i], json_stringn_nocheck(raw, size));

    g_autoptr(Redactor) redactor = redactor_with_known_secret();
    redactor_learn_process(redactor, (const char *const *)words, (const char *const *)words);
    g_autoptr(SafeDoc) doc = redact_document(redactor, tree);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)safe_doc_peek(doc), name, member)
        assert_fit_to_show(json_string_value(member));
}
