#include "redact/value.h"

#include "redact/shape.h"
#include "redact/vocabulary.h"

#define SHORTEST_PASSWORD_LIKE 6
#define SHORTEST_KEY 16

/* What source code, formats and debuggers show in place of a value. */
static const char notation[] =
    "(?:<[A-Za-z](?:[\\w :.,'/-]*>|[A-Za-z_ :.,'/-]*)|[\\[(][A-Za-z][A-Za-z _-]*[\\])]?" /* <hidden>
                                                                                          */
    "|\\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\\d|env:\\w+)|`[a-z]+ .*"                      /* variables */
    "|#?\\{(?!\\w*\\d(?:[a-z]|\\d\\d))[\\w.:!?\\[\\]]*\\}|<%.*|%[A-Z_]+%|@[A-Z_]+@" /* templates */
    "|\\[?(?:%(?:\\(\\w+\\))?[-#.*\\d]*+l{0,2}[a-z](?:\\\\[nr]|[^\\w%])*+)+%*"      /* formats */
    "|(?:[A-Z][a-z]+ )?(?:%s|\\{\\d?\\})(?::(?:%s|\\{\\d?\\}))*"
    "|\\\\(?:[0nrt]|x00|000)"        /* characters */
    "|FILE|PATH|DIR|HASH|STRING|ARG" /* usage texts */
    "|@?0x[[:xdigit:]]{1,16})$";     /* pointers */

/* Masks, references that nothing expanded, and paths: no secret even where a program was given it.
 */
static const char stand_in[] =
    "(?:[*#.?_-]+|[xX]{3,}|(?:\\xe2\\x80[\\xa2\\xa6]|\\xe2\\x97\\x8f)+|[{\\[(]+[\\])}]*"
    "|\\*+[A-Za-z]+\\*+|\\$(?:\\{|\\([a-z<]).*|\\{\\{.*"
    "|(?:file:/*|@)?(?:~|\\.\\.?|\\$\\w+)?/(?:[a-z.][a-z\\d._-]*|Users)(?:/[\\w.@<>~ +-]*)*"
    "|(?:~|\\.\\.?)/\\S*|[A-Z]:\\\\[\\w\\\\. -]+|(?:env|fd|file):[\\w./-]+"
    "|[\\w./-]+\\.(?:pem|key|crt|pub|p12|pfx|jks|gpg|json|ya?ml|txt|conf|env|keytab))$";

/* Names of algorithms, places in source, versions, quantities and times hold digits too. */
static const char technical[] =
    "(?i)(?:(?:(?:sha|md|aes|rsa|utf|base|pbkdf|argon|oauth|ed|x|p|pkcs|tls|ssl|krb|ntlm|wpa|luks|"
    "ipv|u?int|[uif]|float|[hre]s|scram|hmac|chacha|fido|tpm|http|mschap|gss|v)[-#_v]?(?:sha-?)?"
    "[\\d.]++(?:id|_t|-?[a-z]{3,6})?[-_/+]?)+"
    "|[\\w./-]+\\.[a-z]{1,4}:\\d+(?::\\d+)?|[\\w:.]+\\+0x[[:xdigit:]/x]+|[a-z]+://\\S*"
    "|\\(?(?:\\d:)?\\d+(?:\\.\\d+)+(?:[+~-][\\w.+~-]+)?\\)?|\\(?\\d[\\d.]*-?(?:[mnu]?s|[mhd]|[kmg]i?b|bits?|bytes?|chars?|days?|st|nd|rd|th)\\)?"
    "|\\d{4}-\\d\\d-\\d\\d\\S*|\\d\\d:\\d\\d\\S*|[a-z_.-]+=\\S*|[a-z_-]+\\[\\d+\\]:?|[a-z_]+\\(\\d+\\)|#\\d+|[a-z]+\\?)$";

