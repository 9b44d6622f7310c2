#include "redact/labelled.h"

#include "redact/command.h"
#include "redact/shape.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define LONGEST_NAME 128
#define MOST_PHRASE_WORDS 24

/* A string as an array of bytes: [104, 117, ...], {0x68, 0x75, ...}, <Buffer 68 75 ...>. */
static const char bytes[] = "(?:<Buffer |(?:[\\w\\[\\]]{0,12}[({])?\\[?)"
                            "((?:0x)?[\\da-f]{1,3}(?:(?:, ?| )(?:0x)?[\\da-f]{1,3}){5,}+)[\\]}>]";

/* The next pair of a list, a query or a connection string. */
static const char next_pair[] =
    "[,;&|] ?(?:[A-Z][A-Za-z ]{1,30}|[A-Za-z_][A-Za-z_.-]{1,30}|user id)\\d?=|"
    ",[\"']\\w+[\"']:|,[a-z_]{4,30}:";

/* Words up to the end of the line, a comment or the next pair. */
static const char phrase[] = "\\S{1,40}+(?<![,;])(?: [^\\s#(-][^\\s=]{0,40}?){1," G_STRINGIFY(
    MOST_PHRASE_WORDS) "}?"
                       "(?=\\s*$|\\n| +#|[,;]? [\\w.-]+=|;[\\w ]+=|, [\\w.-]+: )";

/* A call, an index, a sum or a condition, as in the source lines of a traceback. */
static const char source_code[] = ".*?(?:\\w[(\\[]|\\w\\.\\w+ | (?:[+%?|]|\\|\\||if|or) )";

/* What follows the function in a frame: its arguments, its source or its module. */
static const char frame_details[] = " \\((?:\\)|[^\\s)]{0,200}?(?:[=/]|:\\d| \\+ 0x))";

/* A name and the way it was written. */
typedef struct {
    Slice name;
    char lead; /* the byte before it */
    bool is_option;
} Name;

Slice labelled_trim(const Scan *scan, Slice text)
{
    for (int trimmed = 0; trimmed < 6 && slice_size(text) > 1; trimmed++, text.end--) {
        char last = text.end[-1];
        bool is_closer = char_in(last, ")]}>" QUOTES);
        if (is_closer ? !scan_is_open(scan, text.start, last) : !char_in(last, ",;."))
            break;
    }
    return text;
}

/* The inside of the string that opens at @quote. One that was cut off runs to the end. */
static Slice read_quoted(const Scan *scan, const char *quote)
{
    bool is_triple = scan_peek(scan, quote, 1) == *quote && scan_peek(scan, quote, 2) == *quote &&
                     scan_peek(scan, quote, 3);
    Slice text = {quote + (is_triple ? 3 : 1), scan->text.end};
    for (const char *at = text.start; at < text.end; at++) {
        if (*at == '\\' && at + 2 < text.end) {
            at++;
        } else if (*at == *quote) {
            Slice rest = scan_after(scan, at, 5);
            char next = scan_peek(scan, at, 1);
            if (slice_starts_with(rest, "'\\''"))
                at += 3;
            else if (slice_starts_with(rest, "'\"'\"'"))
                at += 4;
            else if (next == *quote && !is_triple && at > text.start &&
                     !char_is_blank(scan_peek(scan, at, 2)))
                at++; /* doubled, as in SQL */
            else if (!g_ascii_isalnum(next) || at == text.start)
                text.end = at;
        }
    }
    return text;
}

static bool is_in_string(const Scan *scan, const Name *name)
{
    Slice before = scan_before(scan, name->name.start, 200);
    return scan_is_open(scan, before.end, '"') || scan_is_open(scan, before.end, '\'') ||
           memmem(before.start, slice_size(before), "\\n", 2);
}

