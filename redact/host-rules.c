#include "redact/rules.h"
#include "redact/vocabulary.h"

/* The ending of a private network's names stays, since it tells how a name is resolved. */
#define ZONE                                                                                       \
    "(?i:fritz\\.box|home\\.arpa|ts\\.net|speedport\\.ip|attlocal\\.net|localdomain|intranet|"     \
    "internal|local|corp|home|lan)(?![\\w(-]|\\.\\w)"
#define HOST "[A-Za-z][A-Za-z\\d-]{0,62}+(?:\\.(?!" ZONE ")[A-Za-z\\d][A-Za-z\\d-]{0,62}+){0,6}+"

static bool is_someones_host(G_GNUC_UNUSED Scan *scan, Slice name)
{
    return !vocabulary_is_anyones_host(name) && !vocabulary_is_never_a_name(name);
}

/* Files, fields and packages also end in .local, .home and .internal. */
static bool is_private_host(Scan *scan, Slice name)
{
    char lead = scan_peek(scan, name.start, -1);
    if (lead == '/' && scan_peek(scan, name.start, -2) != '/')
        return false;
    if (!is_someones_host(scan, name) || slice_has_part_in(name, "svc com org jdk") ||
        slice_starts_with(name, "ip-") || scan_match(scan, "\\.\\w+ import ", name.end, NULL))
        return false;
    Slice before = scan_word_before(scan, name.start);
    return char_in(lead, "/@") || slice_has_any(name, "-") ||
           scan_match(scan, "\\.(?!local\\b|home\\b(?!\\.)|internal)|\\.\\w+:\\d{2,5}\\b(?!:)",
                      name.end, NULL) ||
           (lead == ' ' && slice_in(before, "from to via")) ||
           slice_in(before, "host hostname rhost server ping lookup peer resolve h v");
}

const Rule host_rules[] = {
    {"host on a private network", KIND_HOST,
     ".local|.lan|.home|.internal|.intranet|.corp|.fritz.box|.ts.net|.speedport.ip|.attlocal.net",
     ".{0,80}?(?<![\\w.-])(" HOST ")\\." ZONE, .looks_back = true,
     .masks = "connecting to «adabook».local\nlookup of «adabook».fritz.box\n«pg1.byron».corp down",
     .spares = "reading from rc.local\nlookup of nas.home.arpa\nthreading.local has no x\n"
               "from yarl.internal import x\nat jdk.internal.misc.Unsafe",
     .accepts = is_private_host},
    {"host's own name", KIND_HOST, "hostname |host name |nodename|=local/",
     "(?:(?i:host ?name (?:set to|changed to|changed from|to|is|conflict, retrying with)) |"
     "node(?:name|Name(?=\\W{1,4}\\w{1,40}-))[\"']?[:=] ?|=local/(?=[\\w.-]{1,80}:[@/]))[<\"']?(" HOST
     ")",
     .next = "[\"']? to [\"'](" HOST ")",
     .masks = "Hostname set to <«adas-x1»>.\nhostname changed from \"«oak»\" to \"«elm»\"\n"
              "nodename=«adabook»\nSESSION_MANAGER=local/«adabook»:@/tmp/.ICE-unix/19",
     .spares = "hostname is invalid\nnodename nor servname provided\nnodeName: 'DIV'",
     .accepts = is_someones_host},
    /* Not any host: the name of a web site that cannot be reached is evidence. */
    {"host that people log in to or from", KIND_HOST,
     "rhost=|connect to host |resolve host|Permanently added |nfs: server |connect from |"
     "disconnect from |client=|relay=|ssh |:server=",
     "(?:rhost=|connect to host |resolve host(?:name)? (?=\\S{1,200}: )|Permanently added '\\[?|"
     "nfs: server |:server=|(?:\\w{7,10} from |\\w{5,6}=)(?=[\\w.-]{1,200}\\[(?:\\d{1,3}\\.|(?:[\\da-f]{0,4}:){2}))|"
     "(?<=^|\\$ |bin/)ssh (?:-[46AfNnqTtvXY]{1,4} |-\\w \\S{1,80} ){0,8}+"
     "(?=[a-z]{1,40}[\\d.-]\\S{0,200}+(?! (?:not|is|key|failed)\\b)))"
     "(" HOST ")(?![\\w@=])",
     .masks = "rhost=«gw.byron.example» user=root\nnfs: server «tank01» not responding\n"
              "connect from «mx.byron.example»[::1]\nssh -p 22 «adabook7» uptime",
     .spares =
         "connect to host github.com port 22\nCould not resolve host: pypi.org\nssh agent died",
     .accepts = is_someones_host},
    {"host of a Windows share", KIND_HOST, " \\\\", " \\\\\\\\(?=\\w{3})(" HOST ")\\\\\\w",
     .masks = "cannot open \\\\«ADABOOK»\\public", .spares = "open \\\\localhost\\c",
     .accepts = is_someones_host},
    {"host in a kernel's banner", KIND_HOST, "Linux ",
     "Linux ([A-Za-z][\\w.-]++) \\d+\\.\\d+\\.\\d\\S* #",
     .masks = "Linux «adas-x1» 6.1.0-18-amd64 #1 SMP", .spares = "Linux version 6.1.0 #1",
     .accepts = is_someones_host},
    {"personal computer", KIND_HOST,
     "-laptop|-desktop|-macbook|-thinkpad|-xps|-pc|DESKTOP-|LAPTOP-",
     ".{0,80}?(?:(?i:host|client|from|on|to|peer|node)[=: ]{1,2}[\"']?([A-Za-z]{3,20}-(?i:laptop|desktop|"
     "macbook|thinkpad|xps|pc)(?:-?\\d+|-pro|-air)?)|\\b((?:DESK|LAP)TOP-[A-Z\\d]{7,8}))(?![\\w-])",
     .looks_back = true, .masks = "host=«adas-laptop»\nsaw «DESKTOP-4F7K2QH»",
     .spares = "from gnome-desktop\non xdg-desktop-portal", .accepts = is_someones_host},
    {"client of DHCP", KIND_HOST, "DHCP",
     "DHCP[A-Z]{3,8}(?:\\(\\S{1,20}\\) \\S{7,15} [\\da-f:]{17} ([\\w-]{2,63})$|"
     " [^()]{0,60}[\\da-f:]{17} \\(([\\w-]{2,63})\\))",
     .masks = "DHCPREQUEST from 00:00:00:00:00:00 («adabook») via eth0",
     .spares = "DHCPDISCOVER on eth0 (xid=0x12)", .accepts = is_someones_host},
    {0},
};
