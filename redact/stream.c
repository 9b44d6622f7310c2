#include "redact/engine.h"
#include "redact/seal.h"

/* A longer line is searched a window at a time, each with a margin of its neighbours. */
#define WINDOW ((size_t)256 * 1024)
#define MARGIN ((size_t)16 * 1024)

struct RedactStream {
    Redactor *redactor;
    Carry carry;
    GString *line;  /* the part of the current line that is still needed */
    size_t written; /* how much of that is only context */
    bool is_withheld;
};

RedactStream *redact_stream_new(Redactor *redactor)
{
    RedactStream *stream = g_new0(RedactStream, 1);
    stream->redactor = redactor;
    stream->line = g_string_new(NULL);
    return stream;
}

void redact_stream_free(RedactStream *stream)
{
    g_string_free(stream->line, true);
    g_free(stream);
}

static bool search(RedactStream *stream, GString *out, Slice text)
{
    if (stream->is_withheld)
        return false;
    stream->is_withheld = !engine_search(stream->redactor, text, SCOPE_TEXT, &stream->carry);
    if (stream->is_withheld)
        placeholders_withhold(stream->redactor->placeholders, out);
    else
        engine_learn(stream->redactor);
    return !stream->is_withheld;
}

static void write_window(RedactStream *stream, GString *out)
{
    Slice text = slice_of_string(stream->line);
    const char *cut = text.end - MARGIN;
    for (int i = 0; i < 3 && (*cut & 0xc0) == 0x80; i++)
        cut++;

    if (search(stream, out, text)) {
        const GArray *findings = stream->redactor->findings;
        for (unsigned i = 0; i < findings->len; i++) {
            Slice place = g_array_index(findings, Finding, i).place;
            cut = place.start < cut ? MAX(cut, place.end) : cut;
        }
        engine_write(stream->redactor, out, (Slice){text.start + stream->written, cut});
        /* The end of this value is out of sight, and the next window would not know it for one. */
        if ((size_t)(text.end - cut) < MARGIN / 2) {
            stream->is_withheld = true;
            placeholders_withhold(stream->redactor->placeholders, out);
        }
    }
    g_string_erase(stream->line, 0, (gssize)((size_t)(cut - text.start) - MARGIN));
    stream->written = MARGIN;
}

static void write_line(RedactStream *stream, GString *out, Slice text)
{
    text.end -= slice_size(text) > stream->written && text.end[-1] == '\r';
    if (search(stream, out, text))
        engine_write(stream->redactor, out, (Slice){text.start + stream->written, text.end});
    if (stream->line->len)
        g_string_truncate(stream->line, 0);
    stream->written = 0;
    stream->is_withheld = false;
}

static void hold(RedactStream *stream, GString *out, Slice text)
{
    while (text.start < text.end) {
        size_t size = MIN(slice_size(text), WINDOW - stream->line->len);
        g_string_append_len(stream->line, text.start, (gssize)size);
        text.start += size;
        if (stream->line->len == WINDOW)
            write_window(stream, out);
    }
}

SafeText *redact_stream_feed(RedactStream *stream, const char *raw, size_t size)
{
    GString *out = g_string_sized_new(size);
    if (!size) {
        write_line(stream, out, slice_of_string(stream->line));
        return seal_text(out);
    }
    const char *end = raw + size;
    for (Slice rest = {raw, end}, piece; slice_split(&rest, '\n', &piece);) {
        bool is_ended = piece.end < end;
        if (!is_ended || stream->line->len || slice_size(piece) >= WINDOW) {
            hold(stream, out, piece);
            piece = slice_of_string(stream->line);
        }
        if (is_ended) {
            write_line(stream, out, piece);
            g_string_append_c(out, '\n');
        }
    }
    return seal_text(out);
}