/* A call, an index, a member or a generic type. */
static const char expression[] =
    "[&*!(]*(?:(?:[a-z_]{2}|[A-Z][a-z]{2})(?:_[a-z\\d]*+|[A-Z]?[a-z]|[A-Z]{2,}+)*+(?:\\.|->|::|!)?)"
    "+?(?:\\((?:$|[)\"'&*]|[a-z_.>-]+(?:[,()]|$))|\\[(?:$|[\"']|\\w{0,12}\\])|<[A-Za-z&:]+(?:[>,<]|$))"
    "|[&*]*(?:[a-z_]\\w*(?:->|::)|(?:self|this|cfg|conf|config|args|opts|options|settings|os|env|req|"
    "request|ctx|params|process|user|data|form|creds?)\\.)[A-Za-z_][\\w.>:-]*$"
    "|\\(?(?:[a-z_]{2,}\\d{0,2}\\.)+[A-Za-z_]\\w*\\(|\\w+\\.[a-z_]+\\(|[a-z]+(?:_[a-z\\d]+)+\\(|[A-Za-z_]{4,}\\(\\)"
    "|[&*]+[a-z_]+\\(|[a-z_]+\\[-?\\d*:|(?:None|NULL|null|nil)\\):?$"
    "|[&*]+[a-z_]+(?:\\)|\\+\\+|--)?$|\\$\\w+(?:\\[[\"'$]|->)|\\((?:const |unsigned )?[a-z_]+(?: ?\\*+\\)?|\\)(?![\\d!@#]+$)|$)";

/* What a form or a validator says of a field. */
static const char complaint[] =
    "(?i)(?:must|should|cannot|can't|may not|is (?:not|too|required|invalid|incorrect|missing)|"
    "(?:this )?field|too (?:short|long|weak)|not (?:set|found|provided|valid|configured)|does not|"
    "invalid|missing|please|enter)\\b(?: |:|$)";

/* $unshine, as against $password or $db_pw. */
static bool has_dollar_for_s(Slice text)
{
    Slice rest = {text.start + 1, text.end};
    return *text.start == '$' && slice_size(rest) >= 5 &&
           shape_of(rest).lower == slice_size(rest) && !vocabulary_is_prose(rest) &&
           !label_classify(rest, (Slice){0});
}

bool value_is_literal(Scan *scan, Slice text)
{
    return text.start < text.end && !vocabulary_is_state(text) &&
           !scan_test(scan, stand_in, text) &&
           (scan->is_verbatim || has_dollar_for_s(text) || !scan_test(scan, notation, text));
}

/* Words joined as a program or a message would: invalid_grant, NoSuchElement, org.gnome.keyring. */
static bool is_name(Slice text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!g_ascii_isalpha(*at) && !char_in(*at, "_.-:/'"))
            return false;
    return shape_is_word(text) || !shape_is_random(text);
}

static bool has_part(Slice text, bool (*is_word)(Slice))
{
    for (Slice rest = text, part; slice_next_part(&rest, &part);) {
        /* An accent ends a part but no word: there is no "no" in Noémie. */
        bool is_cut = (part.end < text.end && (unsigned char)*part.end >= 0x80) ||
                      (part.start > text.start && (unsigned char)part.start[-1] >= 0x80);
        if (slice_size(part) > 1 && !is_cut && !slice_in(part, "my") && is_word(part))
            return true;
    }
    return false;
}

static bool has_prose_part(Slice text)
{
    return has_part(text, vocabulary_is_prose);
}

bool value_is_password_like(Scan *scan, Slice text)
{
    if (slice_size(text) < SHORTEST_PASSWORD_LIKE || is_name(text))
        return false;
    Shape shape = shape_of(text);
    if (!shape.lower && !shape.upper)
        return false;
    bool is_marked =
        shape.digits || slice_has_any(text, "!@#$%^&*+?~") || shape_is_opaque(text, 10);
    return is_marked && value_is_literal(scan, text) && !scan_test(scan, technical, text) &&
           !scan_test(scan, expression, text);
}

bool value_is_unlike_a_name(Scan *scan, Slice text)
{
    return value_is_password_like(scan, text) &&
           (shape_is_random(text) ||
            !scan_test(scan, "[A-Za-z\\d]+(?:[_./: -]+[A-Za-z\\d]+)+$|Test[A-Z]", text));
}

