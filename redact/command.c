#include "redact/command.h"

#include "redact/labelled.h"
#include "redact/shape.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define MOST_WORDS 64
#define COMMAND_REACH 2048

typedef struct {
    const Slice *words; /* after the program */
    size_t count;
} Words;

static Slice unquote(Slice word)
{
    if (slice_size(word) >= 2 && char_in(*word.start, "\"'") && word.end[-1] == *word.start)
        return (Slice){word.start + 1, word.end - 1};
    return word;
}

static bool is_option(Scan *scan, Slice word)
{
    return slice_starts_with(word, "-") &&
           scan_test(scan, "--?[A-Za-z\\d]?$|--?[a-z][a-z\\d-]*(?:=|$)", word);
}

/* Some services take a key in place of the user. */
static void add_account(Scan *scan, Slice user)
{
    if (slice_size(user) >= 20 && shape_is_random(user))
        scan_add(scan, KIND_SECRET, user);
    else if (value_is_person(scan, user))
        scan_add(scan, KIND_USER, user);
}

static void add_login(Scan *scan, Slice login)
{
    Match match;
    if (!patterns_match(scan->patterns, "(?s)(?!\\d+:\\d+$|\\w+://)[^:%,]*[:%,](.*)", login,
                        login.start, &match))
        return;
    Slice user = {login.start, match.value.start - 1};
    const char *slash = memchr(user.start, '/', slice_size(user)); /* after a Windows domain */
    add_account(scan, *user.end == '%' && slash ? (Slice){slash + 1, user.end} : user);
    if (value_is_literal(scan, unquote(match.value)))
        scan_add(scan, KIND_SECRET, unquote(match.value));
}

static void add_value(Scan *scan, Takes takes, Slice value)
{
    value = unquote(value);
    if (takes == TAKES_LOGIN) {
        add_login(scan, value);
    } else if (takes == TAKES_USER) {
        if (value_is_person(scan, value))
            scan_add(scan, KIND_USER, value);
    } else if (takes == TAKES_NETWORK) {
        if (value_is_literal(scan, value))
            scan_add(scan, KIND_WIFI, value);
    } else if (takes == TAKES_SOURCE) {
        if (slice_starts_with(value, "pass:"))
            add_value(scan, TAKES_VALUE, (Slice){value.start + strlen("pass:"), value.end});
    } else if (value_is_literal(scan, value) &&
               !slice_in(value, "is option flag requires needs and or to with failed public")) {
        scan_add(scan, KIND_SECRET, value);
    }
}

/* The value that @option has in the word at @index; it starts at NULL if there is none. */
static Slice read_option(Scan *scan, Takes takes, Slice option, Words words, size_t index)
{
    Slice word = words.words[index];
    size_t size = slice_size(option);
    bool is_short = size == 2 && *option.start == '-';
    bool begins = slice_size(word) >= size && memcmp(word.start, option.start, size) == 0;
    if (begins && slice_size(word) > size) {
        if (word.start[size] == '=' && takes != TAKES_ATTACHED)
            return (Slice){word.start + size + 1, word.end};
        /* OpenSSL's -key is not -k with "ey". */
        bool is_longer_option =
            slice_in_exactly(word, "-key -keyout -keyform -kfile -keylen -Pfile");
        if ((is_short && !is_longer_option) || takes == TAKES_ATTACHED || option.end[-1] == ':')
            return (Slice){word.start + size, word.end};
        return (Slice){0};
    }
    bool ends_cluster = is_short && takes == TAKES_LOGIN && slice_size(word) > 2 &&
                        word.end[-1] == option.end[-1] && scan_test(scan, "-[A-Za-z]+$", word);
    if ((begins || ends_cluster) && takes != TAKES_ATTACHED && index + 1 < words.count &&
        !is_option(scan, words.words[index + 1]))
        return words.words[index + 1];
    return (Slice){0};
}

static bool has_word(Words words, const char *list)
{
    for (size_t i = 0; i < words.count; i++)
        if (slice_in_exactly(words.words[i], list))
            return true;
    return false;
}

static void apply_to_last(const CommandRule *rule, Scan *scan, Words words)
{
    if (words.count < 2)
        return;
    Slice last = words.words[--words.count];
    if (slice_in_exactly(words.words[words.count - 1], "-m --method"))
        return;
    if ((rule->options && !has_word(words, rule->options)) || is_option(scan, last) ||
        scan_test(scan, "[a-z_]+=[^=]", last))
        return;
    if (rule->takes == TAKES_PAIR && words.count > 1)
        add_account(scan, words.words[words.count - 1]);
    add_value(scan, rule->takes, last);
}

/* Windows' switches, such as /user:x, may stand anywhere between the operands. */
static void apply_to_operands(const CommandRule *rule, Scan *scan, Words words)
{
    if (!words.count || !slice_in(words.words[0], rule->options))
        return;
    Slice previous = {0};
    for (size_t i = 1; i < words.count; i++) {
        Slice word = words.words[i];
        if (slice_starts_with(word, "/"))
            continue;
        if (rule->takes == TAKES_SHARE ? slice_starts_with(previous, "\\\\")
                                       : previous.start && !vocabulary_is_prose(previous)) {
            if (!is_option(scan, word))
                add_value(scan, rule->takes, word);
            return;
        }
        if (rule->takes == TAKES_ACCOUNT && previous.start && !slice_in(previous, "add"))
            return;
        previous = word;
    }
}

