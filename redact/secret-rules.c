#include "redact/rules.h"
#include "redact/shape.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define SQL_STRING "(?:'((?:[^'\\\\]++|''|\\\\.)++)'|\"([^\"]++)\")"
#define SHELL_WORD "(?:'([^']++)'|\"([^\"]++)\"|([^\\s|'\"]++))"
#define AGAINST "[\"']?,? (?:[!=]=|->|to|vs\\.?|(?:but )?(?:got|received|new))[: ]{1,2}[\"']?"
/* What follows a URL's last @, as against a version, a digest or more of the password. */
#define SERVER                                                                                     \
    "(?!sha\\d|[^\\s\"/@]{0,256}+@)(?:[a-z][\\w-]{0,80}+(?:[:/]|\\.[a-z])|(?:\\d{1,3}\\.){3}\\d|\\[)"
#define COOKIE "[\\w.%$\\[\\]-]{1,80}=\"?([^\\s;\"']*+)\"?"

static bool is_drawn(G_GNUC_UNUSED Scan *scan, Slice value)
{
    size_t longest = 0;
    size_t run = 0;
    for (const char *at = value.start; at < value.end; at++) {
        run = g_ascii_isalnum(*at) ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest >= 8 && shape_is_random(value);
}

static bool is_credential(Scan *scan, Slice value)
{
    return value_is_literal(scan, value) && !vocabulary_is_prose(value) &&
           !slice_starts_with(value, "AWS4-") &&
           (value_is_password_like(scan, value) || shape_is_opaque(value, 8) ||
            (slice_size(value) >= 12 && slice_has_only(value, HEX_DIGITS)) ||
            (slice_size(value) >= 8 && slice_has_only(value, DIGITS)));
}

static bool is_cookie(Scan *scan, Slice value)
{
    Slice name = scan_word_before(scan, value.start);
    return !slice_in(name,
                     "path domain expires age samesite priority version lang locale theme tz") &&
           slice_size(value) >= 6 && !shape_is_word(value) && value_is_literal(scan, value);
}

/* MySQL's -p takes no separate value: the next word is a database. */
static bool is_users_password(Scan *scan, Slice value)
{
    return value_is_literal(scan, value) && slice_size(value) >= 4 && !vocabulary_is_prose(value) &&
           !scan_test(scan, ".*(?:mysql|mariadb)", scan_before(scan, value.start, 160));
}

static bool is_no_verb(G_GNUC_UNUSED Scan *scan, Slice word)
{
    return !vocabulary_is_prose(word) &&
           !slice_in(word, "authenticate connect continue decrypt encrypt proceed protect secure");
}

static bool is_chosen(Scan *scan, Slice value)
{
    return shape_of(value).lower && value_is_literal(scan, value) && !vocabulary_is_prose(value);
}

/* Test runners print PASS too, before the name of a test or a file. */
static bool is_no_test(Scan *scan, Slice value)
{
    return is_chosen(scan, value) &&
           !scan_test(scan,
                      "(?i).*(?:test|spec|check|/|::|\\.[a-z]{1,4}$)|[a-z]+(?:[_-][a-z]+)+$|\\(",
                      value);
}

static bool is_lone_token(Scan *scan, Slice value)
{
    return is_drawn(scan, value) && value_is_literal(scan, value);
}

/* systemd names a unit's own /tmp for the boot's ID. */
static bool is_link_token(Scan *scan, Slice value)
{
    return is_drawn(scan, value) &&
           !slice_has_part_in(scan_before(scan, value.start, 20), "systemd");
}

static bool is_no_group(Scan *scan, Slice value)
{
    return is_chosen(scan, value) && !vocabulary_is_role_word(value) && !slice_has_any(value, "/");
}

static bool is_no_message(G_GNUC_UNUSED Scan *scan, Slice text)
{
    return !vocabulary_has_prose(text);
}

static bool is_opaque(G_GNUC_UNUSED Scan *scan, Slice value)
{
    return shape_is_opaque(value, 0);
}

const Rule secret_rules[] = {
    {"password in a URL", KIND_SECRET, "://",
     "://[^\\s:/?#\"<>\\[]{0,128}+(?:<\\w{1,40}-\\d+>)?:(?!\\d{1,5}(?:[/?#,;)\"']|\\s|$)|//)"
     "((?:[^\\s\"/]{1,256}|[^\\s\"@]{1,256}+)@[^\\s\"/.:@]{1,40}+(?:/[^\\s\"/?@]{1,40}+){0,3}"
     "(?=@" SERVER ")|"
     "[^\\s\"/]+|[^\\s\"@]{1,256})@(?=[\\w\\[</%$(.{-]|$)",
     .masks = "postgres://app:«hunter2»@db.example:5432/app\n"
              "redis://:«p@ss:w0rd!»@cache:6379/0\n"
              "amqp://app:«a/b#c?d»@mq/vhost\nmysql://app:«p@ss/w0rd»@db:3306/app",
     .spares = "http://localhost:8080/@vite/client\n"
               "postgres://app:${DB_PASSWORD}@db/app\n"
               "docker://registry:5000/app@sha256:{64x}",
     .accepts = value_is_literal, .reach = SCOPE_PATH},
    {"token as a URL's user", KIND_SECRET, "://", "://([\\w.~%+=-]{16,512}+)(?::[\\w-]{0,16})?@",
     .masks = "https://«{32x}»@o1.ingest.sentry.io/42",
     .spares = "ssh://continuous-integration@host/repo", .accepts = is_lone_token,
     .reach = SCOPE_PATH},
    {"Oracle login", KIND_SECRET, ORACLE_TRIGGERS, ORACLE "\\w{1,40}/([^\\s@]{1,100}+)",
     .masks = "jdbc:oracle:thin:app/«Tiger123»@db:1521/orcl\nsqlplus -s app/«tiger»@orcl",
     .spares = "jdbc:oracle:thin:@db:1521/orcl", .accepts = value_is_literal},
    {"webhook", KIND_SECRET,
     "hooks.slack|/api/webhooks/|/webhookb2/|/hooks/|/hook/|/webhook/|/with/key/|hc-ping.com/|/api/push/",
     "(?:hooks\\.slack\\.com/\\w{1,40}/|/api/webhooks/\\d+/|/webhookb2/|/hooks?/(?:catch/\\d+/)?|"
     "/webhook/|/with/key/|hc-ping\\.com/|/api/push/)([\\w/@-]{10,}+)",
     .masks = "https://hooks.slack.com/services/«T{8U}/B{8U}/{24}»\n"
              "https://discord.com/api/webhooks/{18d}/«{68}» failed",
     .spares = ".git/hooks/prepare-commit-msg", .accepts = is_drawn},
    {"Telegram bot", KIND_SECRET, ":AA", ".{0,80}?(\\d{6,12}:AA[\\w-]{30,}+)", .looks_back = true,
     .masks = "https://api.telegram.org/bot«{10d}:AA{33}»/getMe", .spares = "12:AA:34"},

    {"authorization header", KIND_SECRET, "authorization|authorisation",
     "(?i)authori[sz]ation(?:[ _-]?header)?[\\\\\"'\\]]{0,3} ?(?:=>|[:=,]) ?[\\[b\\\\\"']{0,4}"
     "(?:[a-z][\\w-]{1,24} (?![\\w-]+=[^=\\s])|(?=\\S{12})(?!AWS4))"
     "((?:[\\w.~+/:|%!@$^*-]|#(?!01[25][#A-Z])){4,}+=*+)",
     .masks = "Authorization: SSWS «{42}»\n{\"authorization\": \"«{32x}»\"}\n"
              "Proxy-Authorization: Basic «YTpiYzEy»",
     .spares = "authorization: permission denied\nAuthorization: Bearer $TOKEN",
     .accepts = is_credential},
    {"authentication scheme", KIND_SECRET, "bearer |basic |negotiate |ntlm |auth plain |xoauth2 ",
     "(?i)(?:bearer|(?:basic|negotiate|ntlm|auth plain|xoauth2)(?= [\\w+/]{11})) "
     "([\\w.~+/|-]{8,}+=*+)",
     .masks = "sent Bearer «{24}» upstream\nAUTH PLAIN «AG{30}»",
     .spares = "Bearer authentication failed\nbasic block_17 is empty", .accepts = is_credential},
    {"digest response", KIND_SECRET,
     "response=|Signature=", "\\w{1,40}=\\\\?\"?([[:xdigit:]]{32,64})\\b",
     .masks = "Digest realm=\"x\", response=\"«{32x}»\"", .spares = "response=404"},
    {"cookie header", KIND_SECRET, "cookie",
     "(?i)cookies?[\"'\\]]{0,2} ?(?:=>|[:= ]) ?[\\[\"']{0,2}" COOKIE,
     .masks = "Cookie: theme=dark; a=«{20}»; b=«{12x}»\nSet-Cookie: id=«{26}»; Path=/accounts",
     .spares = "cookie: size=4096", .accepts = is_cookie, .next = "; ?" COOKIE},

    {"vendor token", KIND_SECRET,
     /* code hosts and CI */
     "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-|glsoat-|glft-|"
     "glagent-|GR1348941|ATBB|ATATT|ATCTT|bkua_|CCIPAT_|sqp_|squ_|sqa_|sgp_|"
     /* AI services */
     "sk-ant-|sk-proj-|sk-svcacct-|sk-admin-|sk-or-|sk-lf-|gsk_|xai-|pplx-|nvapi-|lsv2_|tvly-|pcsk_|"
     /* clouds */
     "AIza|ya29.|GOCSPX-|dop_v1_|doo_v1_|dor_v1_|LTAI|fo1_|fm2_|nfp_|sbp_|sb_secret_|HRKU-|pscale_|"
     "dapi|AVNS_|rnd_|pul-|"
     /* chat, mail and payments */
     "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxe|xoxc-|xoxd-|xapp-|syt_|SG.|xkeysib-|xsmtpsib-|sk_live_|"
     "sk_test_|rk_live_|rk_test_|whsec_|sq0atp-|sq0csp-|shpat_|shpss_|shpca_|shppa_|"
     /* registries, vaults, VPNs and monitoring */
     "npm_|pypi-|rubygems_|dckr_pat_|AKCp|cmVmdGtu|CLOJARS_|hvs.|hvb.|hvr.|dp.st.|dp.pt.|dp.sa.|"
     "ops_eyJ|AGE-SECRET-KEY-|tskey-|glsa_|glc_|sntrys_|sntryu_|NRAK-|NRII-|dt0c01.|PMAK-|lin_api_|"
     "ntn_|figd_|nsec1",
     "(?=[\\w.-]{20})[\\w-]++(?:[.+/=]{1,2}[\\w-]{12,}+)*+(?:(?<![\\w-]{13})(?:\\.[\\w-]++)++)?"
     "(?:=[A-Z\\d]{8}\\b|=*+)",
     .masks = "pushing with «ghp_{36}».\n«sk-ant-api03-{40}-{40}AA»\n«SG.{22}.{43}»\n"
              "«xoxb-{12d}-{12d}-{24}»\n«dop_v1_{64x}»\n«dp.st.dev.{40}»\n«AGE-SECRET-KEY-1{58U}»",
     .spares = "npm_config_global_prefix_directory\nghs_parse_header_block_v2", .accepts = is_drawn,
     .reach = SCOPE_PATH},
    {"key with a short prefix", KIND_SECRET,
     "SK0|SK1|SK2|SK3|SK4|SK5|SK6|SK7|SK8|SK9|SKa|SKb|SKc|SKd|SKe|SKf|sk-|key-|hf_|r8_|1//0|AKIA|ASIA|ABIA|ACCA",
     "(?:sk-[A-Za-z\\d]{20,}+|(?:key-|SK)[[:xdigit:]]{32}|(?:hf|r8)_[A-Za-z\\d]{30,}+|1//0[\\w-]{30,}+|"
     "A[A-Z]{3}[A-Z\\d]{16})\\b",
     .masks = "«sk-{32x}»\n«AKIA{16U}»\n«hf_{34}»",
     .spares = "sk-ssh-ed25519@openssh.com\nsk-SK.UTF-8\nhf_hub_download", .accepts = is_drawn,
     .reach = SCOPE_PATH},
    {"key with a mark inside", KIND_SECRET, ".atlasv1.",
     ".{0,80}?(\\w{14}\\.atlasv1\\.[\\w=-]{40,}+)", .looks_back = true,
     .masks = "«{14}.atlasv1.{67}»", .spares = "app.atlasv1.example"},
    {"Discord bot", KIND_SECRET, "MTA|MTE|MTI|MTM|MTQ|NDc|NzA|ODA|OTA|OTk",
     "[MNO][\\w-]{23,27}\\.[\\w-]{6}\\.[\\w-]{27,}+", .masks = "«MTE{23}.G{5}.{38}»",
     .spares = "MTA.queue.flush"},
    {"key with a suffix or a mark", KIND_SECRET,
     "-us1|-us2|-us3|-us4|-us5|-us6|-us7|-us8|-us9|7Q~|8Q~",
     ".{0,80}?\\b([\\da-f]{32}-us\\d\\d?|[\\w.~]{3}[78]Q~[\\w.~-]{31,34})", .looks_back = true,
     .masks = "«{32x}-us14» «{32x}-us2»\n«{3}8Q~{34}»", .spares = "mirror-us1"},
    {"key in a URL's path", KIND_SECRET,
     "alchemy.com/|alchemyapi.io/|infura.io/|quiknode.pro/|rtmp://|rtmps://|exchangerate-api.com/",
     "(?:rtmps?://[^\\s/]+/\\w{1,40}/|[\\w.-]+/(?:ws/)?(?:v\\d/)?)([\\w-]{16,}+)",
     .masks = "https://mainnet.infura.io/v3/«{32x}»\nrtmp://live.example/app/«live_{8d}_{30}»",
     .spares = "rtmp://localhost/live/test", .accepts = is_credential},
    {"web token", KIND_SECRET, "eyJ|pk.eyJ|sk.eyJ|v2.local.|v4.local.|v4.public.|gAAAAA",
     "(?:[ps]k\\.)?eyJ[\\w-]{8,4096}+=*(?:\\.[\\w-]*+=*+){0,3}\\.[\\w-]++|(?:v\\d\\.\\w{1,40}\\.|gAAAAA)[\\w-]{40,}+=*",
     .masks = "got «eyJ{20}.eyJ{40}.{43}».\n«eyJ{20}.eyJ{12}»", .spares = "eyJ is how they begin",
     .reach = SCOPE_PATH},
    {"password hash", KIND_SECRET,
     "$1$|$2a$|$2b$|$2y$|$5$|$6$|$7$|$y$|$gy$|$P$|$apr1$|$argon2|$scrypt$|$pbkdf2|pbkdf2_|pbkdf2:|"
     "$S$|$H$|$8$|$9$|$sha1$|$md5$|$bcrypt|{PBKDF2|{CRYPT|{SHA256|{SHA512|scrypt:|SCRAM-SHA-256$|{SSHA|{SHA}|{MD5}|grub.pbkdf2",
     "(?:\\$[\\w-]+\\$|pbkdf2_\\w{1,40}\\$|(?:pbkdf2|scrypt):[\\w:]{1,40}\\$|SCRAM-SHA-256\\$\\d+:|\\{\\w{1,40}\\}|"
     "grub\\.pbkdf2\\.)(?:[\\w./+=$]|,(?=[tp]=)|(?<==):){20,}+",
     .masks = "root:«$6${16}${86}»:19000:0\n«$argon2id$v=19$m=65536,t=3,p=4${22}${43}»",
     .spares = "Outer$1$lambda$onCreateView$handler", .accepts = is_drawn},
    {"private key on one line", KIND_SECRET, "PRIVATE KEY|SECRET KEY",
     "(?i)\\w{1,40} KEY(?: BLOCK)? ?-{4,5}(?:\\s|\\\\+[nr]|#01[25])*+"
     "((?:(?:Proc-Type|DEK-Info): \\S{1,60}? ?|[A-Z\\d+/=]{16,}+)"
     "(?:(?:\\s|\\\\+[nr]|#01[25])*+(?:[A-Z\\d+/=]{16,}+|[A-Z\\d+/=]++(?=(?:\\s|\\\\+[nr]|#01[25])*+"
     "(?:-{4}|=|\"|$))|DEK-Info: [\\w,-]++))*+)",
     .masks = "-----BEGIN EC PRIVATE"
              " KEY-----\\n«{64}\\n{10}==»\\n-----END EC PRIVATE KEY-----\n"
              "-----BEGIN PRIVATE"
              " KEY----- «{64} {64}» could not be read",
     .spares = "expected -----BEGIN PRIVATE"
               " KEY----- at the start"},

    {"SQL password", KIND_SECRET, "identified |password '|password(|set password",
     "(?i)(?:identified (?:with \\w{1,40} )?(?:by|as) (?:password )?|(?-i:PASSWORD)[ (]|"
     "set password (?:for \\S+ )?= ?)(?:" SQL_STRING "|(?-i:(?<=BY ))([\\w#$!]++))",
     .masks = "CREATE USER app IDENTIFIED BY '«it''s me»';\nALTER ROLE app PASSWORD '«letmein»'",
     .spares = "identified by its name\nIDENTIFIED BY '%s'", .accepts = value_is_literal},
    {"SQL key", KIND_SECRET, "pragma |sym_encrypt(|sym_decrypt(|aes_encrypt(|aes_decrypt(|crypt('",
     "(?i)(?:pragma (?:re)?key ?= ?|crypt\\(|\\w{1,40}\\([^,]{1,80}, ?)" SQL_STRING,
     .masks = "PRAGMA key = '«a b»';\nAES_ENCRYPT(card, '«letmein»')", .spares = "PRAGMA key = ?",
     .accepts = value_is_literal},
    {"SQL row", KIND_SECRET, "insert into",
     SQL_ROW("[\\w`\"]*(?:passw(?:or)?d|pwd|secret|token|api_?key)") SQL_STRING,
     .masks = "INSERT INTO t (id, password, n) VALUES (1, '«letmein»', 'x')",
     .spares = "INSERT INTO t (id, password) VALUES (?, ?)", .accepts = value_is_literal},
    {"login command", KIND_SECRET, "AUTH |AUTH\"|PASS |LOGIN ",
     "(?:AUTH\"? (?:\"?(?:default|[a-z]+)\"? (?=\\S+$))?|PASS |LOGIN \\S+ )\"?((?!\\S{0,200}?\\\\r)[^\\s\"]{6,200}+)\"?$",
     .masks = "> AUTH «s3cr3t!pw»\na1 LOGIN app «Tr0ub4dor»",
     .spares = "AUTH failed\nPASS test_case_2\nPASS src/app.test.js",
     .accepts = value_is_unlike_a_name},
    {"password piped in", KIND_SECRET, "echo |printf |yes ",
     "(?:echo (?:-\\w{1,40} )?|yes |printf (?:['\"]?%s(?:\\\\n)?['\"]? )?)(?:"
     "['\"]?[\\w.-]+:([^|]{1,200}?)['\"]? ?\\| ?(?:sudo )?chpasswd|" SHELL_WORD
     " ?\\|[^|;]{0,160}?(?:sudo (?:-\\w{1,40} )*-\\w*S|-stdin\\b|passwd\\b|cryptsetup|-passphrase-fd|kinit|"
     "-with-token|secret-tool store|openconnect|\\blogin\\b|secret create|\\bsu\\b|-unlock))",
     .masks = "echo '«open sesame»' | sudo -S ls\necho \"root:«toor»\" | chpasswd\n"
              "echo «letmein» | docker login --password-stdin",
     .spares = "echo 3 | sudo tee /proc/sys/vm/drop_caches\necho $PW | sudo -S ls",
     .accepts = value_is_literal},
    {"password in a here-string", KIND_SECRET,
     "sudo -S|-stdin|cryptsetup |kinit |chpasswd |vncpasswd |smbpasswd |passwd ",
     "[^|;<]{1,160}<<< ?" SHELL_WORD, .masks = "sudo -S ls <<< '«open sesame»'",
     .spares = "sudo -S ls <<< \"$PW\"", .accepts = value_is_literal},
    {"pair of credentials", KIND_SECRET, LOGIN_CALL_TRIGGERS,
     LOGIN_CALL "(?:[\"'][^\"']{1,200}[\"'], ?){1,2}(?:Some\\()?" SQL_STRING
                "(?:\\.\\w{1,20}\\(\\))?\\)",
     .looks_back = true,
     .masks = "get(url, auth=('app', '«letmein»'))\nnew NetworkCredential(\"app\", \"«letmein»\")",
     .spares = "login(user, password)", .accepts = value_is_literal},
    {"user and password", KIND_SECRET,
     "credentials|creds|userpwd|login |auth |auth=|auth: |user=|authenticating with|connecting as|connected as",
     "(?i)\\w{1,40}(?: with| as)?[\"']?[:= ]{1,3}[\"']?"
     "[\\w.@-]{2,64}[:/]([^\\s\"':/,;)]{6,200}+)(?![:/])",
     .masks = "login app:«Tr0ub4dor» was refused", .spares = "login app:session_2",
     .accepts = value_is_unlike_a_name},
    {"short option of an unknown program", KIND_SECRET, " -p | -k ", " -[pPk] " SHELL_WORD,
     .masks = "rcon -H localhost -p «creeper99» list",
     .spares = "serve -p 8080:80\ncargo test -p tile-cache2\ncapture -p enp0s31f6",
     .accepts = value_is_unlike_an_argument},
    {"password after a user's option", KIND_SECRET, " -u | --user | --username ",
     " -(?:[uU]|-user(?:name)?) [^\\s-]\\S{0,64} -p (?![\\d:.,-]+(?:/\\w{1,40})?(?: |$)|\\w{1,40}=|-|(?:err|warning|"
     "info|debug|crit)\\b)" SHELL_WORD,
     .masks = "upload -u app -p «letmein» dist",
     .spares = "run -u app -p 8080:80 web\njournalctl -u web -p err", .accepts = is_users_password},
    {"QEMU secret", KIND_SECRET, "secret,id=", "secret,id=[^,\\s]{1,80},data=([^,\\s]++)",
     .masks = "-object secret,id=s0,data=«letmein»,format=raw",
     .spares = "-object secret,id=s0,file=/run/pw"},
    {"wireless code", KIND_SECRET, ";P:", ";P:([^;]{4,64});", .masks = "WIFI:T:WPA;P:«letmein»;;",
     .spares = "WIFI:T:nopass;P:;;"},
    {"entry of pgpass", KIND_SECRET, ":5432:|:5433:|:*:",
     ":[\\d*]+:[\\w*-]{1,64}:[\\w*.@-]{1,64}:(\\S++)", .masks = "db:5432:shop:app:«letmein»",
     .spares = "db:5432: refused", .accepts = value_is_literal},
    {"dump of a key", KIND_SECRET, "hexdump",
     ".{0,80}?(?:PSK|PMK|PTK|GTK|[Kk]ey|[Pp]ass\\w{1,40})\\b.{0,40}hexdump\\w*\\(len=\\d+\\): +([^\\[]{1,512})$",
     .looks_back = true, .masks = "WPA: PMK - hexdump(len=4): «0a 1b 2c 3d»",
     .spares = "WPA: PMK - hexdump(len=32): [REMOVED]"},
    {"token with a bare prefix", KIND_SECRET, "pat|oy2|EAA|cio",
     "(?:pat[A-Za-z\\d]{14}\\.[\\da-f]{64}|oy2[a-z\\d]{43}|cio[A-Za-z\\d]{32}|EAA[A-Za-z\\d]{60,}+)\\b",
     .masks = "«pat{14}.{64x}»\n«oy2{43x}»", .spares = "pattern_matches.cold"},
    {"hash of MySQL or NTLM", KIND_SECRET,
     " *0| *1| *2| *3| *4| *5| *6| *7| *8| *9| *A| *B| *C| *D| *E| *F|aad3b435b51404ee",
     " (\\*[\\dA-F]{40})\\b|aad3b435b51404ee[\\da-f]{16}:([\\da-f]{32})", .masks = "hash «*{40d}»",
     .spares = "char *0 = 1"},
    {"password later in a sentence", KIND_SECRET, "password|passphrase|creds|credential|login ",
     "\\w{1,40}:? [^=(){}<>]{0,50}?(?<=[ :\"'])(?=\\S{0,40}[a-z])(?=\\S{0,40}\\d)(?=\\S{0,40}[A-Z!#$&*])"
     "([^\\s\"'\\\\/=:,]{8,40}+)(?<![.)])(?![/=:])",
     .masks = "creds: admin / «Sup3rS3cret»\nthe password you typed, «Tr0ub4dor», is wrong",
     .spares = "password hashed with PBKDF2-SHA256\nlogin failed at 2027-01-04T06:00:00Z",
     .accepts = value_is_unlike_an_argument},
    {"password said plainly", KIND_SECRET, "password is |password to |password was ",
     "\\w{1,40} \\w{1,40} ([a-z]{6,30})(?= (?:and|but|for) )",
     .masks = "set password to «bluebird» for now",
     .spares = "password is required for this\npassword to authenticate and exit",
     .accepts = is_no_verb},
    {"answer to a prompt", KIND_SECRET, "send \"|sendline(",
     "\\w{1,40}[ (][\"']([^\"'\\\\]{4,100})(?:\\\\[rn])?[\"']", .masks = "sendline(\"«exp3ctme»\")",
     .spares = "send \"exit\\r\"", .accepts = value_is_unlike_an_argument},
    {"card in a payment", KIND_SECRET,
     "payment|charge|visa |mastercard|pan=", "\\w{1,40}\\D{1,30}(\\d(?:[ -]?\\d){12,18})\\b",
     .masks = "payment failed for «4242424242424242»", .spares = "payment 4242424242424243 failed",
     .accepts = value_is_card},
    {"X11 cookie", KIND_SECRET, "MIT-MAGIC", "MIT-MAGIC-COOKIE-1 +([\\da-f]{32})",
     .masks = "MIT-MAGIC-COOKIE-1  «{32x}»", .spares = "Invalid MIT-MAGIC-COOKIE-1 key"},

    {"password of a plain protocol", KIND_SECRET, "IDENTIFY |> PASS |: PASS ",
     "(?:IDENTIFY (?:\\S+ )?|(?:>|(?<=command|cmd|ftp):) PASS )(\\S{4,100})$",
     .masks = "NickServ :IDENTIFY «letmein»\n---> PASS «letmein»",
     .spares = "failed command: IDENTIFY DEVICE", .accepts = is_chosen},
    {"argument of a connection", KIND_SECRET, "connect(|open(|bind(|bind_s(",
     "\\w{1,40}\\((?:[\"'][^\"']{1,200}[\"'], ?){1,3}?[\"']([^\"']{8,100})[\"'][,)](?! ?[\"'])",
     .masks = "connect(\"db\", \"app\", \"«Pl4inArg!»\")",
     .spares = "connect(\"db\", \"app\", \"tiles_2024\")", .accepts = value_is_unlike_an_argument},
    {"bare PASS of FTP, POP or IRC", KIND_SECRET, "PASS ",
     "(?:^|(?<=: |[\"'\\n]))PASS :?(\\S{4,100}?)(?=$|\\r|\\\\r|[\"']$)",
     .masks = "PASS «sunflower»\nsend: 'PASS «blue_moon-7»\\r\\n'",
     .spares = "PASS parse_header\nPASS lexer.js\nPASS TestLexer", .accepts = is_no_test},
    {"third argument of a database driver", KIND_SECRET, DRIVER_CALL_TRIGGERS,
     DRIVER_CALL "(?:[\"'][^\"']{0,200}[\"'], ?){2}" SQL_STRING,
     .masks = "PDO->__construct('mysql:host=db', 'app', '«letmein»', Array)",
     .spares = "new PDO('mysql:host=db', $user, $password)", .accepts = value_is_literal},
    {"password in another language", KIND_SECRET,
     "mot de passe|contraseña|hasło|lösenord|salasana|adgangskode|heslo|jelszó|şifre|"
     "пароль|Пароль|密码|密碼|口令|密钥|パスワード|비밀번호",
     "(?i:mot de passe|[a-z\\x80-\\xff]{1,20}?)[\"']?(?: |\\xc2\\xa0)?(?:[:=]|：) ?[\"']?"
     "(?|((?<=[\"'])[^\"']{4,100}+)|((?=\\S{0,40}\\d|\\S{1,100}$)[!-~]{4,100}+(?![\\x80-\\xff]))|"
     "((?=[\\xc3-\\xd5]\\S{0,40}\\d)\\S{4,100}+))",
     .masks =
         "mot de passe : «bonjour75»\nПароль=«zima»\nпароль: «зима77»\n{\"密码\":\"«chang cheng»\"}",
     .spares = "Mot de passe : permission non accordée\nпароль: неверный",
     .accepts = value_is_literal},
    {"entry of a TLS key log", KIND_SECRET, "CLIENT_RANDOM |_SECRET |_SECRET_0 ",
     "\\w{1,20} [[:xdigit:]]{64} ([[:xdigit:]]{64,96})\\b", .masks = "CLIENT_RANDOM {64x} «{96x}»",
     .spares = "CLIENT_RANDOM is missing"},
    {"argument of a password's function", KIND_SECRET, "password (|passphrase (|passwd (",
     "\\w{1,40} \\([^\"]{1,200}=0x[\\da-f]{1,16} \"([^\"]{1,200})\"",
     .masks = "set_password (self=0x10, value=0x20 \"«Tr0ub4dor»\") at a.c:1",
     .spares = "read_password (prompt=0x20 \"Password: \") at a.c:1",
     .accepts = value_is_unlike_an_argument},
    {"token in a link", KIND_SECRET, "reset|verif|confirm|activat|invit|magic|unsubscribe|private-",
     "(?<=[/_-])(?:private-|[a-z_-]{5,30}+/(?:\\w{1,8}/)?)([\\w-]{20,}+)(?!\\.\\w)",
     .masks = "GET /reset-password/«{40}» 404\nGET /verify-email/«{40x}»",
     .spares = "/tmp/systemd-private-{32x}-colord.service\nsrc/verifier/signature_algorithms_v2.c",
     .accepts = is_link_token},
    {"login of IMAP", KIND_SECRET, "LOGIN ",
     "(?<=\\d |\\. )LOGIN (?:\"[^\"]{1,80}\"|\\S{1,80}) (?:\"([^\"]{1,200})\"|(\\S{4,200})$)",
     .masks = "a1 LOGIN app \"«open sesame»\"", .spares = "a1 LOGIN command failed",
     .accepts = is_chosen},
    {"key of a media stream", KIND_SECRET, "inline:", "inline:([\\w+/]{38,}+=*)",
     .masks = "a=crypto:1 AES_CM_128_HMAC_SHA1_80 inline:«{40}»", .spares = "inline:always",
     .accepts = is_drawn},
    {"private key without armour", KIND_SECRET, "MII|MIG|MHcC|MC4C",
     "(?:MII\\S{3}IBA[AD]|MIG\\SAgE[AB]|MHcCAQEE|MC4CAQAw)[\\w+/]{30,}+=*",
     .masks = "cannot parse «MIIEvQIBAD{60}»", .spares = "bad certificate MIIBIjANBgkq{20}"},
    {"user and password in a list", KIND_SECRET, "cred|auth|login",
     "\\w{1,20}[\"']? ?(?:=>|[:=]) ?[(\\[][\"'][^\"']{1,80}[\"'], ?" SQL_STRING "[)\\]]",
     .masks = "creds = [\"app\", \"«Pl4nkton»\"]", .spares = "auth: [\"basic\", \"oauth2\"]",
     .accepts = value_is_password_like},
    {"user and password as an option", KIND_SECRET, "-auth|-login|-cred|-user|user=|username=",
     "-(?:auth|login|creds?|credentials?|user(?:pass)?)[ =][\"']?[A-Za-z][\\w.@-]{0,63}:(?!//|:)"
     "([^\\s\"']{4,200}+)|user(?:name)?=[\\w.]{1,40}%(?![[:xdigit:]]{2})([^\\s,]{4,100}+)",
     .masks = "serve --basic-auth app:«plankton»\nmount -o user=app%«winter»,ro",
     .spares = "run --user app:staff\nrun --user 1000:1000", .accepts = is_no_group},
    {"password after a user in a query", KIND_SECRET,
     "?u=|&u=", ".u=[^\\s&]{1,80}&[pt]=([^\\s&\"']{4,200}+)",
     .masks = "/ping?u=app&p=«letmein»&v=1", .spares = "/list?u=app&p=2", .accepts = is_chosen},
    {"secrets compared or exchanged", KIND_SECRET, "password|passphrase|token |secret ",
     "\\w{1,20}(?: (?:mismatch|changed|differs|does not match|rotated|updated))?:?"
     "(?: (?:expected|from|wanted|want):?)? [\"']?([^\\s\"',]{8,200}+)(?=" AGAINST ")",
     .next = AGAINST "([^\\s\"',]{6,200}+)",
     .masks = "password changed from '«Autumn24»' to '«Winter25»'\n"
              "token mismatch: expected «{32x}» but got «{32x}»",
     .spares = "token mismatch: expected 'STRING', got 'NUMBER'",
     .accepts = value_is_unlike_a_name},
    {"password before a reason", KIND_SECRET, "with pass|using pass",
     "\\w{1,8} pass(?:word|phrase) (\\S{6,100}?): ", .masks = "with password «Tr1cky-one»: refused",
     .spares = "with password authentication: refused", .accepts = value_is_password_like},
    {"literal beside a secret's name in source", KIND_SECRET, "pass|secret|token|api_key|apikey",
     "(?i)(?!token(?:::|iz)|pass(?!w|ph|\\b))\\w{1,30}+[\"']?[\\])]?(?: (?:\\|\\||\\?\\?|\\?:|or|\\{) |::\\w{1,20}\\(|(?<=\\(pass), ?(?=\"))" SQL_STRING,
     .masks = "env.JWT_SECRET || '«devS3cret»'\nPassword::new(\"«rustyN41l»\")",
     .spares = "Token::new(\"utf8_string\")\nsecret or 'default'",
     .accepts = value_is_unlike_a_name},
    {"literal compared with a password", KIND_SECRET, "== pass|!= pass|.equals(pass",
     ".{0,80}?[\"']([^\\s\"']{4,60})[\"'](?: [!=]= |\\.equals\\()pass(?:word|wd|phrase)\\b",
     .looks_back = true, .masks = "assert \"«letmein»\" == password",
     .spares = "assert \"inline\" == pass_name", .accepts = is_chosen},
    {"secret of a radio", KIND_SECRET, "WiFi.begin(|WiFi.softAP(|+CPIN=",
     "WiFi\\.\\w+\\([^,]{1,40}, ?\"([^\"]{1,64})\"|\\+CPIN=\"?(\\d{4,8})",
     .masks = "WiFi.begin(ssid, \"«letmein»\")\nAT+CPIN=\"«4471»\"", .spares = "AT+CPIN=?"},
    {"token in one case with a prefix", KIND_SECRET, "sk_|pk_|_live_|_pat_|_secret_|_tok_",
     "(?:sk|pk_\\d{4,12})_[A-Za-z\\d]{24,}+|_(?:live|pat|secret|tok)_([A-Za-z\\d]{24,}+)",
     .masks = "«sk_{48x}»\nacme_live_«{32x}»", .spares = "sk_X509_pop_free", .accepts = is_drawn},
    {"token of k3s, 1Password or PostgreSQL", KIND_SECRET, "K10|A3-|md5",
     "(?:K10[\\da-f]{64}::\\w{1,20}:[\\w.]{16,}+|A3-[A-Z\\d]{6}(?:-[A-Z\\d]{5,11}){4,5}|md5[\\da-f]{32})\\b",
     .masks = "«K10{64x}::server:{32x}»\n«md5{32x}»", .spares = "md5 {32x}"},
    {"password in brackets or in groups", KIND_SECRET, "password ",
     "\\w{8} (?:<(?=[a-zA-Z]*\\d)([^\\s<>-]{6,64})>|((?:[a-z]{4} ){3}[a-z]{4})(?![\\w ]))",
     .masks = "password <«Wint3rgreen»> rejected\napp password «qhzx wkfp mmtr bvla»",
     .spares = "password must have more text", .accepts = is_no_message},
    {"list of recovery codes", KIND_SECRET,
     "backup codes|recovery codes|backup_codes|recovery_codes",
     "\\w{6,8}.codes[\"':= \\[]{1,6}((?=[a-zA-Z-]*\\d)[\\w-]{6,40}+)",
     .next = "[\"', ]{1,4}((?=[a-zA-Z-]*\\d)[\\w-]{6,40}+)",
     .masks = "backup codes: «1234-5678», «8765-4321»", .spares = "backup codes: exhausted"},
    {"key given to a cipher", KIND_SECRET,
     "crypt(|Fernet(|hmac.new(|createHmac(|jwt.encode(|jwt.sign(",
     ".{0,80}?(?:crypt\\(key=|Fernet\\(|hmac\\.new\\(|(?:createHmac|jwt\\.\\w+)\\([^,]{1,60}, ?)b?" SQL_STRING,
     .looks_back = true, .masks = "decrypt(key=\"«s3same»\")\njwt.sign(claims, '«shhhh»')",
     .spares = "jwt.sign(claims, key)", .accepts = value_is_literal},
    {"key in a link's fragment", KIND_SECRET, "https://",
     "https://[^\\s#\"]{1,120}#!?([\\w-]{22,}+)", .masks = "https://files.example/f/abcd#«{43}»",
     .spares = "https://docs.example/a#configuring-the-http2-server", .accepts = is_opaque},
    {"text made a secure string", KIND_SECRET, "ConvertTo-SecureString ",
     "[\\w-]{22} (?:-AsPlainText |-Force ){0,2}(?!-)" SHELL_WORD,
     .masks = "ConvertTo-SecureString '«letmein»' -AsPlainText",
     .spares = "ConvertTo-SecureString $plain -AsPlainText", .accepts = is_chosen},
    {"default of a secret variable", KIND_SECRET, "getenv(|environ.get(|env.fetch(|env(",
     "[\\w.]{3,12}\\([\"']\\w{0,60}(?:PASSWORD|PASS|SECRET|TOKEN|(?:SECRET|API)_KEY)[\"'], ?(?:default=)?" SQL_STRING,
     .masks = "getenv('SECRET_KEY', '«dev-s3cret-77»')",
     .spares = "getenv('SECRET_KEY', 'default')", .accepts = is_chosen},
    {"private part of a JSON web key", KIND_SECRET, "\"d\":|\"k\":|\"dp\":|\"dq\":|\"qi\":",
     "\"\\w{1,2}\": ?\"((?=[\\w-]{0,40}[A-Z])(?=[\\w-]{0,40}[a-z])[\\w-]{43,}+)\"",
     .masks = "{\"kty\":\"OKP\",\"d\":\"«aB{41}»\"}", .spares = "{\"d\":\"Monday\"}"},
    {"Resend key", KIND_SECRET, "re_", "re_[A-Za-z\\d]{8}_(?=\\w{0,23}[A-Z])[A-Za-z\\d]{24}\\b",
     .masks = "«re_{8}_A{23}»", .spares = "re_compile_fastmap"},
    {"key in groups of four", KIND_SECRET, "stream key|app password|recovery key|backup code",
     "(?i)\\w{3,8} \\w{3,8}[:= ]{1,3}((?:[a-z\\d]{4}-){3,7}[a-z\\d]{4})(?![\\w-])",
     .masks = "stream key «jnid-sse7-9cac-04ca-tlaa»", .spares = "stream key rotated"},
    {0},
};