static bool ends_bare_value(Scan *scan, const Name *name, const Value *value, const char *at)
{
    if (g_ascii_isalnum(*at))
        return false;
    if (char_is_blank(*at))
        return *at != ' ' || scan_peek(scan, at, -1) != '\\';
    if (value->in_url && (char_in(*at, "&#\"<>") || (*at == '?' && name->lead == ';')))
        return true;
    char next = scan_peek(scan, at, 1);
    switch (*at) {
    case '\\':
        return next == '"' || (char_in(next, "nr0") && is_in_string(scan, name)) ||
               scan_match(scan, "\\\\(?:x00|u0000|u0026)[A-Za-z_]{1,40}=", at, NULL);
    case '"':
    case '\'':
        return !g_ascii_isalnum(next) && scan_is_open(scan, name->name.start, *at);
    case '/':
        return value->label == LABEL_USER && name->lead == ',';
    case '%':
        return value->label == LABEL_USER && !g_ascii_isdigit(next);
    case '#': /* a line break, as syslog escapes it */
        return scan_match(scan, "(?:#01[25]){1,2}[A-Z][\\w-]{1,40}:", at, NULL);
    case '<':
        return next == '/';
    case ';':
        return name->lead == ';' || (!name->is_option && scan_match(scan, next_pair, at, NULL));
    case ',':
        if (name->lead == ',' && value->link != LINK_ASSIGNED)
            return true;
        G_GNUC_FALLTHROUGH;
    case '&':
    case '|':
        return !name->is_option && scan_match(scan, next_pair, at, NULL);
    default:
        return false;
    }
}

/* Whether only indentation, a list marker or a log prefix stands before @name. */
static bool starts_entry(Scan *scan, const Name *name)
{
    return scan_test(scan, "(?s)(?:.*(?:\\]:|\\n|  ))?[ \\t-]*(?:export )?$",
                     scan_before(scan, name->name.start, 40));
}

/* A phrase that someone chose may hold a word or two that messages use: one such word outweighs
 * @weight others. */
static bool reads_as_message(Slice text, int weight)
{
    int balance = 0;
    size_t count = 0;
    for (Slice word; slice_split(&text, ' ', &word); count++) {
        word.end -= slice_size(word) && char_in(word.end[-1], ".,");
        if (slice_has_any(word, "=:") || vocabulary_is_state(word))
            return true;
        balance += vocabulary_is_prose(word) && !slice_in(word, "my") ? weight : -1;
    }
    return count && balance >= 0;
}

/* Whether all of @words is the value, as in "passphrase: correct horse battery staple". */
static bool is_phrase(Scan *scan, const Name *name, const Value *value, Slice words)
{
    bool is_assigned = value->link == LINK_ASSIGNED;
    Slice rest = {MIN(value->text.end + 1, words.end), words.end};
    if (!value_is_literal(scan, value->text) || scan_test(scan, source_code, words))
        return false;
    /* PGPASSWORD=x psql shop */
    if (is_assigned && (name->is_option || command_begins(rest) ||
                        !scan_test(scan, "(?:[\\w !?#%^*\\x80-\\xff]|&\\w)+$", rest)))
        return false;
    if (slice_has_part_in(name->name, "passphrase phrase mnemonic words psk"))
        return !slice_has_any(words, "=:") && shape_is_word(value->text) &&
               (is_assigned || !reads_as_message(value->text, 2) || !reads_as_message(words, 2));
    if (value->label != LABEL_PASSWORD && !slice_in(name->name, "secret"))
        return false;
    /* Settings have compound names; a message more often says "password" alone. */
    if (starts_entry(scan, name))
        return !reads_as_message(words, slice_has_any(name->name, "_.-") ? 1 : 2);
    /* Within a line, what follows is more often the rest of a message. */
    return !slice_has_any(words, ",;/") && !reads_as_message(words, MOST_PHRASE_WORDS);
}

