#include "redact/address.h"

#include <arpa/inet.h>
#include <stdint.h>

#include "redact/shape.h"
#include "redact/vocabulary.h"

#define LARGEST_VERSION_PART 30

static const char version_words[] =
    "version versions ver v rev revision release build firmware fw driver bios microcode kernel linux "
    "oid section chapter clause rfc abi sdk runtime so";
static const char package_words[] =
    "version versions upgrade upgraded upgrading update updated updating downgrade downgraded "
    "install installed installing unpacking firmware driver package requires release";
static const char address_words[] =
    "from to ip ips addr address addresses host rhost peer client server remote gateway gw via dns "
    "nameserver src dst source destination inet ping connect connecting connected bind bound on "
    "route blocked lease for router proxy endpoint ssh saddr daddr ban unban by upstream downstream backend resolver relay neighbor neighbour reach contact dial tcp udp allow deny denied nat forwarded resolved hop";

/* Groups of @digits, each after the same @separator as the first. */
typedef struct {
    Slice text;
    size_t count;
    size_t narrowest;
    size_t widest;
} Groups;

static Groups read_groups(const Scan *scan, const char *start, char separator, bool hex)
{
    Groups groups = {.text = {start, start}, .narrowest = SIZE_MAX};
    const char *limit = scan_after(scan, start, 128).end;
    for (const char *at = start;; at++) {
        const char *group = at;
        while (at < limit && (hex ? g_ascii_isxdigit(*at) : g_ascii_isdigit(*at)))
            at++;
        size_t width = (size_t)(at - group);
        /* What follows a hardware address is often a word or a number of another width. */
        if (!width || (hex && groups.count &&
                       (width > groups.widest + 1 || g_ascii_isalpha(scan_peek(scan, at, 0)))))
            break;
        groups.count++;
        groups.narrowest = MIN(groups.narrowest, width);
        groups.widest = MAX(groups.widest, width);
        groups.text.end = at;
        if (at == limit || *at != separator)
            break;
    }
    return groups;
}

static bool parse(int family, Slice text, uint8_t *bytes)
{
    char copy[INET6_ADDRSTRLEN] = "";
    if (slice_size(text) >= sizeof copy)
        return false;
    memcpy(copy, text.start, slice_size(text));
    return inet_pton(family, g_strdelimit(copy, "-_", '.'), bytes) == 1;
}

static bool is_private_ipv4(const uint8_t *ip)
{
    return (ip[0] == 192 && ip[1] == 168) || (ip[0] == 172 && ip[1] >> 4 == 1) ||
           (ip[0] == 169 && ip[1] == 254) || (ip[0] == 100 && ip[1] >> 6 == 1) || ip[0] == 10;
}

static bool identifies_nobody(const uint8_t *ip, Slice text)
{
    return ip[0] == 0 || ip[0] == 127 || ip[0] >= 224 ||
           slice_in(text, "10.0.0.0 172.16.0.0 192.168.0.0 169.254.0.0 100.64.0.0 128.0.0.0 "
                          "169.254.169.254 8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9");
}

/* Versions are mostly small numbers; few addresses outside 10/8 are. */
static bool has_version_shape(const uint8_t *ip)
{
    int small = 0;
    for (int i = 0; i < 4; i++)
        small += ip[i] <= LARGEST_VERSION_PART;
    return small >= 3 && (ip[1] <= LARGEST_VERSION_PART || ip[0] < 10);
}