/* backup2026, main2.c */
static bool is_numbered_word(Slice text)
{
    Slice rest = text;
    Slice first;
    return !shape_of(text).upper && slice_next_part(&rest, &first) &&
           (slice_has_any(text, ".") ||
            (vocabulary_is_word(first) && slice_has_only(rest, DIGITS)));
}

bool value_is_unlike_an_argument(Scan *scan, Slice text)
{
    return slice_size(text) >= 8 && !slice_has_any(text, "/=:,; ") && *text.start != '-' &&
           !is_numbered_word(text) && !slice_has_only(text, HEX_DIGITS "-.") &&
           value_is_unlike_a_name(scan, text) &&
           !scan_test(scan, "(?:lib|python|build|en[ops]|wl[ap]|veth|nvme|tty)[\\w.-]*$|.*@.*\\.",
                      text);
}

/* After a colon or a spaced equals sign, where messages and source code are as likely. */
static bool is_loose_password(Scan *scan, const Value *value)
{
    Slice text = value->text;
    char next = scan_peek(scan, text.end, 0);
    if (slice_has_only(text, DIGITS "-"))
        return slice_size(text) >= 4 &&
               (!value->continues || (value->label == LABEL_PASSWORD && slice_size(text) >= 6));
    if (!is_name(text))
        return slice_size(text) >= 4 && text.end[-1] != ':' && !scan_test(scan, technical, text);
    if (value->continues || next == ';' || slice_size(text) < 3)
        return false;
    if (slice_in_exactly(text, "secret password root default") && !char_in(next, ",)"))
        return true;
    if (shape_is_word(text))
        return !vocabulary_is_prose(text) && !slice_in_exactly(text, "passwd pwd pw") &&
               !scan_test(scan, "E[A-Z]+$|PASS", text) &&
               !(char_in(next, ",)") && label_classify(text, (Slice){0}));
    return !slice_has_any(text, "./:") && shape_of(text).lower && !has_prose_part(text) &&
           !(slice_has_any(text, "_") && label_classify(text, (Slice){0}));
}

static bool is_password(Scan *scan, const Value *value)
{
    Slice text = value->text;
    bool is_credential = value->label == LABEL_CREDENTIAL;
    if (value->link == LINK_ADJACENT) {
        if (is_credential)
            return value_is_unlike_a_name(scan, text);
        if (value->quoted)
            return !vocabulary_is_word(text) && !scan_test(scan, complaint, text) &&
                   !(slice_has_any(text, "_.-") && is_name(text) && has_prose_part(text));
        return value_is_password_like(scan, text) ||
               (slice_size(text) >= 6 && slice_has_only(text, DIGITS));
    }
    if (is_credential && slice_size(text) < 4)
        return false;
    if (value->quoted)
        return !scan_test(scan, complaint, text);
    if (scan_test(scan, expression, text) || scan_test(scan, "-?\\d\\d?$", text))
        return false;
    if (value->link == LINK_ARGUMENT && shape_is_word(text))
        return shape_of(text).lower &&
               (!vocabulary_is_word(text) || vocabulary_is_role_word(text) ||
                slice_in(text, "secret password"));
    if (value->link == LINK_ARGUMENT && !slice_has_any(text, "<|") && shape_of(text).lower)
        return text.end[-1] != ':';
    if (value->link != LINK_ASSIGNED)
        return is_loose_password(scan, value);

    /* connect(password=password), and --password=PASSWORD in a usage text */
    bool is_parameter = char_in(scan_peek(scan, text.end, 0), ",)]") || !shape_of(text).lower;
    return !(is_parameter && is_name(text) && label_classify(text, (Slice){0}));
}

/* What a generator draws from the whole keyboard, spaces and brackets too. */
static bool is_generated(Scan *scan, const Value *value)
{
    Shape shape = shape_of(value->text);
    return value->quoted && value->link != LINK_ADJACENT && slice_size(value->text) >= 12 &&
           shape.upper && shape.lower && shape.digits &&
           scan_test(scan, "(?:[^!@#$^&*+~|]*+.){3}", value->text) &&
           !scan_test(scan, ".*[a-z]{4}", value->text);
}