/* Where the syntax lets a value hold spaces without quotes, the end of it. */
static const char *find_spaced_end(Scan *scan, const Name *name, const Value *value)
{
    const char *at = value->text.start;
    Match match;
    if (value->link == LINK_ASSIGNED) {
        /* Server=db;Password=two words;Port=1 */
        if (name->lead == ';' && scan_match(scan, "([^;=\"\\n]{1,100});", at, &match))
            return match.value.end;
        /* "PASSWORD=two words", but not sh -c "PASSWORD=x psql" */
        if (char_in(name->lead, "\"'") &&
            !scan_test(scan, ".*c .$", scan_before(scan, name->name.start, 3)) &&
            scan_match(scan, "((?:(?! [-/.]| \\w+=)[^\"'\\n]){1,200})[\"']", at, &match) &&
            *match.value.end == name->lead &&
            (name->is_option || !shape_of(name->name).lower ||
             scan_test(scan, ".* --?[a-z-]+[ =].$", scan_before(scan, name->name.start, 20)) ||
             !reads_as_message((Slice){MIN(value->text.end + 1, match.value.end), match.value.end},
                               2)))
            return match.value.end;
    }
    if ((value->label == LABEL_PHONE || value->label == LABEL_CARD) &&
        scan_match(scan, "[+(A-Z]{0,2}\\d[\\d ().-]{5,30}\\d\\b", at, &match))
        return match.whole.end;
    if (value->link == LINK_ADJACENT || value->link == LINK_ARGUMENT)
        return NULL;
    if (value->label == LABEL_PERSON &&
        scan_match(scan, "\\S+(?: [A-Z\\x80-\\xff][\\w\\x80-\\xff.'-]*+(?![=:])){1,3}", at, &match))
        return match.whole.end;
    if (value->label == LABEL_WIFI &&
        scan_match(scan, "[^\\s,]+(?: [A-Z\\d][\\w'-]*+(?:\\.\\w+)?(?![=:])){1,4}", at, &match))
        return match.whole.end;
    if ((value->label != LABEL_PASSWORD && value->label != LABEL_CREDENTIAL) ||
        !scan_match(scan, phrase, at, &match))
        return NULL;
    Slice words = labelled_trim(scan, match.whole);
    return is_phrase(scan, name, value, words) ? words.end : NULL;
}

static void read_bare(Scan *scan, const Name *name, const char *start, Value *value)
{
    const char *end = start;
    while (end < scan->text.end && !ends_bare_value(scan, name, value, end))
        end++;
    value->text = (Slice){start, end};
    if (scan_peek(scan, end, 0) == ' ' && start < end) {
        const char *spaced_end = find_spaced_end(scan, name, value);
        if (spaced_end && spaced_end > end) {
            value->text.end = spaced_end;
            value->quoted = true;
            return;
        }
    }
    value->text = labelled_trim(scan, value->text);
    value->continues =
        !name->is_option &&
        scan_match(scan, " (?:[A-Za-z'\"][\\w'-]*+(?![=:]\\S|: \\S+$)|= )", value->text.end, NULL);
}

/* Reads the value at @at, in whichever way it is delimited. */
static void read_value(Scan *scan, const Name *name, const char *at, Value *value)
{
    Match match;
    if (scan_peek(scan, at, -1) == '>' && scan_peek(scan, at, -2) != '=' &&
        scan_match(scan, "[^<]*(?=</)", at, &match)) {
        value->text = match.whole;
    } else if (scan_peek(scan, at, -1) == '[' &&
               scan_match(scan, "(?<=<!\\[CDATA\\[).*?(?=\\]\\]>)", at, &match)) {
        value->text = match.whole;
    } else if (scan_opens_string(scan, at)) {
        value->text = read_quoted(scan, at);
    } else if (name->lead == ';' &&
               scan_match(scan, "\\{((?:[^}]|\\}\\}){1,200})\\}", at, &match)) {
        value->text = match.value; /* ODBC */
    } else if (scan_match(scan,
                          "(?:\\xe2\\x80[\\x98\\x9c]|\\xc2\\xab)(.{1,200}?)"
                          "(?:\\xe2\\x80[\\x99\\x9d]|\\xc2\\xbb)",
                          at, &match)) {
        value->text = match.value;
    } else if (scan_match(
                   scan,
                   "\\\\+[\"'ux]|&quot;|%22|[\\[{][\"'{\\[\\\\]|\\{\\w+(?:[:=]| = )|(?<!=)--[a-z]",
                   at, NULL)) {
        value->text = (Slice){at, at}; /* a structure, or a layer that is yet to be decoded */
        return;
    } else {
        read_bare(scan, name, at, value);
        return;
    }
    value->quoted = true;
}