static bool is_dotted_address(Scan *scan, Slice text, const uint8_t *ip)
{
    Slice before = scan_before(scan, text.start, 3);
    Slice word = scan_word_before(scan, text.start);
    char lead = scan_peek(scan, text.start, -1);
    if (scan_test(scan, ".?//$", before) ||
        scan_match(
            scan,
            ":\\d{2,5}\\b|#\\d| (?:port |timed out|(?:is )?unreachable|refused|icmp_seq)|\\.in-addr|/\\d\\d?\\b(?![./-])",
            text.end, NULL))
        return true;
    if ((is_private_ipv4(ip) && ip[0] != 10) || scan_test(scan, "/v:", before))
        return true;

    /* The next of a list of hops. */
    const Finding *last = scan_last_finding(scan);
    if (last && last->kind == KIND_IP &&
        last->place.end == scan_before(scan, text.start, 2).start && *last->place.end == ',')
        return true;

    Slice last_part = word;
    for (Slice rest = word; slice_next_part(&rest, &last_part);)
        continue;
    if (slice_in(last_part, version_words) || scan_test(scan, ".*(?:[<>=~]= ?|\\b\\d:)$", before) ||
        scan_match(
            scan,
            "[+~][a-z]|-\\d+(?![\\d.:-])|-\\d+\\.(?:fc|el)|-(?:rc|beta|alpha)|-[a-z]+\\.\\d+\\b|[a-z]|"
            "\\.(?:tar|tgz|zip|jar|dll|so|deb|rpm|orig|Final|RELEASE)\\b",
            text.end, NULL))
        return false;
    if (!has_version_shape(ip))
        return !g_ascii_isalpha(lead) && scan->scope == SCOPE_TEXT;

    bool is_announced = slice_in(last_part, address_words) || (lead == '@' && ip[0] >= 10);
    if (slice_has_part_in(scan_before(scan, text.start, 60), package_words))
        return is_announced && ip[0] == 10 && !slice_in(last_part, "to");
    if (is_announced)
        return true;
    /* libfoo-10.2.0.1, Chrome/120.0.0.0 */
    if (char_in(lead, "-_/") && char_is_word(scan_peek(scan, text.start, -2)))
        return ip[0] == 10 && lead != '-' && g_ascii_islower(*word.start) &&
               scan->scope == SCOPE_TEXT;
    if (g_ascii_isalpha(lead))
        return false;
    /* A version follows the name of a product; an address follows ordinary words, or none. */
    bool is_large = ip[3] > LARGEST_VERSION_PART || (ip[0] > 9) + (ip[1] > 9) + (ip[2] > 9) >= 2;
    return ip[0] == 10 || (ip[0] > LARGEST_VERSION_PART && ip[3]) ||
           (is_large && (!slice_size(word) || vocabulary_is_word(last_part)));
}

/* ip-10-0-3-7.ec2.internal, 203-0-113-9.dsl.example.net */
static bool is_address_in_name(Scan *scan, Slice text, const uint8_t *ip)
{
    if (slice_in(scan_word_before(scan, text.start),
                 "ip host node client peer static dynamic pool"))
        return true;
    if (is_private_ipv4(ip) && ip[0] != 10)
        return true;
    return (ip[0] == 10 || !has_version_shape(ip)) &&
           scan_match(scan, "(?:[.-][a-z][a-z\\d-]*){2}", text.end, NULL);
}

static const char *find_ipv4(Scan *scan, Slice word, char separator)
{
    const char *start = word.end;
    while (start > word.start && g_ascii_isdigit(start[-1]))
        start--;
    if (start != word.start && separator != '.')
        return NULL; /* the 2 of ec2-54-1-2-3 */
    Groups groups = read_groups(scan, start, separator, false);
    if (groups.count < 4)
        return NULL;

    /* tcpdump and netstat put a port after a fifth dot; object identifiers just go on. */
    Slice text = groups.text;
    if (groups.count == 5)
        text.end = memrchr(text.start, separator, slice_size(text));
    uint8_t ip[4];
    if (groups.count > 5 || !parse(AF_INET, text, ip))
        return separator == '.' ? groups.text.end : NULL;
    if (groups.count == 5 && has_version_shape(ip) && !is_private_ipv4(ip))
        return groups.text.end;

    bool is_reversed = slice_starts_with(scan_after(scan, text.end, 8), ".in-addr");
    bool is_address =
        separator == '.' ? is_dotted_address(scan, text, ip) : is_address_in_name(scan, text, ip);
    if (is_address && (is_reversed ? ip[3] != 127 : !identifies_nobody(ip, text)))
        scan_add(scan, KIND_IP, text);
    return is_address || separator == '.' ? text.end : NULL;
}

static bool is_someones_ipv6(const uint8_t *ip, Slice text)
{
    size_t groups = 0;
    for (Slice rest = text, group; slice_split(&rest, ':', &group);)
        groups += slice_size(group) > 0;
    bool is_allocated = ip[0] >> 5 == 1 || ip[0] >> 1 == 0x7e || (ip[0] == 0xfe && ip[1] >= 0x80);
    /* Feed::add */
    if (groups < 4 && !shape_of(text).digits && !slice_starts_with(text, "::"))
        return false;
    if (is_allocated)
        return groups >= 2 && !slice_in(text, "2001:4860:4860::8888 2606:4700:4700::1111");
    if (slice_starts_with(text, "::"))
        return ip[10] == 0xff && !slice_has_any(text, ".") && !identifies_nobody(ip + 12, text);
    /* Anything else must be long, to be told from a scope operator between short names. */
    return ip[0] != 0xff && (ip[0] || ip[1]) && groups >= 4 && slice_size(text) >= 16;
}

