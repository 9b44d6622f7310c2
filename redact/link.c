#include "redact/link.h"

#define LINK_REACH 256

/* The end of a quoted or bracketed name. */
#define CLOSE "[\"'`]?\\]?"

/* Tried in order. */
static const struct {
    const char *first; /* cheap tests: the bytes it can start with, */
    const char *holds; /* and those of which it or its value holds one; NULL for any */
    const char *pattern;
    Link link;
    bool needs_quote;
} links[] = {
    /* name="password" value="x", {"name": "PASSWORD", "value": "x"}, <key>password</key><string>x
     */
    {"\"',< ", "\"'<x",
     "(?i)[\"']?(?: (?:name|id|class|type)=\"[^\"]{0,60}\"){0,3},? {0,2}[\"']?value[\"']? ?[:=]? ?(?=0x|[\"'])|</(?:key|name)> ?<(?:string|value)>"
     "|\";s:\\d+:",
     LINK_ASSIGNED},
    {">\" ", ">",
     "(?:\"|(?: [\\w:]+=\"[^\"<>]{0,60}\"){1,4})?>(?:<!\\[CDATA\\[|(?=[^<]{1,8192}+</))",
     LINK_ASSIGNED},
    /* A field of a multipart form */
    {"\"", "\n", "\"\\r?\\n\\r?\\n", LINK_ASSIGNED},
    /* "password": {"value": "x"} */
    {"\"'", NULL, "[\"']: ?\\{ ?[\"']value[\"']: ?", LINK_ASSIGNED, true},
    /* password[0]=x, key [32 bytes]: x */
    {"[ ", "])", "\\[\\d{1,3}\\]=(?!=)| ?[(\\[]\\d+ ?(?:bytes|bits|chars)[)\\]] ?[:=] ?",
     LINK_LOOSE},
    /* gdb: password=password@entry=0x5581 "x" */
    {"=@", NULL, "(?:=\\w+)?@entry=|=(?![=>~])", LINK_ASSIGNED},
    /* char password[16] = "x", password: str = "x", password == "x", setPassword("x") */
    {"[: (=!", QUOTES, "(?:\\[\\w*\\]|: ?[&\\w<>\\[\\]]{1,20}| string)? ?(?:[:!=]?==?) ?|\\(",
     LINK_ASSIGNED, true},
    {"\"'`] \t:=-", ":=>",
     CLOSE "[ \\t]{0,40}(?:==?>|:=|=(?![=~])|:(?!:)|::(?= )|->(?= ))[ \\t]{0,40}", LINK_LOOSE},
    /* Tables, forms and arrows: password ....: x, password | x, password <- x */
    {" .\xef", ":.<>\xe2\xef",
     "(?: ?\\.{3,40}:? ?| {1,40}(?:\\xe2\\x94[\\x82\\x83]|\\xe2\\x86\\x92|<-|==>|\\.(?= \")) {1,40}|"
     "\\xef\\xbc[\\x9a\\x9d] ?| (?:entered|given|typed|supplied|provided|used|received|read|"
     "confirm(?:ation)?|again|repeated): )",
     LINK_LOOSE},
    /* the password for ada is x */
    {" ", NULL,
     "(?i) (?:\\(\\w+\\): ?|to (?=\\S*[\\d\"'])|(?:(?:is |was )?(?:generated |set |provided )?(?:for|of) (?:user |the )?\\S{1,60}?(?: \\w+)?(?:: | (?=is |was |to )))"
     "(?:is |was |to )?|(?:is|was|(?:is |was |has been )?(?:set|changed|reset|updated) to)"
     "(?: now| still)?:? )",
     LINK_LOOSE},
    /* getenv("PASSWORD") = "x", and D-Bus's "psk" variant string "x" and "psk" s "x" */
    {"\"'", NULL, "[\"'](?:\\)(?::| [!=]?=| [=-]>| returned)| +variant +string| s) ", LINK_ASSIGNED,
     true},
    /* ("password", "x") */
    {"\"'", NULL, "[\"'](?:, ?| (?:a\\d+=)?)", LINK_ADJACENT, true},
    /* {password,<<"x">>}, {password,"x"} */
    {",", QUOTES, ", ?<<|,(?=\"[^\"]{1,200}\"\\})", LINK_ASSIGNED, true},
    /* strcmp(password, "x") */
    {",", QUOTES, ", ?(?=\"[^\"%]+\"(?:\\) ?[!=]= ?0|, \\d))", LINK_ADJACENT, true},
    /* serial# x, Serial No. x */
    {"#.", NULL, "[#.]:? (?=[A-Z\\d-]{7})", LINK_ADJACENT},
    {" \t", NULL, "[ \\t]{1,40}", LINK_ADJACENT},
};

/* What languages and debuggers print before a string: Some("x"), b'x', 0x5581 "x", <'x'>. */
static const char wrapper[] =
    "(?:(?:\\([\\w *]{1,30}\\) ?)?0x[[:xdigit:]]{1,16} (?:<[\\w+.]{1,80}> )?|"
    "(?:[A-Z]\\w{1,20}::|dbus\\.)?(?:Some|Ok|Secret\\w{0,12}|String::from|Q?String|Str|Text|"
    "Borrowed|Owned|Redacted|Optional|Zeroizing|"
    "Pass(?:word|phrase)|Plain\\w{0,4}|Sensitive|Protected|Masked|Literal|Static|Bytes|"
    "Buffer\\.from|bytes|bytearray|\\[\\]byte|new String|QByteArray|QStringLiteral|(?:Api|Access|Auth)(?:Key|Token))[(\\[]|"
    "Just |\\(string\\) \\(len=\\d+\\) |(?:&?[\\w.]{1,40}+ ?)?\\{[^\"}]{0,160}?"
    "(?i:_M_p|_data_|ptr|data|str|buf|value|text|inner)(?: =|:) ?(?=0x|\")|"
    "QVariant\\(\\w+, |string\\(\\d+\\) |std::string (?:= )?|[<\\[]|[bruLN@$]){1,3}(?=[\"'])";

bool link_read(Scan *scan, const char *at, Link *link, const char **start)
{
    char first = scan_peek(scan, at, 0);
    Slice near = scan_after(scan, at, LINK_REACH);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        Match match;
        if (!char_in(first, links[i].first) ||
            (links[i].holds && !slice_has_any(near, links[i].holds)) ||
            !scan_match(scan, links[i].pattern, at, &match))
            continue;
        *start = match.whole.end;
        if (slice_has_any(near, QUOTES) && scan_match(scan, wrapper, *start, &match))
            *start = match.whole.end;
        if (links[i].needs_quote && !scan_opens_string(scan, *start))
            continue;
        *link = links[i].link;
        return true;
    }
    return false;
}
