#include "report/catch/transcript.h"

#include <string.h>
#include <syslog.h>

#include "base/format.h"

#define KEPT_BYTES ((size_t)1 << 20)

typedef struct {
    int64_t time;
    size_t size;
    char bytes[];
} Chunk;

void transcript_add(Transcript *transcript, const char *bytes, size_t size)
{
    Chunk *chunk = g_malloc(sizeof *chunk + size);
    *chunk = (Chunk){g_get_real_time(), size};
    memcpy(chunk->bytes, bytes, size);
    g_queue_push_tail(&transcript->chunks, chunk);
    for (transcript->kept += size; transcript->kept > KEPT_BYTES;) {
        g_autofree Chunk *oldest = g_queue_pop_head(&transcript->chunks);
        transcript->kept -= oldest->size;
        transcript->starts_mid_line = oldest->bytes[oldest->size - 1] != '\n';
    }
}

void transcript_clear(Transcript *transcript)
{
    g_queue_clear_full(&transcript->chunks, g_free);
    *transcript = (Transcript){0};
}

/* On a terminal programs colour their words, which would hide them from every pattern. */
static void drop_colours(GString *text)
{
    size_t kept = 0;
    for (const char *at = text->str; *at; at++) {
        const char *end =
            g_str_has_prefix(at, "\033[") ? at + 2 + strspn(at + 2, "0123456789;") : at;
        if (end > at && *end == 'm')
            at = end;
        else
            text->str[kept++] = *at;
    }
    g_string_truncate(text, kept);
}

static void add_line(json_t *lines, GString *text, int64_t written, int64_t time)
{
    drop_colours(text);
    if (text->len == 0)
        return;
    g_autoptr(json_t) message = json_stringn_nocheck(text->str, text->len);
    g_string_truncate(text, 0);
    json_t *previous = json_array_get(lines, json_array_size(lines) - 1);
    if (json_equal(json_object_get(previous, "message"), message)) {
        json_set_int(previous, "repeats", json_get_int(previous, "repeats") + 1);
        return;
    }
    g_autofree char *spelled = format_time(written);
    json_array_append_new(lines, json_pack("{s:s?, s:I, s:i, s:s, s:O, s:i}", "time", spelled,
                                           "offset_ms", (json_int_t)MIN((written - time) / 1000, 0),
                                           "priority", LOG_INFO, "source", "program", "message",
                                           message, "repeats", 1));
}

json_t *transcript_take_lines(Transcript *transcript, int64_t time, size_t most)
{
    json_t *lines = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    /* Half a line may be half a secret, without the label that gives it away. */
    bool skipping = transcript->starts_mid_line;
    for (Chunk *chunk = NULL; (chunk = g_queue_pop_head(&transcript->chunks)); g_free(chunk)) {
        for (size_t i = 0; i < chunk->size; i++) {
            char byte = chunk->bytes[i];
            bool ends_line = byte == '\n' || byte == '\0';
            if (!ends_line && !skipping)
                g_string_append_c(text, byte);
            bool ends_all = i + 1 == chunk->size && g_queue_is_empty(&transcript->chunks);
            if ((ends_line || ends_all) && text->len > 0)
                add_line(lines, text, chunk->time, time);
            if (json_array_size(lines) > most)
                json_array_remove(lines, 0);
            skipping = skipping && !ends_line;
        }
    }
    transcript_clear(transcript);
    return lines;
}