static const char *find_ipv6(Scan *scan, Slice word)
{
    Slice text = {word.start, word.end};
    if (scan_peek(scan, word.start, -1) == ':' && scan_peek(scan, word.start, -2) == ':' &&
        slice_in(word, "ffff"))
        text.start -= 2;
    const char *limit = scan_after(scan, text.start, INET6_ADDRSTRLEN).end;
    size_t colons = 0;
    for (; text.end < limit && (g_ascii_isxdigit(*text.end) || char_in(*text.end, ":."));
         text.end++)
        colons += *text.end == ':';
    if (colons < 7 && !memmem(text.start, slice_size(text), "::", 2))
        return NULL;

    /* The longest that parses: a colon, a port or a full stop may follow. */
    for (uint8_t ip[16]; text.end > word.end; text.end--) {
        if (g_ascii_isalnum(scan_peek(scan, text.end, 0)) || !parse(AF_INET6, text, ip))
            continue;
        if (!is_someones_ipv6(ip, text))
            return NULL;
        scan_add(scan, KIND_IP, text);
        return text.end;
    }
    return NULL;
}

static bool is_someones_mac(Scan *scan, Groups groups)
{
    static const char shared[] = "(?i)(?:(?:00\\W?)+|(?:ff\\W?)+)$|01.?00.?5e|33.?33|01.?80.?c2";
    static const char date[] =
        "\\d\\d[._-](?:0\\d|1[0-2])[._-][0-3]\\d[._-][0-2]\\d(?:.[0-5]\\d){2}$";
    if (scan_test(scan, shared, groups.text) || scan_test(scan, date, groups.text))
        return false;
    Slice before = scan_before(scan, groups.text.start, 32);
    if (groups.narrowest == 1)
        return groups.count == 6 && shape_of(groups.text).lower && slice_size(groups.text) >= 14;
    /* Longer runs are a firewall's frame header or InfiniBand, unless they are a fingerprint. */
    return groups.count == 6 || groups.count == 3 || slice_has_part_in(before, "mac infiniband") ||
           ((groups.count == 7 || groups.count == 8) &&
            !slice_has_part_in(before, "fingerprint data bytes sha md"));
}

static const char *find_mac(Scan *scan, Slice word, char separator)
{
    Groups groups = read_groups(scan, word.start, separator, true);
    bool is_dotted = separator == '.' && groups.count == 3 && groups.narrowest == 4 &&
                     groups.widest == 4 &&
                     (shape_is_mixed(groups.text) || slice_starts_with(groups.text, "00"));
    bool is_paired = groups.count >= 6 && groups.widest == 2 &&
                     (groups.narrowest == 2 || (separator == ':' && groups.count == 6));
    /* In bluez_sink.AA_BB_CC_DD_EE_FF.1 and AA:BB:CC:DD:EE:FF:1 a lone digit follows. */
    if (groups.count == 7 && groups.widest == 2 && slice_size(groups.text) == 19) {
        groups = (Groups){{word.start, word.start + 17}, 6, 2, 2};
        is_paired = groups.text.end[0] == separator;
    }
    if (!is_dotted && !is_paired)
        return NULL;
    if (is_someones_mac(scan, groups) &&
        !(is_paired && separator == '.' && !shape_is_mixed(groups.text)))
        scan_add(scan, KIND_MAC, groups.text);
    return groups.text.end;
}

const char *address_find(Scan *scan, Slice word)
{
    char separator = scan_peek(scan, word.end, 0);
    if (separator != '.' && separator != ':' && separator != '-' && separator != '_')
        return word.end;

    bool is_hex = slice_size(word) <= 4;
    for (const char *at = word.start; is_hex && at < word.end; at++)
        is_hex = g_ascii_isxdigit(*at);

    const char *end = is_hex ? find_mac(scan, word, separator) : NULL;
    if (!end && separator == ':' && is_hex)
        end = find_ipv6(scan, word);
    if (!end && separator != ':' && g_ascii_isdigit(word.end[-1]))
        end = find_ipv4(scan, word, separator);
    return end ? end : word.end;
}
