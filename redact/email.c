#include "redact/address.h"

#include "redact/shape.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define LONGEST_LOCAL_PART 64

/* Endings of units, files and sections, none of which is a top-level domain in real use. */
static const char not_domains[] =
    "service socket slice scope mount automount timer target path device swap js mjs cjs ts tsx "
    "jsx css html json xml yaml yml toml png jpg jpeg svg gif webp ico xpi so dll jar cpp hpp py "
    "rb go txt log conf journal tar gz tgz zip xz zst lock tmp part plt got cold isra constprop "
    "desktop wants requires wasm vue php lua java class bundle";

static const char algorithm[] =
    "(?i)[\\w.+-]+@(?:openssh\\.com|libssh\\.org|ssh\\.com|lysator\\.liu\\.se|putty\\.projects\\S+)$";

/* GNOME Shell and Firefox name their extensions like mailboxes. */
static const char extension[] =
    "(?i)[\\w.+-]+@(?:gnome-shell-extensions\\.|[\\w-]+\\.(?:github\\.(?:com|io)|gmail\\.com)$|"
    "(?:search\\.|addons\\.)mozilla\\.org)|(?:ubuntu-(?:dock|appindicators)|tiling-assistant|ding|"
    "ublock0|background-logo|pop-shell|blur-my-shell|gsconnect|formautofill|webcompat|screenshots|"
    "pictureinpicture|default-theme)@";

/* wl_surface@31.commit(), as against a mailbox at 163.com. */
static const char wayland_message[] = "@\\d+\\.(?:\\w+\\(|\\w{4,}+(?!\\.\\w))";

static Slice read_local_part(const Scan *scan, const char *at_sign)
{
    const char *limit = scan_before(scan, at_sign, LONGEST_LOCAL_PART).start;
    const char *start = at_sign;
    while (start > limit && (char_is_letter(start[-1]) || char_in(start[-1], DIGITS "._+-") ||
                             (start[-1] == '\'' && g_ascii_isalpha(scan_peek(scan, start, -2)))))
        start--;
    /* The tail of an escape, and typographic quotes. */
    if (scan_peek(scan, start, -1) == '\\' && char_in(*start, "nrt") &&
        (scan_is_open(scan, start, '"') || scan_is_open(scan, start, '\'')))
        start++;
    if (at_sign - start > 3 && slice_starts_with((Slice){start, at_sign}, "\xe2\x80"))
        start += 3;
    while (start < at_sign && char_in(*start, ".+-"))
        start++;
    return (Slice){start, at_sign};
}

/* user:password@host without a scheme, as Go's and Oracle's drivers and proxies take it. */
static bool find_login(Scan *scan, const char *at_sign)
{
    const char *limit = scan_before(scan, at_sign, 100).start;
    const char *start = at_sign;
    while (start > limit && !char_is_blank(start[-1]) && !char_in(start[-1], "\"'"))
        start--;
    Slice login = {start, at_sign};
    if (!memchr(start, ':', slice_size(login)) || memmem(start, slice_size(login), "://", 3))
        return false;

    Match match;
    if (!patterns_match(scan->patterns,
                        "(?:[\\w.-]+=)?(?!mailto:|sips?:|xmpp:|acct:|npm:|pkg:)[\\w.-]+:(?!:)(.+)",
                        login, start, &match))
        return false;
    bool is_driver = scan_match(scan, "@(?:tcp6?|unix|cloudsql)\\(", at_sign, NULL);
    if (is_driver
            ? !value_is_literal(scan, match.value)
            : !scan_match(scan, "@(?!sha\\d)[A-Za-z\\d][\\w.-]{0,80}(?::\\d+|/\\w)|@localhost\\b",
                          at_sign, NULL) ||
                  !value_is_password_like(scan, match.value) || slice_has_any(match.value, ":/"))
        return false;
    Slice user = {scan_word_start(scan, match.value.start - 1, "_.-"), match.value.start - 1};
    if (value_is_person(scan, user))
        scan_add(scan, KIND_USER, user);
    scan_add(scan, KIND_SECRET, match.value);
    return true;
}

/* Whether the @ ends the user and password of a URL, so that a host follows and no mail domain. */
static bool ends_userinfo(Scan *scan, const char *at_sign, const char *domain_end)
{
    Slice before = scan_before(scan, at_sign, 256);
    return memmem(before.start, slice_size(before), "://", 3) &&
           scan_test(scan, ".*://(?:[^\\s/?#\"]*|[^\\s/:\"]*:(?!\\d+[/?])[^\\s\"]*)$", before) &&
           !scan_match(scan, ":[^\\s/@]{1,100}@", domain_end, NULL);
}

static bool is_extension(Scan *scan, Slice address)
{
    return scan_test(scan, extension, address) ||
           scan_match(scan, "/(?:schemas|locale|[\\w/.-]{0,120}\\.(?:m?js|css|json|xml|ui|so)\\b)",
                      address.end, NULL) ||
           slice_in(scan_word_before(scan, address.start),
                    "extension extensions addon addons uuid") ||
           scan_test(scan, "(?i).*(?:add-on|extensions? \\w+) .?$",
                     scan_before(scan, address.start, 24));
}