/* Lisp's and Clojure's :secret "x" and :db/password "x". */
static bool is_keyword(Scan *scan, const Name *name)
{
    return char_in(name->lead, ":/") && scan_match(scan, " \"", name->name.end, NULL) &&
           scan_test(scan, "(?:.*[ ({\\[])?:(?:[\\w.-]+/)?$",
                     scan_before(scan, name->name.start, 40));
}

/* What else on the line makes a weak label or a weak link a firm one. */
static void weigh_context(Scan *scan, const Name *name, Slice word_before, Value *value)
{
    if (value->label == LABEL_PASS && slice_in(name->name, "pass pw") &&
        slice_has_part_in(scan_before(scan, name->name.start, 60), "user username login usr uid"))
        value->label = LABEL_PASSWORD;
    /* With no word to say what kind of pass it is, nor a count, it is an entry of a login. */
    if (value->label == LABEL_PASS && slice_in_exactly(name->name, "pass Pass") &&
        scan_match(scan, " ?[:=] ?+(?!\\d{1,5}\\b)", name->name.end, NULL) &&
        (value->link == LINK_ASSIGNED || !slice_size(word_before) || starts_entry(scan, name))) {
        value->label = LABEL_PASSWORD;
        value->link = LINK_LOOSE;
    }
    /* In a usage text, a wide gap parts an option from what it does. */
    bool is_explained =
        name->is_option && slice_starts_with(scan_after(scan, name->name.end, 3), "   ");
    if (value->link == LINK_ADJACENT && !is_explained) {
        bool is_netrc = value->label == LABEL_PASSWORD &&
                        scan_test(scan, "(?i).*\\b(?:login|user|username) \\S+ (?:and )?$",
                                  scan_before(scan, name->name.start, 60));
        bool is_directive =
            slice_in(name->name, "requirepass masterauth rootpw bindpw") ||
            (!shape_of(name->name).lower && slice_in(word_before, "env setenv x gx"));
        /* A game's console command: +sv_password x */
        is_directive |= name->lead == '+' && value->label == LABEL_PASSWORD &&
                        char_is_blank(scan_peek(scan, name->name.start, -2));
        if (is_directive || (name->is_option && value->label == LABEL_PASSWORD &&
                             slice_starts_with(name->name, "--")))
            value->link = LINK_ARGUMENT;
        else if (name->is_option || is_netrc || is_keyword(scan, name) ||
                 (value->label == LABEL_PASSWORD && slice_in(word_before, "with using")))
            value->link = LINK_LOOSE;
    }
    /* getenv("TOKEN") names a secret; setToken("x") gives one. */
    if (scan_peek(scan, name->name.end, 0) == '(' && !slice_has_part_in(name->name, "set with")) {
        value->link = LINK_ADJACENT;
        value->label = value->label <= LABEL_TOKEN ? LABEL_PASS : LABEL_NONE;
    }
}

static Name read_name(const Scan *scan, Slice hit)
{
    Name name = {.name = {scan_word_start(scan, hit.start, "_.-"), hit.start}};
    const char *limit = scan_after(scan, hit.start, LONGEST_NAME).end;
    while (name.name.end < limit &&
           (char_is_word(*name.name.end) ||
            (char_in(*name.name.end, ".-") && char_is_word(scan_peek(scan, name.name.end, 1)))))
        name.name.end++;
    name.lead = scan_peek(scan, name.name.start, -1);
    name.is_option =
        *name.name.start == '-' && (char_is_blank(name.lead) || char_in(name.lead, QUOTES "[("));
    return name;
}

/* A file or a function, such as /etc/passwd, Vault::token or gdb's get_key (n=1), whatever follows
 * it. */
