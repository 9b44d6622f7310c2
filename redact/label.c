#include "redact/label.h"

#include "redact/shape.h"

#define MOST_PARTS 16
#define SLOTS 1024

typedef struct {
    const char *last;   /* the last part that counts */
    const char *before; /* the part or word before it; NULL for any */
    Label label;
} Meaning;

const char label_triggers[] =
    "pass|pwd|pw=|pw@|pw:|pw\"|pw'|pw |pw>|pw,|secret|token|key|auth|cred|bearer|jwt|psk|pin|otp|cookie|sess|"
    "sid|sig|code|salt|pepper|seed|mnemonic|phrase|ticket|assertion|verifier|hmac|csrf|xsrf|_pat|"
    "kennwort|contrase|senha|wachtwoord|community|licen|cvv|cvc|card|iban|ssn|user|login|logname|"
    "acct|account|owner|name|gecos|author|serial|imei|imsi|iccid|udid|machine|uuid|asset|mac|addr|"
    "phone|mobile|msisdn|saml|appid|auid|nick|player|android|duid|"
    "caller|psw|pwh|tok=|tok:|tok\"|tkn|answer|puk|remember|usr|uid=\"|assignee|actor\"|actor=";

#define PASSWORD_OWNERS                                                                            \
    "db database ssh store key keystore truststore root admin user usr require smtp mail email "   \
    "imap ftp sftp mysql pg postgres redis mongo rabbit rabbitmq mq mqtt amqp ldap bind vnc rdp "  \
    "wifi wlan vpn http basic auth login master new old my sql sa app api cert pfx zip gpg sudo "  \
    "become default src dest srcstore deststore srckey destkey secret account client server"

/* The first row that fits decides. */
static const Meaning meanings[] = {
    {"password passwd passphrase passcode pword passw passwrd pswd psw pswrd passwort kennwort contrasena senha wachtwoord "
     "psk mnemonic masterauth authtok oldauthtok",
     NULL, LABEL_PASSWORD},
    {"pass pw", PASSWORD_OWNERS, LABEL_PASSWORD},
    {"pass",
     "render sub by low high band multi single first second next last final compiler compile "
     "optimization opt llvm rtl gimple ipa shadow depth geometry compute gc mark test tests proxy "
     "fastcgi uwsgi grpc ask",
     LABEL_NONE},
    {"pwd", "old", LABEL_PASS},
    {"pwd", NULL, LABEL_PASSWORD},
    {"phrase", "pass seed recovery secret backup", LABEL_PASSWORD},
    {"word", "pass", LABEL_PASSWORD},
    {"words", "seed recovery", LABEL_PASSWORD},
    {"answer", "security secret", LABEL_PASSWORD},
    {"auth", "rediscli redis", LABEL_PASSWORD},
    {"community", "snmp ro rw", LABEL_PASSWORD},
    {"pass pw auth credential credentials cred creds passwords secrets community", NULL,
     LABEL_PASS},
    {"secret", NULL, LABEL_CREDENTIAL},

    {"token",
     "unexpected expected unrecognized unrecognised illegal stray near next prev previous last "
     "first current cur lookahead lexer parser eos bos pad unk sep cls mask stop start end page "
     "continuation pagination cancellation cancel sync resume fencing lock activation startup "
     "handle restore idempotency design",
     LABEL_NONE},
    {"token",
     "access refresh auth api bearer id oauth session secret private personal bot app client user "
     "admin service security csrf xsrf jwt github gitlab slack vault npm registry deploy "
     "registration reset join sas webhook",
     LABEL_CREDENTIAL},
    {"token tokens tok tkn bearer jwt csrf xsrf pat csrfmiddlewaretoken", NULL, LABEL_TOKEN},

    {"key keys",
     "public pub primary foreign unique sort partition shard row index cache hash map table dict "
     "lookup object routing idempotency dedup host gpg pgp registry reg config settings gsettings "
     "hot short duplicate missing unknown publishable site s3 bucket message msg record build "
     "shader pipeline action metric span trace correlation request",
     LABEL_NONE},
    {"key keys",
     "api access secret private priv license licence master encryption encrypt decryption crypto "
     "signing sign auth app application client consumer account shared preshared subscription "
     "service admin session hmac aes jwt wep wpa recovery unseal product activation storage "
     "developer write ingest functions secure stream security deploy",
     LABEL_CREDENTIAL},
    {"material", "key", LABEL_CREDENTIAL},
    {"salt pepper", "auth signing secret password nonce encryption hash", LABEL_CREDENTIAL},
    {"key cookie salt pepper hmac session sid sessid phpsessid jsessionid seed license", NULL,
     LABEL_KEY},
    {"id", "session sess secret", LABEL_KEY},
    {"me", "remember", LABEL_TOKEN},
    {"appid", NULL, LABEL_KEY},
    {"signature", "access amz goog hub oauth webhook", LABEL_TOKEN},
    {"code", "auth authorization device recovery backup invite access", LABEL_TOKEN},
    {"verifier assertion", "code oauth client", LABEL_TOKEN},
    {"response", "saml", LABEL_TOKEN},
    {"code",
     "verification security confirmation sms otp totp mfa fa time pin pass pairing login unlock "
     "door alarm",
     LABEL_PIN},
    {"code sig signature ticket assertion", NULL, LABEL_PARAMETER},
    {"pin", "gpio irq hda codec reset cs int interrupt apic", LABEL_NONE},
    {"pin puk otp totp hotp passkey cvv cvc", NULL, LABEL_PIN},
    {"card iban ssn", NULL, LABEL_CARD},
    {"number no num", "card cc", LABEL_CARD},

    {"id", "user login", LABEL_USER},
    {"name", "user login account logon nick player screen", LABEL_USER},
    {"user", "rpc db pg sql mysql ftp smtp http proxy ldap bind ssh", LABEL_USER},
    {"user usr ruser auid uid euid ouid fsuid suid assignee actor login logname acct account owner nick",
     NULL, LABEL_USER},
    {"name",
     "real full display first last given family sur fore middle maiden author committer "
     "customer patient contact employee holder",
     LABEL_PERSON},
    {"gecos debfullname author committer", NULL, LABEL_PERSON},
    {"name", "host computer", LABEL_HOST},
    {"name", "wifi wlan hotspot", LABEL_WIFI},
    {"ssid essid", NULL, LABEL_WIFI},
    {"serial iserial imei imsi iccid udid meid duid", NULL, LABEL_SERIAL},
    {"number no num short", "serial", LABEL_SERIAL},
    {"id uuid guid", "machine product system hardware android advertising", LABEL_SERIAL},
    {"number no", "passport license licence tax insurance", LABEL_SERIAL},
    {"tag", "asset", LABEL_SERIAL},
    {"mac bssid hwaddr bdaddr lladdr", NULL, LABEL_MAC},
    {"address addr", "mac hw hardware bd bt bluetooth ether", LABEL_MAC},
    {"phone telephone mobile msisdn", NULL, LABEL_PHONE},
    {"id", "caller", LABEL_PHONE},
    {"number no", "phone mobile", LABEL_PHONE},
};