/* An account on a machine, as ssh, scp, git and shell prompts write it. */
static bool is_account(Scan *scan, Slice local, const char *host_end)
{
    /* The comment of a new key is most often a mailbox. */
    if (scan_test(scan, ".?-C [\"']?$", scan_before(scan, local.start, 4)) &&
        memchr(local.end, '.', (size_t)(host_end - local.end)))
        return false;
    return slice_in(local, "git hg") ||
           scan_match(scan,
                      ":[~/]|:[\\w.-]+/|'s password|: Permission denied| [~/\\w.-]{1,80}\\][$#]",
                      host_end, NULL) ||
           (scan_test(scan,
                      "(?i).*(?:(?:built|compiled) by:? |Linux version \\S+ \\(|principal:? |"
                      "public key: |[\\w+/]{40}=* )$",
                      scan_before(scan, local.start, 60)) &&
            !memchr(local.end, '.', (size_t)(host_end - local.end))) ||
           slice_has_part_in(scan_before(scan, local.start, 60), "ssh scp sftp rsync mosh sshfs");
}

const char *email_find(Scan *scan, const char *at_sign)
{
    Match host;
    if (find_login(scan, at_sign) ||
        !scan_match(
            scan,
            "@((?:[A-Za-z\\d\\xc3-\\xd5][\\w\\x80-\\xd5-]{0,62}+\\.){0,8}[A-Za-z\\d][\\w-]{0,62}+)",
            at_sign, &host))
        return at_sign + 1;
    Slice local = read_local_part(scan, at_sign);
    Match chat; /* @ada:matrix.org */
    if (local.start == local.end && scan_peek(scan, host.whole.end, 0) == ':' &&
        scan_match(
            scan,
            "@[a-z][\\w.-]{1,64}+:(?:[a-z\\d-]{1,63}+\\.){1,4}(?:org|com|net|im|io|de|chat)\\b",
            at_sign, &chat))
        scan_add(scan, KIND_USER, chat.whole);
    if (local.start == local.end || ends_userinfo(scan, at_sign, host.whole.end))
        return at_sign + 1;

    Slice address = {local.start, host.whole.end};
    const char *dot = memrchr(at_sign, '.', slice_size(host.whole));
    Slice ending = {dot ? dot + 1 : address.end, address.end};
    /* gdb writes size=size@entry=4. */
    if (slice_in_exactly(host.value, "entry") || slice_in(ending, not_domains) ||
        scan_test(scan, algorithm, address))
        return at_sign + 1;

    bool is_numeric = scan_test(scan, "(?:\\d+\\.){3}\\d+$", host.value) &&
                      scan_test(scan, "(?:1\\d\\d|10|[3-9]\\d|2\\d\\d)\\.", host.value);
    /* PostgreSQL's log has the user and the database before the level. */
    if (!dot && scan_match(scan, " [A-Z]{3,9}:  ", address.end, NULL)) {
        if (value_is_person(scan, local))
            scan_add(scan, KIND_USER, local);
        return at_sign + 1;
    }
    /* A frame of JavaScript: function@scheme://file. */
    if (!dot && scan_match(scan, "://", address.end, NULL))
        return at_sign + 1;
    if (is_numeric || is_account(scan, local, address.end)) {
        if (value_is_person(scan, local))
            scan_add(scan, KIND_USER, local);
        Slice machine = {host.value.start, dot ? dot : host.value.end};
        if ((!dot || slice_in(ending, "local lan home localdomain")) &&
            !vocabulary_is_anyones_host(machine))
            scan_add(scan, KIND_HOST, machine);
        return at_sign + 1;
    }
    if (!scan_test(scan, "(?:[A-Za-z]{2,24}|xn--\\w+)$", ending) ||
        scan_test(scan, "v?\\d+\\.\\d|[A-Z]+_", host.value) ||
        scan_match(scan, wayland_message, at_sign, NULL) ||
        scan_match(scan, ":\\d+:\\d+", address.end, NULL) || is_extension(scan, address))
        return at_sign + 1;
    scan_add(scan, KIND_EMAIL, address);

    /* Ada Lovelace <ada@example.org> */
    Slice before = scan_before(scan, local.start, 60);
    Match name;
    if (scan_peek(scan, local.start, -1) == '<' &&
        patterns_match(
            scan->patterns,
            ".*?(?<![\\w\\x80-\\xff])((?<=\")[^\"=:]{2,50}(?=\")|"
            "(?:[A-Z\\xc3-\\xe9][\\w\\x80-\\xff.'-]* (?:(?:v[ao]n|de[lnr]?|d[aiou]s?|l[ae]|bin|al) ){0,2}){1,3}?"
            "[A-Z\\xc3-\\xe9][\\w\\x80-\\xff'-]+|(?<=From: |To: |Cc: |Author: |-by: )[^\\s\"]+)"
            "\"?(?: \\([^()\\d]{1,30}\\))? <$",
            before, before.start, &name))
        scan_add(scan, KIND_USER, name.value);
    return address.end;
}