static bool is_path_or_symbol(Scan *scan, const Name *name)
{
    char next = scan_peek(scan, name->name.end, 0);
    if (next == ' ' && scan_match(scan, frame_details, name->name.end, NULL))
        return true;
    /* The shell's ${PASSWORD:?message} and ${PASSWORD:+other} */
    if (name->lead == '{' && next == ':' && char_in(scan_peek(scan, name->name.end, 1), "?+"))
        return scan_peek(scan, name->name.start, -2) == '$';
    if (name->lead == '/')
        return next != '=' && !is_keyword(scan, name) &&
               !char_is_blank(scan_peek(scan, name->name.start, -2));
    return name->lead == ':' && scan_peek(scan, name->name.start, -2) == ':' && next != '=' &&
           !scan_match(scan, " = \"", name->name.end, NULL);
}

/* A password may itself end in a label: mysql -pMyPass shop. */
static bool is_masked(const Scan *scan, const Name *name)
{
    const Finding *last = scan_last_finding(scan);
    return last && last->kind == KIND_SECRET && last->place.end == name->name.end;
}

/* "tokens": ["first", "second"]. Returns the end of the last. */
static const char *add_rest_of_list(Scan *scan, Kind kind, const char *end)
{
    for (Match match; scan_match(scan, "[\"'], ?[\"']([^\"']++)", end, &match);
         end = match.whole.end)
        scan_add(scan, kind, match.value);
    return end;
}

const char *labelled_find(Scan *scan, Slice hit)
{
    Name name = read_name(scan, hit);
    if (name.lead != '/') /* </key> */
        scan->last_name = name.name;
    if (!char_in(scan_peek(scan, name.name.end, 0), "=: \t\"'`]>[(,<@.#\xef") ||
        is_path_or_symbol(scan, &name))
        return name.name.end;

    /* The trigger may be the first of two words: "Serial Number", "machine ID". */
    Slice word_before = name.lead == ' ' ? scan_word_before(scan, name.name.start) : (Slice){0};
    if (word_before.end && word_before.end + 1 != name.name.start)
        word_before = (Slice){0};
    if (scan_peek(scan, name.name.end, 0) == ' ') {
        Slice second = scan_word_after(scan, name.name.end);
        if (second.start == name.name.end + 1 && slice_in(second, "number no id tag words") &&
            !char_is_word(scan_peek(scan, second.end, 0)) && label_classify(second, name.name)) {
            word_before = name.name;
            name.name = second;
        }
    }

    Value value = {.label = label_classify(name.name, word_before)};
    const char *start = NULL;
    if (!value.label)
        return name.name.end;
    value.in_url =
        *name.name.end == '=' && (char_in(name.lead, "?&#") ||
                                  scan_match(scan, "=[\\w%-]{16,200}&\\w+=", name.name.end, NULL) ||
                                  slice_in(name.name, "jsessionid"));
    if ((value.label == LABEL_PARAMETER && !value.in_url) ||
        !link_read(scan, name.name.end, &value.link, &start))
        return name.name.end;
    if (value.link == LINK_ADJACENT && is_masked(scan, &name))
        return name.name.end;
    weigh_context(scan, &name, word_before, &value);

    Match match;
    if (value.label <= LABEL_CREDENTIAL && value.label &&
        slice_has_any(scan_after(scan, start, 4096), "]}>") &&
        scan_match(scan, bytes, start, &match)) {
        scan_add(scan, KIND_SECRET, match.value);
        return match.whole.end;
    }

    /* Were the rest of a refused value searched again and again, time would be quadratic. */
    Scan near = *scan;
    near.text.end = scan_after(scan, start, 256).end;
    read_value(&near, &name, start, &value);
    if (value.label == LABEL_USER && slice_has_any(value.text, ":") &&
        patterns_match(scan->patterns, "([\\w.-]++):[a-z][\\w-]*+$", value.text, value.text.start,
                       &match))
        value.text = match.value; /* the rest is a group */
    if (!value_is_sensitive(&near, &value))
        return name.name.end;
    if (near.text.end < scan->text.end && label_kind(value.label) == KIND_SECRET) {
        value.quoted = false;
        read_value(scan, &name, start, &value);
    }
    scan_add(scan, label_kind(value.label), value.text);
    if (value.quoted && scan_peek(scan, start, -1) == '[')
        value.text.end = add_rest_of_list(scan, label_kind(value.label), value.text.end);
    return label_kind(value.label) == KIND_SECRET ? value.text.end : name.name.end;
}