static bool is_token(Scan *scan, const Value *value)
{
    Slice text = value->text;
    size_t size = slice_size(text);
    if (slice_has_any(text, " ") || scan_test(scan, technical, text) ||
        (!value->quoted && scan_test(scan, expression, text)))
        return false;
    if (value->link == LINK_ADJACENT)
        return size >= 12 && value_is_unlike_a_name(scan, text);
    if (value->in_url)
        return size >= 4;
    if (slice_has_only(text, DIGITS))
        return size >= 12;
    if (shape_is_mixed(text))
        return size >= (value->link == LINK_ASSIGNED ? 6 : 8) &&
               (shape_of(text).lower || shape_is_random(text));
    if (shape_is_random(text))
        return size >= 10;
    return size >= 12 && (value->quoted || value->link == LINK_ASSIGNED) &&
           !slice_has_any(text, "_.:/") && !shape_of(text).upper && !has_prose_part(text);
}

static bool is_key(Scan *scan, const Value *value)
{
    Slice text = value->text;
    size_t size = slice_size(text);
    if (value->in_url)
        return size >= 8 && value_is_unlike_a_name(scan, text);
    if (size < SHORTEST_KEY || !scan_test(scan, "[\\w+/=.%~!@#$^&*-]+$", text) ||
        slice_starts_with(text, "_Z"))
        return false;
    if (value->link == LINK_ADJACENT)
        return shape_is_opaque(text, 20) ||
               (size >= 24 && shape_is_random(text) &&
                slice_has_part_in(scan_before(scan, text.start, 20),
                                  "invalid expired revoked wrong bad"));
    /* Forty hex digits are a commit or a fingerprint. */
    if (slice_has_only(text, HEX_DIGITS))
        return size >= 24 && size != 40;
    return value_is_unlike_a_name(scan, text) && shape_is_random(text);
}

bool value_is_person(Scan *scan, Slice text)
{
    return !vocabulary_is_never_a_name(text) && !vocabulary_is_role(text) &&
           scan_test(
               scan,
               "(?!(?:org|com|net|io)\\.|[\\da-f]{8}-[\\da-f]{4}-)(?:\\w+\\\\+)?[A-Za-z\\x80-\\xff][\\w\\x80-\\xff.'-]{1,39}$",
               text);
}

bool value_is_card(Scan *scan, Slice text)
{
    if (!scan_test(scan, "[2-6](?:[ -]?\\d){12,18}$", text))
        return false;
    unsigned sum = 0;
    bool doubles = false;
    for (const char *at = text.end; at > text.start; at--) {
        if (!g_ascii_isdigit(at[-1]))
            continue;
        unsigned digit = (unsigned)(at[-1] - '0') * (doubles ? 2 : 1);
        sum += digit / 10 + digit % 10;
        doubles = !doubles;
    }
    return sum % 10 == 0;
}

/* nick=nick, or the next in a list of names: 'Author', 'Summary' */
static bool is_field_name(Scan *scan, const Value *value)
{
    Slice text = value->text;
    if (value->link != LINK_ADJACENT)
        return is_name(text) && label_classify(text, (Slice){0}) == value->label;
    return value->quoted && !slice_has_any(text, " ") &&
           (g_ascii_isupper(*text.start) || slice_has_any(text, "_-")) &&
           scan_peek(scan, text.end, 1) == ',';
}