/* Parts that qualify a name without changing what it holds: PASSWORD_B64, token_value. */
static const char qualifiers[] = "value val str string text plain plaintext raw data bytes hex b "
                                 "base enc encoded hash hashed old new confirm confirmation prod "
                                 "production dev staging test live v pem json";

/* First parts that make a name a question or a count: has_password, maxTokens. */
static const char questions[] = "has have is no use ask need needs require requires allow enable "
                                "disable show hide num n max min skip without prompt check";

/* Last parts that make a name a setting about a secret: password_file. */
static const char settings[] =
    "file files path dir directory fd stdin env var name names id ids url uri endpoint host type "
    "kind len length size count limit index idx pos offset ttl timeout expiry expires expiration "
    "lifetime at time age policy mode method format algorithm algo version ref arn prefix field "
    "header command cmd helper prompt store backend provider service manager required enabled "
    "error status state source scope issuer audience label hint fingerprint digest sha sock socket";

/* Endings that are written on to the part before: PGPASSWORD, apikey, username. */
static const char *const open_endings[] = {"password", "passwd", "passphrase",
                                           "secret",   "token",  "pwd"};
static const char *const bound_endings[] = {"pass",   "pw",   "key",  "id",      "name",
                                            "number", "code", "addr", "address", "user"};

static size_t slot_of(Slice word)
{
    size_t slot = 0;
    for (const char *at = word.start; at < word.end; at++)
        slot = slot * 37 + (*at & 0x1f);
    return slot % SLOTS;
}

