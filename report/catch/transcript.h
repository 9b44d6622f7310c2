#pragma once

/* The last megabyte of a command's output, with the time of each write. */

#include "base/json.h"

/* Empty when zeroed. */
typedef struct {
    GQueue chunks;
    size_t kept;
    bool starts_mid_line;
} Transcript;

/* @size must not be 0. */
void transcript_add(Transcript *transcript, const char *bytes, size_t size);
void transcript_clear(Transcript *transcript);

/* Empties it. Returns its last @most lines in the form of journal_process_lines(), timed against
 * @time. */
json_t *transcript_take_lines(Transcript *transcript, int64_t time, size_t most);