static bool is_identifier(Scan *scan, const Value *value)
{
    Slice text = value->text;
    bool is_tied = value->quoted || value->link != LINK_ADJACENT;
    bool is_said = !value->quoted && value->link != LINK_ASSIGNED;
    bool is_code = !value->quoted && (scan_test(scan, expression, text) ||
                                      (is_said && scan_peek(scan, text.end, 0) == ';'));
    if (is_code || (value->label <= LABEL_PERSON && is_field_name(scan, value)))
        return false;

    switch (value->label) {
    case LABEL_USER:
        if (!is_tied)
            return !value->continues && shape_of(text).lower && value_is_person(scan, text) &&
                   !has_prose_part(text) && !vocabulary_is_common(text) && text.end[-1] != 's' &&
                   !slice_has_any(text, "_-") && slice_size(text) >= 4 &&
                   slice_in(scan_word_before(scan, text.start), "user username");
        return value_is_person(scan, text) &&
               !(is_said && (value->continues || has_prose_part(text)));
    case LABEL_PERSON:
        return is_tied &&
               !has_part(text, value->quoted ? vocabulary_is_never_a_name : vocabulary_is_prose) &&
               !vocabulary_is_role(text) &&
               scan_test(scan, "[A-Z\\x80-\\xff][A-Za-z\\x80-\\xff .,'-]+$", text);
    case LABEL_HOST:
        return is_tied && !(is_said && (value->continues || has_prose_part(text))) &&
               !vocabulary_is_common(text) && scan_test(scan, "[A-Za-z][A-Za-z\\d-]{2,62}$", text);
    case LABEL_WIFI:
        if (!is_tied)
            return !vocabulary_is_prose(text) && text.end[-1] != ':' &&
                   !(shape_is_word(text) && value->continues) &&
                   shape_of(text).lower + shape_of(text).upper > 2;
        return !(is_said && vocabulary_is_prose(text) && !slice_in(text, "home guest")) &&
               !slice_in(text, "off/any ssid") && !slice_has_only(text, DIGITS);
    case LABEL_SERIAL:
        if (slice_has_only(text, DIGITS) && slice_size(text) >= 7 &&
            slice_has_part_in(scan_before(scan, text.start, 40),
                              "number usb disk device drive yubikey"))
            return !slice_has_only(text, "0");
        /* Not the counters of X11, Wayland, D-Bus and DNS, nor a root hub's PCI address. */
        return scan_test(scan, "(?!0000:|tty|0+$|\\d{1,10}$)(?=.*\\d)[A-Za-z\\d][\\w:./-]{5,}$",
                         text) &&
               !scan_test(scan, technical, text) &&
               (is_tied || !shape_of(text).lower || slice_has_only(text, HEX_DIGITS "-"));
    case LABEL_MAC:
        return scan_test(scan, "(?i)(?!0{12}|f{12})(?:[[:xdigit:]]{6}-?){2}$", text);
    default:
        return scan_test(scan, "\\+?\\(?\\d(?:[ ().-]{0,2}\\d){6,14}$", text);
    }
}

static bool is_sensitive_as_labelled(Scan *scan, const Value *value)
{
    Slice text = value->text;
    switch (value->label) {
    case LABEL_NONE:
        return false;
    case LABEL_PASSWORD:
    case LABEL_CREDENTIAL:
        return is_password(scan, value);
    case LABEL_PASS:
        if (value->quoted && value->link != LINK_ADJACENT && !slice_has_any(text, " _.-") &&
            slice_size(text) >= 3)
            return !vocabulary_is_word(text) && !scan_test(scan, technical, text);
        if (slice_has_any(text, " ") && value->link == LINK_ADJACENT)
            return false;
        if (value->quoted && scan_test(scan, "[A-Za-z]+(?: [A-Za-z]+)+$", text))
            return !has_prose_part(text);
        return value->in_url ? !vocabulary_is_prose(text) && slice_size(text) >= 4
                             : value_is_unlike_a_name(scan, text);
    case LABEL_TOKEN:
        return is_token(scan, value) || is_generated(scan, value);
    case LABEL_KEY:
        return is_key(scan, value) || is_generated(scan, value);
    case LABEL_PARAMETER:
        return value->in_url && is_key(scan, value);
    case LABEL_PIN:
        return (value->in_url && is_key(scan, value)) ||
               scan_test(scan, value->link == LINK_ADJACENT ? "\\d{4,8}$" : "\\d(?:-?\\d){2,11}$",
                         text);
    case LABEL_CARD:
        return value_is_card(scan, text) ||
               scan_test(scan, "\\d{3}-\\d\\d-\\d{4}$|[A-Z]{2}\\d\\d[A-Z\\d ]{11,38}$", text);
    default:
        return is_identifier(scan, value);
    }
}

bool value_is_sensitive(Scan *scan, const Value *value)
{
    return slice_size(value->text) && is_sensitive_as_labelled(scan, value) &&
           value_is_literal(scan, value->text);
}