/* No row before this one lists @last. Most names are no label, and are spared the whole table. */
static size_t first_row(Slice last)
{
    static uint8_t rows[SLOTS];
    static size_t is_ready;
    G_STATIC_ASSERT(G_N_ELEMENTS(meanings) <= UINT8_MAX);
    if (g_once_init_enter(&is_ready)) {
        memset(rows, G_N_ELEMENTS(meanings), sizeof rows);
        for (uint8_t row = G_N_ELEMENTS(meanings); row--;)
            for (Slice rest = slice_of(meanings[row].last), word; slice_split(&rest, ' ', &word);)
                rows[slot_of(word)] = row;
        g_once_init_leave(&is_ready, true);
    }
    return rows[slot_of(last)];
}

static const Meaning *find_meaning(Slice last, Slice before, bool needs_before)
{
    for (size_t i = first_row(last); i < G_N_ELEMENTS(meanings); i++) {
        const Meaning *meaning = &meanings[i];
        if (slice_in(last, meaning->last) &&
            (meaning->before ? slice_in(before, meaning->before) : !needs_before))
            return meaning;
    }
    return NULL;
}

static const Meaning *find_by_ending(Slice part, const char *const *endings, size_t count,
                                     bool needs_before)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(endings[i]);
        if (slice_size(part) <= size || g_ascii_strncasecmp(part.end - size, endings[i], size) != 0)
            continue;
        const char *joint = part.end - size;
        return find_meaning((Slice){joint, part.end}, (Slice){part.start, joint}, needs_before);
    }
    return NULL;
}

static const Meaning *find_for_part(Slice last, Slice before)
{
    const Meaning *meaning = find_meaning(last, before, false);
    if (!meaning)
        meaning = find_by_ending(last, open_endings, G_N_ELEMENTS(open_endings), false);
    if (!meaning)
        meaning = find_by_ending(last, bound_endings, G_N_ELEMENTS(bound_endings), true);
    return meaning;
}

/* Environment variables and options are not the keys of tables or the tokens of parsers. */
static Label sharpen(Label label, Slice name, size_t parts)
{
    Shape shape = shape_of(name);
    bool is_variable = !shape.lower && (parts > 1 || label == LABEL_TOKEN);
    bool is_option = *name.start == '-';
    if (label == LABEL_PASS && (is_variable || is_option) && slice_has_part_in(name, "pass pw"))
        return LABEL_PASSWORD;
    if (label == LABEL_PASS && slice_in(name, "pw"))
        return LABEL_CREDENTIAL;
    if (label == LABEL_TOKEN && (is_variable || is_option))
        return LABEL_CREDENTIAL;
    if (label == LABEL_KEY && (is_variable || is_option) && slice_has_part_in(name, "key salt"))
        return LABEL_TOKEN;
    return label;
}

Label label_classify(Slice name, Slice word_before)
{
    Slice parts[MOST_PARTS];
    size_t count = 0;
    Slice rest = name;
    for (Slice part; slice_next_part(&rest, &part);) {
        if (g_ascii_isdigit(*part.start))
            continue;
        if (count == MOST_PARTS)
            memmove(parts, parts + 1, --count * sizeof *parts);
        parts[count++] = part;
    }
    while (count > 1 && slice_in(parts[count - 1], qualifiers))
        count--;
    if (!count ||
        (count > 1 && slice_in(parts[0], questions) && !slice_in(parts[count - 1], "pass")))
        return LABEL_NONE;

    /* .NET's assemblies, and a processor's status word. */
    if (slice_in(name, "publickeytoken") || slice_in_exactly(name, "PSW"))
        return LABEL_NONE;
    Slice last = parts[count - 1];
    const Meaning *meaning = find_for_part(last, count > 1 ? parts[count - 2] : word_before);
    if (meaning)
        return sharpen(meaning->label, name, count);

    /* GITHUB_TOKEN_WORK, password_for_db */
    if (count == 1 || slice_in(last, settings))
        return LABEL_NONE;
    if (slice_has_part_in(name, "password passwd secret"))
        return LABEL_PASS;
    return slice_has_part_in(name, "token apikey key") ? LABEL_KEY : LABEL_NONE;
}

Kind label_kind(Label label)
{
    switch (label) {
    case LABEL_USER:
    case LABEL_PERSON:
        return KIND_USER;
    case LABEL_HOST:
        return KIND_HOST;
    case LABEL_WIFI:
        return KIND_WIFI;
    case LABEL_SERIAL:
        return KIND_ID;
    case LABEL_MAC:
        return KIND_MAC;
    case LABEL_PHONE:
        return KIND_PHONE;
    default:
        return KIND_SECRET;
    }
}
