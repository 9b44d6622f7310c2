#include "redact/opaque.h"

#include "redact/redactor.h"
#include "redact/shape.h"

#define SHORTEST_TOKEN 20
#define SHORTEST_UNEXPLAINED 36

static const char credential_words[] =
    "token tokens secret secrets password passphrase key apikey credential credentials creds auth "
    "authenticate authenticating authentication authorization unauthorized bearer login oauth "
    "cookie psk revoked magic";

/* What stands before, or opens, a random value that is evidence. */
static const char evidence_words[] =
    "id ids uuid guid sha md hash digest checksum integrity etag fingerprint nonce commit build "
    "buildid request req trace span txn tx job run task msg message chatcmpl cmpl resp toolu call "
    "evt cus ch pi sub acct price prod org file thread asst batch tmp temp cache public pub pubkey "
    "publickey peer pk rsa ed ecdsa nistp cursor page continuation idempotency h systemd";

/* What stands before a token in the path of a URL. */
static const char secret_folders[] =
    "token tokens key apikey reset verify confirm activate invite secret integration magic";

/* SSH keys, certificates, images, content addresses and the names of C++ types. */
static const char public_material[] = "AAAA[B-I]|MI[IG]|iVBOR|R0lGOD|12D3Koo|Qm\\w{44}$|"
                                      "(?:Z?[NP]K?|St|NSt)\\d+[a-z_]{4}";

static bool is_digit(char character, bool with_slash)
{
    return char_is_word(character) || character == '-' || character == '+' ||
           (with_slash && character == '/');
}

static Slice widen(const Scan *scan, Slice word, bool with_slash)
{
    word.start = scan_word_start(scan, word.start, with_slash ? "_-+/" : "_-+");
    word.start += scan_peek(scan, word.start, -1) == '\\' && char_in(*word.start, "nrt");
    while (word.end < scan->text.end && is_digit(*word.end, with_slash))
        word.end++;
    for (int i = 0; i < 2 && scan_peek(scan, word.end, 0) == '='; i++)
        word.end++;
    return word;
}

static bool is_in_path(Scan *scan, Slice word)
{
    Slice near = {scan_word_start(scan, word.start, "_-+/"), scan_after(scan, word.end, 64).end};
    return scan_test(scan, "(?:[\\w+-]*+/)*?(?:[a-z_-]{3,}/|(?<=/)[a-z_-]{3,}\\b)|/[a-z]", near);
}

static bool is_token(Scan *scan, Slice run, bool in_path)
{
    Slice opening = run;
    Slice first;
    if (slice_size(run) < SHORTEST_TOKEN || *run.start == '_' ||
        scan_test(scan, public_material, run) || !slice_next_part(&opening, &first))
        return false;
    bool has_prefix = scan_test(
        scan, "[a-z][a-z\\d]{1,11}(?:[_-][A-Za-z\\d]{1,12}){0,2}[_-][A-Za-z\\d]{20}", run);
    Slice body = has_prefix ? (Slice){run.end - SHORTEST_TOKEN, run.end} : run;
    if (!shape_is_opaque(body, 0) || shape_of(body).upper * 7 < slice_size(body) ||
        (slice_size(first) > 1 && slice_in(first, evidence_words)) ||
        slice_has_part_in(scan_word_before(scan, run.start), evidence_words) ||
        scan_test(scan, "(?i).*(?:sha\\d+|\\bh1|public.?key)\\W*$",
                  scan_before(scan, run.start, 16)))
        return false;
    if (in_path)
        return slice_has_part_in(scan_word_before(scan, run.start), secret_folders);
    bool is_unexplained = !scan->is_public && slice_size(run) >= SHORTEST_UNEXPLAINED &&
                          shape_of(run).digits &&
                          !slice_has_part_in(scan_before(scan, run.start, 32), evidence_words);
    return has_prefix || is_unexplained ||
           slice_has_part_in(scan_before(scan, run.start, 80), credential_words) ||
           slice_has_part_in(scan_after(scan, run.end, 48), credential_words);
}

/* Some tokens are several runs, or a short prefix and a run, with dots between. */
static Slice with_dotted_parts(Scan *scan, Slice run)
{
    Match match;
    Slice before = scan_before(scan, run.start, 64);
    if (before.start < before.end && before.end[-1] == '.' &&
        patterns_match(scan->patterns, ".*?(?<![\\w.])((?:[a-z\\d]{1,3}\\.|\\w{6,}\\.)+)$", before,
                       before.start, &match))
        run.start = match.value.start;
    if (scan_match(scan, "(?:[.:][\\w-]{12,}+)+", run.end, &match))
        run.end = match.whole.end;
    return run;
}

/* In one case it may as well be a hash, so the sentence must say more. */
static bool is_said_to_be_credential(Scan *scan, Slice word)
{
    Slice before = scan_word_before(scan, word.start);
    char lead = scan_peek(scan, word.start, -1);
    if (!shape_is_mixed(word))
        return false;
    if (lead == '/')
        return slice_in(before, secret_folders);
    return char_in(lead, " \"'") && slice_in(before, "with using key cookie") &&
           slice_has_part_in(scan_before(scan, before.start, 36), credential_words);
}

/* A register in a dump. One byte over and over is a poison value, not the program's data. */
static void find_register(Scan *scan, Slice word)
{
    char digits[17] = "";
    memcpy(digits, word.end - 16, 16);
    uint64_t number = g_ascii_strtoull(digits, NULL, 16);
    if (number_spells_text(number) && number != (number & 0xff) * 0x0101010101010101 &&
        scan_test(scan, "(?i).*\\b(?:r[a-d]x|r[sd]i|r[bsi]p|[rx]\\d\\d?|at|ip|address)[ :=]+$",
                  scan_before(scan, word.start, 24)))
        scan_add(scan, KIND_TEXT, word);
}

const char *opaque_find(Scan *scan, Slice word)
{
    size_t size = slice_size(word);
    Shape shape = shape_of(word);
    if (shape.digits >= 8 && (size == 16 || (size == 18 && slice_starts_with(word, "0x"))) &&
        word.end[-16] >= '2' && word.end[-16] <= '7')
        find_register(scan, word);
    if (size >= 32 && (!shape.upper || !shape.lower) && is_said_to_be_credential(scan, word))
        scan_add(scan, KIND_SECRET, word);
    if (shape.upper < 2 || shape.lower < 2 || *scan_word_start(scan, word.start, "_") == '_' ||
        !shape_is_random(word))
        return word.end;

    Slice run = widen(scan, word, false);
    bool has_slash = scan_peek(scan, run.start, -1) == '/' || scan_peek(scan, run.end, 0) == '/';
    bool in_path = has_slash && is_in_path(scan, word);
    if (has_slash && !in_path)
        run = widen(scan, word, true);
    if (!is_token(scan, run, in_path))
        return run.end;
    run = with_dotted_parts(scan, run);
    scan_add(scan, KIND_SECRET, run);
    return run.end;
}