static void apply(const CommandRule *rule, Scan *scan, Words words)
{
    if (rule->subcommands && !has_word(words, rule->subcommands))
        return;
    if (rule->takes == TAKES_LAST || rule->takes == TAKES_PAIR) {
        apply_to_last(rule, scan, words);
        return;
    }
    if (rule->takes == TAKES_SHARE || rule->takes == TAKES_ACCOUNT) {
        apply_to_operands(rule, scan, words);
        return;
    }
    for (size_t i = 0; i < words.count; i++) {
        if (rule->takes == TAKES_FIRST && !slice_starts_with(words.words[i], "-"))
            return;
        for (Slice rest = slice_of(rule->options), option; slice_split(&rest, ' ', &option);) {
            Slice value = read_option(scan, rule->takes, option, words, i);
            if (!value.start)
                continue;
            add_value(scan, rule->takes, value);
            if (rule->takes == TAKES_FIRST)
                return;
        }
    }
}

static void add_if_sensitive(Scan *scan, Slice name, Value value)
{
    value.label = label_classify(name, (Slice){0});
    if (value.label && !slice_starts_with(value.text, "pass:") && value_is_sensitive(scan, &value))
        scan_add(scan, label_kind(value.label), value.text);
}

/* An argument has no quotes to end its value, which may hold anything. */
static void judge_by_name(Scan *scan, const Slice *words, size_t count, size_t index)
{
    static const char assignment[] =
        "(?:--?[\\w.-]+=)?(-[\\w.-]+|[A-Z_][A-Z\\d_]*|[\\w.-]+(?!.*[,;& ]\\w+=))=";
    Slice word = words[index];
    bool is_script = index && slice_in_exactly(words[index - 1], "-c -lc -ec -xc");
    const char *equals = memchr(word.start, '=', slice_size(word));
    Match match;
    if (equals && !is_script &&
        patterns_match(scan->patterns, assignment, word, word.start, &match)) {
        if (*word.start == '-')
            add_if_sensitive(scan, (Slice){word.start, equals},
                             (Value){{equals + 1, word.end}, .quoted = true});
        if (match.value.start > word.start || *word.start != '-')
            add_if_sensitive(scan, match.value,
                             (Value){{match.whole.end, word.end}, .quoted = true});
    } else if (index + 1 < count && slice_in_exactly(word, "-p -P -k")) {
        if (value_is_unlike_an_argument(scan, words[index + 1]))
            scan_add(scan, KIND_SECRET, words[index + 1]);
    } else if (!equals && index && index + 1 < count && !slice_has_any(word, " /") &&
               !is_option(scan, words[index + 1])) {
        bool is_tied = slice_starts_with(word, "-");
        add_if_sensitive(scan, word,
                         (Value){words[index + 1], .link = is_tied ? LINK_ASSIGNED : LINK_ADJACENT,
                                 .quoted = is_tied});
    }
}

static Slice base_name(Slice path)
{
    const char *slash = memrchr(path.start, '/', slice_size(path));
    return (Slice){slash ? slash + 1 : path.start, path.end};
}

bool command_begins(Slice text)
{
    Slice word = {0};
    slice_split(&text, ' ', &word);
    for (const CommandRule *rule = command_rules; rule->programs; rule++)
        if (slice_in_exactly(word, rule->programs))
            return true;
    return slice_in_exactly(word, "sh bash env exec make python python3 node npm npx yarn java php "
                                  "ruby bundle rails perl cargo go git restic borg rsync ansible");
}

void command_find_in_arguments(Scan *scan, const Slice *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        judge_by_name(scan, words, count, i);

    /* The program may follow a wrapper such as sudo, env or an interpreter. */
    for (const CommandRule *rule = command_rules; rule->programs; rule++) {
        for (size_t i = 0; i < MIN(count, MOST_WORDS); i++) {
            if (slice_in_exactly(base_name(words[i]), rule->programs)) {
                apply(rule, scan, (Words){words + i + 1, count - i - 1});
                break;
            }
        }
    }
}

/* One word as a shell reads it. A quote that nothing closes ends the string round the command. */
static const char shell_word[] =
    "[ \\t\\0]++((?:[^\\s\\0\"'\\\\|;]++|\\\\[^\"]|\"(?:[^\"\\\\]|\\\\.)*+\"|'[^']*+'|"
    "[|;'](?=\\w))++)";
static const char list_item[] =
    "[\"']?(?:, ?| a\\d+=| )[bu]?(\"(?:[^\"\\\\]|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)*+')";

const char *command_find_in_text(const CommandRule *rule, Scan *scan, Slice program)
{
    char before = scan_peek(scan, program.start, -1);
    char after = scan_peek(scan, program.end, 0);
    bool is_list = char_in(after, "\"'");
    if (char_is_word(before) || char_in(before, ".-") || !(is_list || char_is_blank(after)))
        return program.start;

    Scan near = *scan;
    near.text.end = scan_after(scan, program.end, COMMAND_REACH).end;
    Slice words[MOST_WORDS];
    size_t count = 0;
    const char *at = program.end;
    for (Match match;
         count < MOST_WORDS && scan_match(&near, is_list ? list_item : shell_word, at, &match);
         at = match.whole.end) {
        if (slice_in(match.value, "&& & > >> 2>&1 <"))
            break;
        words[count++] = unquote(match.value);
    }
    /* The command may be the last thing in a bracket: CMD (mysql -px). */
    if (count && !is_list && words[count - 1].end == at && char_in(at[-1], ")]`"))
        words[count - 1] = labelled_trim(scan, words[count - 1]);
    apply(rule, scan, (Words){words, count});
    if (is_list || count < MOST_WORDS / 2)
        return program.end;
    return words[count / 2].start;
}
