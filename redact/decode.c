#include "redact/decode.h"

#define SHORTEST_OPAQUE_TEXT 9
#define LONGEST_COLOUR_CODE 40

/* Reads the sequence at the start of @text. Returns its size, or 0 if there is none. */
typedef size_t (*Reader)(Slice text, GString *meaning);

static Decoded *decoded_new(void)
{
    Decoded *decoded = g_new(Decoded, 1);
    decoded->text = g_string_new(NULL);
    decoded->origins = g_array_new(false, false, sizeof(Slice));
    return decoded;
}

void decoded_free(Decoded *decoded)
{
    g_string_free(decoded->text, true);
    g_array_unref(decoded->origins);
    g_free(decoded);
}

static void decoded_append(Decoded *decoded, char byte, Slice origin)
{
    g_string_append_c(decoded->text, byte);
    g_array_append_val(decoded->origins, origin);
}

Slice decoded_origin(const Decoded *decoded, Slice place)
{
    const Slice *origins = (const Slice *)(void *)decoded->origins->data;
    const char *text = decoded->text->str;
    return (Slice){origins[place.start - text].start, origins[place.end - text - 1].end};
}

static void append_unchanged(Decoded *decoded, Slice text)
{
    size_t known = decoded->origins->len;
    g_string_append_len(decoded->text, text.start, (gssize)slice_size(text));
    g_array_set_size(decoded->origins, (unsigned)decoded->text->len);
    for (const char *at = text.start; at < text.end; at++)
        g_array_index(decoded->origins, Slice, known++) = (Slice){at, at + 1};
}

static Decoded *decode(Slice text, const char *leaders, Reader read)
{
    if (!slice_has_any(text, leaders))
        return NULL;

    bool leads[256] = {false};
    for (; *leaders; leaders++)
        leads[(unsigned char)*leaders] = true;

    Decoded *decoded = NULL;
    g_autoptr(GString) meaning = g_string_new(NULL);
    const char *copied = text.start;
    for (const char *at = text.start; at < text.end;) {
        size_t size = leads[(unsigned char)*at] ? read((Slice){at, text.end}, meaning) : 0;
        if (!size) {
            at++;
            continue;
        }
        decoded = decoded ? decoded : decoded_new();
        append_unchanged(decoded, (Slice){copied, at});
        for (size_t i = 0; i < meaning->len; i++)
            decoded_append(decoded, meaning->str[i], (Slice){at, at + size});
        g_string_truncate(meaning, 0);
        copied = at += size;
    }
    if (decoded)
        append_unchanged(decoded, (Slice){copied, text.end});
    return decoded;
}

static size_t read_colour(Slice text, G_GNUC_UNUSED GString *meaning)
{
    static const char *const openings[] = {
        "\x1b[", "\\x1b[",   "\\x1B[",   "\\033[", "\\33[",
        "\\e[",  "\\u001b[", "\\u001B[", "#033[",  "^[[",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        if (!slice_starts_with(text, openings[i]))
            continue;
        size_t size = strlen(openings[i]);
        size_t limit = MIN(slice_size(text), LONGEST_COLOUR_CODE);
        while (size < limit && char_in(text.start[size], "0123456789;:?"))
            size++;
        return size < limit && g_ascii_isalpha(text.start[size]) ? size + 1 : 0;
    }
    return 0;
}

Decoded *decode_colours(Slice text)
{
    return decode(text, "\x1b\\#^", read_colour);
}

/* The number in the @count digits after @skip bytes, or -1. */
static int read_number(Slice text, size_t skip, size_t count, int base)
{
    if (slice_size(text) < skip + count)
        return -1;
    int number = 0;
    for (size_t i = skip; i < skip + count; i++) {
        int digit = g_ascii_xdigit_value(text.start[i]);
        if (digit < 0 || digit >= base)
            return -1;
        number = number * base + digit;
    }
    return number;
}

static size_t read_escape(Slice text, GString *meaning)
{
    static const struct {
        const char *opening;
        size_t digits;
        int base;
    } numeric[] = {{"%", 2, 16}, {"\\x", 2, 16}, {"\\u", 4, 16}, {"\\", 3, 8}};
    static const struct {
        const char *spelling;
        char byte;
    } named[] = {
        {"\\\"", '"'},  {"\\\\", '\\'},   {"\\n", '\n'},   {"\\r", '\r'},    {"\\t", '\t'},
        {"\\/", '/'},   {"\\'", '\''},    {"\\0", '\0'},   {"&quot;", '"'},  {"&amp;", '&'},
        {"&lt;", '<'},  {"&gt;", '>'},    {"&#34;", '"'},  {"&apos;", '\''}, {"&#39;", '\''},
        {"&#64;", '@'}, {"&#x27;", '\''}, {"&#x22;", '"'},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(numeric); i++) {
        if (!slice_starts_with(text, numeric[i].opening))
            continue;
        size_t skip = strlen(numeric[i].opening);
        int number = read_number(text, skip, numeric[i].digits, numeric[i].base);
        if (number < 0)
            continue;
        if (numeric[i].digits == 4)
            g_string_append_unichar(meaning, (gunichar)number);
        else
            g_string_append_c(meaning, (char)number);
        return skip + numeric[i].digits;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (slice_starts_with(text, named[i].spelling)) {
            g_string_append_c(meaning, named[i].byte);
            return strlen(named[i].spelling);
        }
    }
    return 0;
}

Decoded *decode_escapes(Slice text)
{
    return decode(text, "\\%&", read_escape);
}

/* Takes both alphabets, which GLib's decoder does not. */
static int base64_value(char digit)
{
    if (g_ascii_isupper(digit))
        return digit - 'A';
    if (g_ascii_islower(digit))
        return digit - 'a' + 26;
    if (g_ascii_isdigit(digit))
        return digit - '0' + 52;
    if (digit == '+' || digit == '-')
        return 62;
    return digit == '/' || digit == '_' ? 63 : -1;
}

/* NULs part the words of a command line or a SASL login. Other scripts may follow an opening in
 * ASCII, which is what tells text from chance. */
static bool is_text_byte(unsigned char byte, size_t index)
{
    return g_ascii_isprint(byte) || byte == '\n' || byte == '\r' || byte == '\t' || byte == '\0' ||
           (byte >= 0x80 && index >= SHORTEST_OPAQUE_TEXT);
}

static GString *decode_digits(Slice text, unsigned width, int (*value_of)(char), const char **end)
{
    char opening[SHORTEST_OPAQUE_TEXT];
    GString *decoded = NULL;
    size_t count = 0;
    unsigned bits = 0;
    unsigned held = 0;
    const char *at = text.start;
    for (int value; at < text.end && (value = value_of(*at)) >= 0; at++) {
        bits = (bits << width | (unsigned)value) & 0xffff;
        held += width;
        if (held < 8)
            continue;
        held -= 8;
        char byte = (char)(bits >> held);
        if (!is_text_byte((unsigned char)byte, count))
            break;
        if (count >= sizeof opening) {
            g_string_append_c(decoded, byte);
            continue;
        }
        opening[count++] = byte;
        if (count == sizeof opening)
            decoded = g_string_new_len(opening, sizeof opening);
    }
    if (!decoded)
        return NULL;
    while (at < text.end && (value_of(*at) >= 0 || (width == 6 && *at == '=')))
        at++;
    *end = at;
    return decoded;
}

GString *decode_opaque(Slice text, const char **end)
{
    GString *decoded = decode_digits(text, 4, g_ascii_xdigit_value, end);
    return decoded ? decoded : decode_digits(text, 6, base64_value, end);
}
