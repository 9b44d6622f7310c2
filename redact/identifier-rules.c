#include "redact/rules.h"
#include "redact/value.h"
#include "redact/vocabulary.h"

#define LOGIN "[\\w\\x80-\\xff](?:[\\w\\x80-\\xff.-]{0,38}[\\w\\x80-\\xff])?"
#define QUOTED_LOGIN "(?:[\"'`]|[(\\[](?=\\w{1,40}[)\\]]$))?(" LOGIN ")(?![\\w=/]|\\(\\)|://)"
#define NAME "[A-Z\\xc3-\\xd5](?:[A-Za-z\\x80-\\xdf-]|'(?=\\w\\w)){1,30}+"
#define FULL_NAME NAME "(?: (?:[A-Z]\\.|" NAME ")){1,3}"
#define BEFORE_PASSWORD "[\"'](" LOGIN ")[\"'], ?(?:Some\\()?[\"']"
#define OCTET "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)"
#define DEVICE "(?:iPhone|iPad|MacBook|AirPods|Pixel|Galaxy|OnePlus|Redmi|Buds|Handy)"
#define OPEN_QUOTE "(?:[\"']|\\xe2\\x80[\\x98\\x9c])"
#define CLOSE_QUOTE "(?:[\"'](?!\\w)|\\xe2\\x80[\\x99\\x9d](?!\\w))"

static bool is_someones_folder(Scan *scan, Slice name)
{
    return !vocabulary_is_system_account(name) &&
           !scan_test(scan, ".*\\.(?:html?|php|aspx?|jsp|js|css|json|png|svg)$", name) &&
           !slice_in(name,
                     "linuxbrew shared public default all user username lost cdrom cdrom0 usb "
                     "floppy runner");
}

/* Where a sentence may as well go on with a verb. */
static bool is_named_person(Scan *scan, Slice name)
{
    if (!value_is_person(scan, name))
        return false;
    bool is_plural = slice_size(name) > 3 && name.end[-1] == 's' &&
                     vocabulary_is_prose((Slice){name.start, name.end - 1});
    return !(is_plural || vocabulary_is_prose(name)) ||
           char_in(scan_peek(scan, name.start, -1), "\"'`") ||
           scan_match(scan, " ?\\(uid| (?:from )?[\\d<]\\S* port | by \\S*\\(uid", name.end, NULL);
}

/* Where a program or the other end of a connection might be named as well. */
static bool is_stranger(Scan *scan, Slice name)
{
    return is_named_person(scan, name) && !vocabulary_is_common(name) &&
           !slice_in(name, "peer foreign upstream wayland x11 tty aws gcp azure");
}

static bool is_full_name(G_GNUC_UNUSED Scan *scan, Slice name)
{
    for (Slice word; slice_split(&name, ' ', &word);)
        if (vocabulary_is_word(word))
            return false;
    return true;
}

static bool is_network(Scan *scan, Slice name)
{
    return value_is_literal(scan, name) &&
           !scan_test(scan, "Wired conn|lo$|(?:eth|en[ops]|wl|docker|virbr|br|tun|wg|veth)\\w*\\d",
                      name);
}

static bool is_named_network(Scan *scan, Slice name)
{
    return is_network(scan, name) && !vocabulary_has_prose(name) &&
           !slice_in(name, "bss bssid ssid");
}

const Rule identifier_rules[] = {
    {"home folder", KIND_USER, "/home/|/Users/|/media/|/var/mail/|/spool/mail/|/crontabs/",
     "(?:(?<![\\w>~])|(?<=/var|/usr|/mnt|/export|/sysroot|/host|/run|/mnt/[a-z]|/mnt/wsl|/data|/nfs|/rootfs|"
     "/net|-[ILo])|(?=/spool|/cron|/home/[\\w.-]+/))(?:/home|/Users|/media|/var/mail|/spool/mail|"
     "/crontabs)/([A-Z][a-z]+ [A-Z][a-z]+(?=/)|" LOGIN "(?:@[\\w.-]+)?)",
     .masks = "/home/«ada»/src/a.c:12\n/run/media/«ada»/STICK\n/mnt/c/Users/«Ada Byron»/x\n"
              "-I/home/«ada.b»/include",
     .spares =
         "/home/linuxbrew/.linuxbrew\ndrivers/media/usb/uvc.c\nGET /api/users/42\n/home/$USER",
     .accepts = is_someones_folder, .reach = SCOPE_CODE},
    {"Windows home folder", KIND_USER, "\\Users\\|\\home\\",
     "(?i)\\\\\\w{1,40}\\\\+([\\w\\x80-\\xff. -]{1,40}(?=\\\\)|" LOGIN ")",
     .masks = "C:\\Users\\«Ada Byron»\\AppData\nZ:\\home\\«ada»", .spares = "C:\\Users\\Public\\x",
     .accepts = is_someones_folder, .reach = SCOPE_CODE},
    {"folder named for a user", KIND_USER,
     "-home-|pytest-of-|hsperfdata_|/AccountsService/|lightdm-data/",
     "(?:(?<=/)-home-|pytest-of-|hsperfdata_|/AccountsService/\\w{1,40}/|lightdm-data/)([\\w.]{2,32}+)",
     .masks = "/tmp/pytest-of-«ada»/pytest-0", .spares = "/tmp/hsperfdata_root/12",
     .accepts = is_someones_folder, .reach = SCOPE_PATH},
    {"user in a URL", KIND_USER, "://",
     "://(?:\\w{1,40};|[\\w.-]{1,40}(?:%5[Cc]|\\\\))?(" LOGIN
     ")(?::[^\\s/]*|:(?!\\d{1,5}/)[^\\s@]{1,256})?@",
     .masks = "sftp://«ada»@files/x\nsmb://CORP%5C«ada»@files/x",
     .spares = "ssh://git@example.org/x", .accepts = value_is_person},
    {"login message", KIND_USER,
     "password for|keyring for|publickey for|/pam for|session for|login for|login as|"
     "authentication complete for|authentication failure for|auth failure for|login failure for|logon failure for|failures for|expiry for|"
     "connecting as|connected as|connect as|authenticating as|signing in as|"
     "logged in as|authenticated as|running as|on behalf of|owned by|by user|for user|of user|"
     "as user|invalid user|illegal user|authenticating user|from user|unix-user:|new user|"
     "delete user|to user|for role|crontab for|for account|of account|su for",
     "(?i)(?:unix-user:|[\\w/ ]{0,24}?(?: (?:for|as|of|user|role|account)|d by) (?:(?:invalid |illegal )?user )?)" QUOTED_LOGIN,
     .masks = "Accepted publickey for «ada» from\nsession opened for user «ada»(uid=1000)\n"
              "Failed password for invalid user «ada» from\nNew session 3 of user «ada».",
     .spares = "session opened for user root\nwaiting for user input\nkilled by user request",
     .accepts = is_named_person},
    {"user in a sentence", KIND_USER, "user |account |role \"",
     "(?i)\\w{1,40} (?:[\"'`](" LOGIN ")[\"'`]|(" LOGIN
     ")(?= (?:logged|is not|not (?:found|allowed|in)|"
     "does not|has (?:no|been|logged)|authenticated|connected|disconnected|signed|from|denied|"
     "locked|set by|uid |\\(uid|\\(\\d)))",
     .masks = "user '«ada»' is unknown\nUser «ada» logged in",
     .spares = "user namespace not found\nuser 'postgres' is unknown", .accepts = is_named_person},
    {"user beside a number", KIND_USER, "uid=|gid=|userid=|groups=|(to |uid |uid:|gid |gid:",
     "(?i:[ug]id|groups)(?:[=: ]{1,12}\\d{4,10} ?\\(|: \\( *\\d{4,10}/ *)(" LOGIN
     ")\\)|\\(to \\w{1,40}\\) (" LOGIN ") on|UserId=(" LOGIN ")\\(\\d",
     .masks = "uid=1000(«ada»)\nUID: 1000 («ada»)\n(to root) «ada» on pts/0",
     .spares = "uid=0(root)", .accepts = value_is_person},
    {"caller of sudo or cron", KIND_USER, "sudo:|sudo[|cron[|crond[|crontab[|pkexec[| by ",
     "(?i)(?:sudo|pkexec)(?:\\[\\d+\\])?: +(" LOGIN
     ")(?: : |: Exec)|\\w{1,40}\\[\\d+\\]: \\((" LOGIN ")\\) [A-Z]| by (" LOGIN ")\\(uid=",
     .masks =
         "sudo[7]:      «ada» : TTY=pts/0\nCRON[7]: («ada») CMD (x)\nopened by «ada»(uid=1000)",
     .spares = "CRON[7]: (root) CMD (x)\nsudo: unable to resolve host", .accepts = value_is_person},
    {"user who may not use sudo", KIND_USER,
     " : TTY=| : PWD=| is not in the sudoers| is not allowed to",
     ".{0,80}?(?<![\\w.-])(" LOGIN
     ") (?:: [A-Z]{3}=|is not in the sudoers|is not allowed to (?:run|exec))",
     .looks_back = true, .masks = "«ada» is not in the sudoers file.", .spares = "root : TTY=pts/0",
     .accepts = value_is_person},
    {"new account", KIND_USER, "user: name=|group: name=|changed for |to group ",
     "[\\w: ]{8,12}[= ]'?(" LOGIN ")\\b(?:'|,|$)", .masks = "new user: name=«ada», UID=1001",
     .spares = "new group: name=docker, GID=999", .accepts = value_is_person},
    {"owner of a file", KIND_USER, "-rw|drw|lrwx|-r--|srw",
     "[-dls][-rwxsStT]{9}[.+@]? +\\d+ +(" LOGIN ")", .next = " +(" LOGIN ")(?= +\\d)",
     .masks = "-rw-r--r-- 1 «ada» «ada» 12 Jan  4 a",
     .spares = "drwxr-xr-x 2 root root 4096 Jan  4 a", .accepts = value_is_person},
    {"entry of passwd", KIND_USER,
     ":x:", ".{0,80}?(?<![\\w.-])(" LOGIN "):x:\\d{4,}:", .looks_back = true,
     .next = "\\d+:([^:,]{2,60})", .masks = "«ada»:x:1000:1000:«Ada Byron»,,,:/srv:/bin/sh",
     .spares = "daemon:x:1:1:daemon:/usr/sbin", .accepts = is_someones_folder},
    {"serial number", KIND_ID, "S/N|SN:|SN=|SN |service tag",
     "(?i:S/?N|service tag)[:= ]{1,3}((?=[A-Z-]*\\d)[A-Z\\d-]{7,}+)", .masks = "S/N: «WD-WX1{9U}»",
     .spares = "S/N ratio 12 dB"},
    {"device's number in hex", KIND_ID, "wwn|duid|ieee_addr|ieeeaddr|deviceid|device_id",
     "(?i)[a-z_]{3,12}[\"':= -]{1,4}((?:0x)?[\\da-f](?:[:-]?[\\da-f]){15,80}+)\\b",
     .masks = "WWN:«5-0014ee-{9x}»\ndeviceId=«{32x}»", .spares = "device_id=0x8086"},
    {"wireless network", KIND_WIFI,
     "AP '|ssid |network |wireless |connection|access point |policy: set |wifi |wi-fi |associate",
     "(?i)(?:ssid|wi-?fi(?: network| connect(?:ion)?)?|wireless network|(?<=activating |starting |failed for )connection|"
     "connection(?= '[^']{1,32}' (?:has sec|requires no))|access point|(?-i:AP(?= .[A-Z]))|policy: set|associated? with|"
     "(?<=to |joined |joining )network|connection-\\w{1,40}\"(?: uuid=\\S+)?)(?: | name=)" OPEN_QUOTE
     "(.{1,40}?)" CLOSE_QUOTE,
     .masks = "Activation: starting connection '«Ada's flat»' (x)\n"
              "Connected to wireless network \"«Byron 5G»\"",
     .spares = "Activation: starting connection 'Wired connection 1'", .accepts = is_network},
    {"saved network", KIND_WIFI, "system-connections/|/lib/iwd/",
     "(?:system-connections|/lib/iwd)/([^/]{1,40}?)\\.(?:nmconnection|psk|open|8021x)",
     .masks = "/etc/NetworkManager/system-connections/«Byron 5G».nmconnection",
     .spares = "/etc/NetworkManager/system-connections/eth0.nmconnection", .accepts = is_network,
     .reach = SCOPE_PATH},
    {"interface named for its address", KIND_MAC, "enx|wlx|wwx", "..x([\\da-f]{12})\\b",
     .masks = "enx«00e04c68a1b2»: link up", .spares = "enxio", .reach = SCOPE_PATH},
    {"machine ID in a path", KIND_ID,
     "machine-id|/pulse/|/session-bus/|/bus/|/journal/|/boot/|/efi/|/entries/",
     "(?:/[\\w-]{1,40}/|machine-id\\W{1,3}(?:is |contains )?)([\\da-f]{32})\\b",
     .masks = "/var/log/journal/«{32x}»/system.journal", .spares = "/run/systemd/journal/socket",
     .reach = SCOPE_PATH},
    {"disk's serial number", KIND_ID, "/by-id/",
     "/by-id/(?:ata|nvme|usb|scsi|mmc)-[\\w.-]{1,80}_((?=[A-Z]*\\d)[A-Z\\d][A-Za-z\\d-]{6,}?)"
     "(?=-part|-\\d:|-if|[^\\w-]|$)",
     .masks = "/dev/disk/by-id/ata-Acme_SSD_1TB_«S4{10U}»-part1",
     .spares = "/dev/disk/by-id/dm-name-root", .reach = SCOPE_PATH},
    {"telephone number", KIND_PHONE, "tel:|sms |call |calling |dial |dialing |fax |to +|from +",
     "(?i)\\w{1,40}[: ](?:to )?(\\+\\d(?:[ ().-]{0,2}\\d){8,14})\\b",
     .masks = "SMS to «+44 7700 900123»", .spares = "moved to +1024"},
    {"device named for its owner", KIND_USER,
     "'s |\xe2\x80\x99s |s' |s\xe2\x80\x99 |s-iphone|s-ipad|s-macbook|s-imac",
     ".{0,80}?\\b([A-Z][a-z\\x80-\\xdf]{1,20})(?:'|\\xe2\\x80\\x99)s? (?:AirPods|iPhone|iPad|Mac|Pixel|"
     "Galaxy|[Pp]hone|[Ll]aptop|PC\\b|Buds|Beats|Bose|Head|Magic|Apple|Watch|Keyboard|Mouse|JBL|Sony|"
     "Speaker|Echo|TV|Tablet|Kindle|Android|Desktop|Computer|iMac|Car\\b)|"
     ".{0,80}?\\b(\\w{2,20}s-(?i:iphone|ipad|macbook|imac)[\\w-]*+)",
     .looks_back = true, .masks = "input: «Ada»'s AirPods\nlease for «Adas-iPhone»",
     .spares = "Apple's compiler"},
    {"network in a sentence", KIND_WIFI,
     "roaming to |roamed to |to network |joined network |wi-fi network |wifi network |wireless network |WIFI:",
     "(?i:[\\w-]+ network|roam\\w+ to) ((?=\\w*[A-Z])[\\w-]{0,32}(?:[_\\d-]|[a-z][A-Z])[\\w-]{0,32}+)|WIFI:(?:T:\\w*;)?S:([^;]{1,32});",
     .masks = "joined Wi-Fi network «Byron_5G»\nWIFI:S:«Ada 5G»;;",
     .spares = "wireless network is down", .accepts = is_network},
    {"place on the map", KIND_ID, "lat=|lat:|lat\"|latitude|lon=|lon:|lon\"|lng|longitude",
     "(?i)[a-z]+\"?[:= ]{1,3}(-?\\d{1,3}\\.\\d{4,})", .masks = "lat=«52.520008» lon=«-13.404954»",
     .spares = "lat=0.25 ms"},
    {"home folder elsewhere", KIND_USER, "HOME=/|/nfs/users/|/runtime-|/homes/",
     "(?:(?<!\\w)HOME=/(?!var/|usr/|opt/|tmp/|run/)(?:[\\w.-]+/){1,4}(?=[\\w.-]+(?:[\\s\"']|$))|/nfs/users/|"
     "(?<=/tmp)/runtime-|/homes/)(" LOGIN ")",
     .masks = "HOME=/u/«ada»\n/tmp/runtime-«ada»/wayland-0",
     .spares = "HOME=/var/lib/tiles\nJAVA_HOME=/x/jdk", .accepts = value_is_person,
     .reach = SCOPE_PATH},
    {"user at a terminal", KIND_USER, "' FOR '| BY |user=<|login |user ",
     "(?:' FOR '|(?<=tty\\d|pts/\\d) BY |user=<|(?:login|user) (?=\\S+ password \\S+$))(" LOGIN
     ")\\b",
     .masks = "LOGIN ON tty1 BY «ada»\nLogin: user=<«ada»>", .spares = "ORDER BY tile",
     .accepts = value_is_person},
    {"user in a directory", KIND_USER, "uid=|cn=|sAMAccountName=",
     "(?i:uid|cn|sAMAccountName)=([A-Z][a-z\\x80-\\xdf]+ [A-Z][a-z\\x80-\\xdf]+(?=, ?(?i:ou|cn)=)|" LOGIN
     "(?=, ?(?i:ou=(?:people|users)|cn=users)))",
     .masks = "uid=«ada»,ou=people\nCN=«Ada Byron»,OU=Users",
     .spares = "CN=Example Root CA,O=Example", .accepts = is_someones_folder},
    {"user in an access log", KIND_USER, " - ", "(?<=\\d|>) - (" LOGIN ") \\[\\d\\d/",
     .masks = "127.0.0.1 - «ada» [04/Jan/2027", .spares = "127.0.0.1 - - [04/Jan/2027",
     .accepts = value_is_person},
    {"greeting", KIND_USER, "welcome|hello|dear |logged in as |signed in as ",
     "(?:[Ww]elcome(?: back)?,|[Hh]ello,?|Dear|\\w{1,40} in as) ([A-Z][a-z\\x80-\\xdf]+ [A-Z][a-z\\x80-\\xdf]+)\\b",
     .masks = "Welcome back, «Ada Byron»!", .spares = "Hello World Program",
     .accepts = is_full_name},
    {"user who failed to log in", KIND_USER,
     "home directory for |authentication |login |logon |auth |authenticate |logged in: |User Slice of ",
     "(?i)(?:\\w{1,40} (?:failed|succeeded|successful|denied|accepted|ok|attempt|request)"
     "(?: for| by|:(?= [\"'](?-i:[a-z\\d.]{2,40})[\"'])) |\\w{1,40} to \\S{1,80} as |"
     "home directory for |authenticate (?=\\S+:)|logged in: |User Slice of (?!UID))" QUOTED_LOGIN,
     .masks = "Authentication failed for «ada»\nCreated slice User Slice of «ada».",
     .spares = "login failed for unknown reasons\nUser Slice of UID 1000",
     .accepts = is_named_person},
    {"user who did something", KIND_USER, "user ",
     "[Uu]ser ([a-z][a-z\\d.]{2,30}) (?:[a-z]{3,}ed|was|has|sent|left)\\b",
     .masks = "user «ada» changed settings", .spares = "user session ended",
     .accepts = is_named_person},
    {"account in a command", KIND_USER,
     "chown |su -|usermod |useradd |userdel |adduser |deluser |loginctl |kinit |chsh |chage |smbpasswd |passwd -|createuser |dropuser ",
     "(?:(?:passwd(?= -[ludeS] )|createuser|dropuser|kinit|chsh|chage(?= -\\w \\S+$)|smbpasswd|deluser) (?:-[sEMWlr] \\S{1,40} |-\\w{1,8} ){0,4}+|chown (?:-\\w{1,40} )?|su -l? |(?:user(?:mod|add|del)|adduser) (?:-c \"[^\"]{0,60}\" |-\\w*[Ggsdup] \\S+ |-[\\w-]+ ){0,8}+|"
     "loginctl \\w{1,40}-(?:linger|user) )(" LOGIN ")(?=[:\\s\"']|$)",
     .next = ":(" LOGIN ")", .masks = "chown «ada»:«ada» a\nusermod -aG docker «ada»",
     .spares = "chown root:root a\nuseradd failed", .accepts = is_named_person},
    {"home folder in another's", KIND_USER, "/.ecryptfs/|drive_c/users/|/home/",
     "(?:/\\.ecryptfs/|drive_c/users/|/home/[A-Z]{2,15}/)(" LOGIN ")",
     .masks = "drive_c/users/«ada»/Temp\n/home/.ecryptfs/«ada»/.Private",
     .spares = "drive_c/users/Public", .accepts = is_someones_folder, .reach = SCOPE_PATH},
    {"network with a proper name", KIND_WIFI, "connected to |network |connection ",
     "(?:(?i:connected to)(?= ['\"][^'\"/:.@]+['\"])|[Nn]etwork|[Cc]onnection(?= '[^']+' (?:succ|(?:de)?activ))) "
     "[\"'](?=[^\"']{0,32}[A-Z])((?:[^\"']|'(?=s )){1,32})[\"']",
     .masks = "wlan0: connected to '«Blue Door»'\nConnection '«Hotel Adlon»' activated",
     .spares = "network 'default' is not active\nconnected to 'org.gnome.Shell'",
     .accepts = is_network},
    {"user's folder in a service", KIND_USER, "/per-user/|/dav/|/linger/|/scratch/",
     "/(?:per-user|linger|(?<![\\w.]/)scratch|dav/(?:files|calendars|uploads|(?:addressbooks|principals)/users))/(" LOGIN
     ")",
     .masks = "/etc/profiles/per-user/«ada»/bin\n/remote.php/dav/files/«ada»/a",
     .spares = "/nix/var/nix/profiles/per-user/root\n/scratch/data", .accepts = value_is_person,
     .reach = SCOPE_PATH},
    {"unit of a home folder", KIND_USER, "home-|run-media-",
     "(?:home|run-media)-("
     "[\\w.]{2,32}?"
     ")(?:-[\\w\\\\.-]{1,120})?\\.(?:auto)?mount\\b",
     .masks = "home-«ada»-nas.mount: failed\nrun-media-«ada»-STICK.mount",
     .spares = "home-manager.service", .accepts = is_someones_folder},
    {"mailbox as a URL's user", KIND_EMAIL, "://",
     "://([\\w.+-]{1,64}+(?:%40|@)[\\w-]{1,63}+\\.[\\w.-]{2,63}+)(?::[^\\s/]*)?@",
     .masks = "imap://«ada%40example.org»@mail.example/INBOX", .spares = "ssh://git@example.org/x"},
    {"user who holds or sent something", KIND_USER,
     "locked by |submitted by |uploaded by |edited by |queued on ",
     "\\w{1,40} (?:on \"[^\"]{1,60}\" )?by [\"'](" LOGIN ")[\"']",
     .masks = "Queued on \"Laser\" by \"«ada»\".", .spares = "locked by 'root'",
     .accepts = value_is_person},
    {"serial number of a telephone", KIND_ID, "adb -s |fastboot -s |device '",
     "\\w{1,8} (?:-s |'(?=\\w+' not found))((?=[A-Za-z]*\\d)(?:[A-Z\\d]{8,20}|[a-f\\d]{8,16}))\\b",
     .masks = "adb -s «R58{8U}» logcat", .spares = "adb -s emulator-5554 logcat"},
    {"network given a passphrase", KIND_WIFI, "wpa_passphrase ",
     "\\w+ (?:[\"']([^\"']{1,32})[\"']|([^\\s=]{1,32})(?= \\S+$))",
     .masks = "wpa_passphrase '«Ada 5G»'", .spares = "wpa_passphrase --help",
     .accepts = is_network},
    {"home folder on a shared disk", KIND_USER, "/user|/home| and Settings",
     "(?:(?<=/data|/scratch|/gpfs|/lustre|/srv|/mnt|/export|/work|/storage|/cluster|/shared|/net|/global)/users|"
     "/users?/[a-z](?=/)|/home\\d{1,2}|(?<=/Data|/Volumes)/Users|(?<=Documents) and Settings)"
     "[/\\\\]{1,2}(" LOGIN ")(?=[/\\\\])",
     .masks = "/gpfs/users/«ada»/a.c\n/home2/«ada»/a.c", .spares = "src/app/users/models/a.py",
     .accepts = value_is_person, .reach = SCOPE_PATH},
    {"user's file of a tool", KIND_USER,
     "/screen/S-|/sudo/|/kdecache-|/tmp/k|/tmp/orbit-|/faillock/",
     "/(?:screen/S-|sudo/(?:ts|lectured)/|kdecache-|tmp/(?:kde|ksocket|orbit)-|faillock/)(" LOGIN
     ")",
     .masks = "/run/screen/S-«ada»/12.pts", .spares = "/run/sudo/ts/0", .accepts = value_is_person,
     .reach = SCOPE_PATH},
    {"account in a Windows domain", KIND_USER,
     "lookup of |failure for |failed for |user |login |logon |account ",
     "\\w{4,7} (?:of |for |as )?[\"']?(?!HK)[A-Z][A-Z\\d-]{1,14}\\\\{1,2}([a-z][\\w.-]{2,30}+)(?!\\\\)",
     .masks = "lookup of CORP\\«ada» failed", .spares = "lookup of HKLM\\software",
     .accepts = value_is_person},
    {"account that is looked up", KIND_USER, "getpwnam|id: |user |LOGIN |?u=|&u=|player ",
     "getpwnam(?:_r)?\\(\"?(" LOGIN ")(?:\"|\\) fail)|id: \\W{1,3}(" LOGIN
     ")\\W{1,3}: no such user|"
     "(?:user|USER) ([a-z][a-z\\d.]{2,30}): (?i:quota|no such|account|password|auth|login|not )|(?<=\\d |\\. )(?i:LOGIN) (" LOGIN
     ") \\S|.u=(" LOGIN ")&[pt]=|"
     "[Pp]layer [\"']?(" LOGIN ")[\"']? (?:joined|left)",
     .masks = "getpwnam(\"«ada»\") failed\nuser «ada»: quota exceeded\nplayer «ada_b» joined",
     .spares = "getpwnam(name) failed\nuser error: no input", .accepts = is_named_person},
    {"user in a list of processes or sessions", KIND_USER, " pts/| joined the | left the game",
     "^(" LOGIN ") +(?:\\d+ +\\d[\\d. :-]{1,60} pts/|pts/\\d+ +[\\d:])|.{0,80}?(?<![\\w.-])(" LOGIN
     ") \\w+ the game",
     .looks_back = true, .masks = "«ada» pts/0 10:00\n«ada_b» joined the game",
     .spares = "root pts/0 10:00\nopened pts/3", .accepts = value_is_person},
    {"name in a person's record", KIND_USER,
     "user|customer|person|contact|profile|member|patient|employee|author",
     "(?i:user\\.name |user(?:add|mod) [^\"']{0,60}-c |\\w{4,20}+[\"']?[:= ]{0,3}[({][^(){}]{0,80}?\\bname[\"']? ?(?:=>|[:=]) ?)"
     "[\"']?(" FULL_NAME ")",
     .masks = "User(id=4, name='«Ada Byron»')\ngit config user.name \"«Ada Byron»\"",
     .spares = "Profile(name='Default Settings')", .accepts = is_full_name},
    {"name beside a mailbox", KIND_USER, "name",
     "name[\"']? ?(?:=>|[:=]) ?[\"']?(" FULL_NAME
     ")[\"']?,? ?[\"':]?(?i:e?-?mail|phone|age\\b|address)",
     .masks = "{\"name\":\"«Ada Byron»\",\"email\":null}", .spares = "{\"name\":\"Main Window\"}"},
    {"mailbox spelt out", KIND_EMAIL, "[at]|(at)| dot ",
     ".{0,80}?(?<![\\w.-])([\\w.+-]{2,40} ?(?:\\[at\\]|\\(at\\)) ?[a-z][\\w-]{1,40}(?:\\.|\\[dot\\])[a-z]{2,6}\\b|"
     "[\\w.+-]{2,40} at [\\w-]{2,40} dot (?:com|org|net|edu|[a-z]{2})\\b)",
     .looks_back = true, .masks = "«ada[at]example.org»\n«ada at example dot org»",
     .spares = "items[at].size"},
    {"device that bears a name", KIND_USER, "iPhone|iPad|MacBook|AirPods|Pixel |Galaxy|OnePlus",
     ".{0,80}?(?:" DEVICE "(?: Pro)? (?:von|de|di|van|av|do|da) (" NAME ")|"
     "(?<=[:=] |[(\"'=])([A-Z][a-z]{2,20}s)[ -]" DEVICE ")",
     .looks_back = true, .masks = "pairing with iPhone von «Ada»\nname: «Adas» Pixel 8",
     .spares = "Apple iPhone\nerror: Requires Pixel Shader 3", .accepts = is_named_person},
    {"address as four numbers", KIND_IP,
     "addr|peer|ip:|ip=|ip,|ip\"|ipv4|econn|ehostunreach|etimedout|host,|inet,",
     "(?i)\\w{2,12}[\"']?[:=, ]{0,3}[({\\[](?!(?:0|127|255|22[4-9]|23\\d)\\b)((?:" OCTET
     "(?:, ?| )){3}" OCTET ")[)}\\]]",
     .masks = "peer {«10,3,0,21»}\nIpv4Addr(«10, 0, 3, 9»)",
     .spares = "peer {127,0,0,1}\nshape: [10, 3, 224, 224]"},
    {"serial number in a device's name", KIND_ID, ".usb-",
     "\\.usb-[\\w.-]{1,100}_((?=[A-Z]*\\d)[A-Z\\d]{8,40})-\\d\\d\\b",
     .masks = "alsa_card.usb-Acme_Mic_«Y8{10U}»-00", .spares = "alsa_card.usb-Acme_USB_Audio-00",
     .reach = SCOPE_PATH},
    {"pair of coordinates", KIND_ID, "geo:|gps|latlng|latlon",
     "(?i)[a-z]{3,12}[\"':= (\\[]{1,4}(-?\\d{1,3}\\.\\d{4,16}, ?-?\\d{1,3}\\.\\d{4,16})(?![\\d,])",
     .masks = "geo:«52.51631,13.37770»", .spares = "location (0.5, 0.25)"},
    {"network in a sketch", KIND_WIFI, "WiFi.begin(|WiFi.softAP(",
     "WiFi\\.\\w+\\(\"([^\"]{1,32})\"", .masks = "WiFi.begin(\"«Ada 5G»\")",
     .spares = "WiFi.begin(ssid)"},
    {"user of a session", KIND_USER,
     "session |accepted |signed in|logging in|logging out|entry for|unlocking |locking |closed by|"
     "ticket for|mailbox for|failure for",
     "(?i:session (?:opened|closed|started|ended|created|expired) for|accepted [\\w/-]{2,30} for|signed in as|"
     "logging (?:in|out)(?: as|(?= \\S+\\.\\.))|(?<=passwd |shadow )entry for|(?:un)?locking \\w{1,10} (?:for|of)|"
     "(?<=connection )closed by(?= \\S+ \\S+ port )|(?:ticket|mailbox|failure) for) "
     "[\"']?([a-z](?:[a-z\\d._]{1,30}[a-z\\d]))(?=[\"']|\\.*$|[,:;!]| \\(| \\d| from | by | on | at )",
     .masks = "Session opened for «ada» by (uid=0)\nSigned in as «ada»",
     .spares = "Connection closed by peer\nlogging in progress", .accepts = is_stranger},
    {"members of a group", KIND_USER, ":x:", ":x:\\d{1,10}:(?=[a-z][\\w,.-]{0,400}$)(" LOGIN ")",
     .next = ",(" LOGIN ")", .masks = "docker:x:998:«ada»,«bert»", .spares = "adm:x:4:syslog",
     .accepts = value_is_person},
    {"network named without quotes", KIND_WIFI, "ssid |wifi: |wi-fi: |wlan",
     "(?i:ssid) \\[([^\\]]{1,32})\\]|(?i:ssid) (" NAME "(?: [A-Z\\d][\\w-]{0,20}+){1,3})|"
     "[\\w-]{4,8}: (?i:connected to|connecting to|joined|joining) ([A-Z][\\w-]{2,31}+)(?![:.]\\w)",
     .masks = "SSID «Cafe Luna» not found\nwifi: connected to «CafeLuna» channel 6",
     .spares = "SSID Scan failed\nwlan0: connected to AP", .accepts = is_named_network},
    {"person who wrote", KIND_USER,
     "message from|mail from|call from|chat with|invite from|shared by|Name: ",
     "(?:\\w{4,7} (?:from|with|by) [\"']?|Name: (?=[^,]{4,60}, (?:E-?mail|Phone)))(" FULL_NAME ")",
     .masks = "message from «Ada Byron»: hi", .spares = "message from Main Thread",
     .accepts = is_full_name},
    {"date of birth", KIND_ID, "birth|dob",
     "(?i)(?:birth[_ ]?(?:date|day)?|dob)[\"']?[:= ]{1,3}[\"']?(\\d{1,4}[./-]\\d\\d?[./-]\\d{1,4})\\b(?! \\d\\d:)",
     .masks = "date_of_birth=«1984-03-02»", .spares = "Birth: 2026-03-02 10:00:00"},
    {"postal address", KIND_ID, "street|address",
     "(?i:street\\w{0,10}|address\\w{0,6})[\"']?[:= ]{1,3}[\"']?(\\d{1,5}[a-z]? (?:" NAME " ){1,3}"
     "(?:St(?:reet)?|Road|Rd|Ave(?:nue)?|Lane|Drive|Way|Blvd|Court|Place|Terrace)\\b|"
     "[A-Z][a-z\\x80-\\xdf]{2,30}(?:str\\.|stra\\S{2}e|weg|gatan|gade|straat) \\d{1,4})",
     .masks = "street_address=\"«12 Elm Road»\"", .spares = "address: 12 Bad Access"},
    {"user before a password in a call", KIND_USER, LOGIN_CALL_TRIGGERS,
     LOGIN_CALL "(?:[\"']jdbc:[^\"']{1,200}[\"'], ?)?" BEFORE_PASSWORD, .looks_back = true,
     .masks = "get(url, auth=('«ada»', ''))", .spares = "login('admin', '')",
     .accepts = value_is_person},
    {"user of a database driver", KIND_USER, DRIVER_CALL_TRIGGERS,
     DRIVER_CALL "[\"'][^\"']{0,200}[\"'], ?" BEFORE_PASSWORD,
     .masks = "mysqli_connect('db', '«ada»', '')", .spares = "mysqli_connect('db', 'root', '')",
     .accepts = value_is_person},
    {"user in an SQL row", KIND_USER, "insert into",
     SQL_ROW(
         "[`\"]?(?:user_?(?:name)?|login|(?:first|last|full)_?name|name(?=[^)]{0,200}(?:passw|mail)))") "'([^']{2,60})'",
     .masks = "INSERT INTO t (id, username) VALUES (1, '«ada»')",
     .spares = "INSERT INTO t (id, name) VALUES (1, 'teal')", .accepts = is_full_name},
    {"user of Oracle", KIND_USER, ORACLE_TRIGGERS, ORACLE "(\\w{1,40})[/@]",
     .masks = "sqlplus «ada»@orcl", .spares = "sqlplus system@orcl", .accepts = value_is_person},
    {"user in a connection string", KIND_USER, ";uid=|; uid=", "; ?\\w{3}=(" LOGIN ")(?=[;\"']|$)",
     .masks = "Server=db;Uid=«ada»;", .spares = "pid=7;uid=1000;", .accepts = value_is_person},
    {"user before a password's option", KIND_USER, " -u ",
     " -(?:u|U(?= \\S{1,40} -[P-])) (" LOGIN ") (?:--pass|-[pP] ?+(?=[A-Za-z]{1,40}[\\d!@#$%&*]))",
     .masks = "upload -u «ada» --password-stdin", .spares = "journalctl -u tiled -p err",
     .accepts = value_is_person},
    {"entry of shadow, htpasswd or chpasswd", KIND_USER,
     ":$1$|:$2|:$5$|:$6$|:$y$|:$apr1$|:{SHA}|:!:|:!!:|chpasswd",
     ".{0,80}?(?<![\\w.-])(" LOGIN
     "):(?:\\$\\w{1,4}\\$|\\{SHA\\}|!!?:\\d{5}:|[^|]{1,80}\\| ?(?:sudo )?chpasswd)",
     .looks_back = true, .masks = "«ada»:!:19800:0", .spares = "daemon:!:19800:0",
     .accepts = value_is_person},
    {"user in the title of a server's process", KIND_USER,
     "sshd: |sshd-session: |sshd-auth: |postgres: |imap(|pop3(|lmtp(",
     "sshd[\\w-]{0,8}: (" LOGIN
     ")(?:@(?:pts/|notty)| \\[(?:priv|net|pam|postauth)\\])|\\w{4}\\((" LOGIN ")\\)[<:]|"
     "postgres: (?:\\S{1,40}: )?(" LOGIN ") \\S{1,63} (?:\\[local\\]|\\S{3,45}\\(\\d+\\)) ",
     .masks = "postgres: «ada» shop [local] SELECT\n"
              "sshd: «ada»@pts/3\nsshd: «ada» [priv]\nimap(«ada»)<41>: closed",
     .spares = "sshd: root [priv]\nimap(pid 44): closed", .accepts = value_is_person},
    {"account that a tool changed", KIND_USER,
     "usermod[|usermod:|useradd[|userdel[|gpasswd[|gpasswd:|su[|su:|homed[|homed:",
     "\\w{2,7}(?:\\[\\d{1,10}\\])?: (?:(?:add|delete) '(" LOGIN ")'|\\(to (" LOGIN ")\\)|"
     "(?:user \\S{1,40} (?:added|removed)) by (" LOGIN ")|(" LOGIN "): changing state)",
     .masks = "usermod[7]: add '«ada»' to group 'sudo'\nsu[7]: (to «ada») root on pts/0\n"
              "gpasswd[7]: user root added by «ada» to group wheel",
     .spares = "su[7]: (to postgres) root on none", .accepts = value_is_person},
    {"user before what befell them", KIND_USER,
     "] OK LOGIN|] FAIL LOGIN|] Peer Connection|'s password|! You've succ",
     ".{0,80}?(?<![\\w.@-])(" LOGIN
     ")(?:\\] (?:\\w{2,4} LOGIN|Peer Conn)|'s password:|! You've succ)",
     .looks_back = true, .masks = "[«ada»] OK LOGIN: Client\nEnter «ada»'s password:",
     .spares = "the user's password\n[server] Peer Connection Initiated", .accepts = is_stranger},
    {"users who may log in", KIND_USER, "AllowUsers |DenyUsers |Match User ",
     "(?<![\\w/] )(?:\\w{9,10}|Match User) (" LOGIN ")", .next = "[ ,](" LOGIN ")(?=[ ,]|$)",
     .masks = "AllowUsers «ada» «bert»", .spares = "AllowUsers root", .accepts = is_stranger},
    {"person in a certificate", KIND_USER, "CN=|CN = ", "CN ?= ?(" NAME " " NAME ")(?=[,/\"']|$)",
     .masks = "Subject: CN=«Ada Byron», O=Example", .spares = "CN=Example Root, O=Example",
     .accepts = is_full_name},
    {"telephone number as an address", KIND_PHONE, "sip:|sips:|sms:|callto:|whatsapp:|wa.me/",
     "[\\w.]{3,8}[:/](\\+?\\d{8,15})\\b", .masks = "sip:«+447700900123»@localhost",
     .spares = "sip:1001@localhost"},
    {"user amid a tool's syntax", KIND_USER, "su for |user [|setfacl |machinectl |bind(|bind_s(",
     "su for \\S{1,40} by (" LOGIN ")|[Uu]ser \\[(?:[\\w.-]{0,40}\\]\\\\\\[)?(" LOGIN ")\\]|"
     "setfacl .{1,40}?\\bu(?:ser)?:(" LOGIN "):|machinectl shell (" LOGIN ")@|"
     "bind(?:_s)?\\(" BEFORE_PASSWORD "(?=\\w{0,40}[\\d!@#$])",
     .masks = "su for root by «ada»\nuser [CORP]\\[«ada»] failed\nsetfacl -m u:«ada»:rw a",
     .spares = "user [options]\nbind(\"click\", \"handler\")", .accepts = is_stranger},
    {"user in a property", KIND_USER,
     "-Duser|-Dlogin|uname=", "(?:-D(?:user(?:\\.?name)?|login)=|uname=(?=[a-z]))(" LOGIN ")",
     .masks = "java -Duser.name=«ada» -jar a.jar\nuserId=4 uname=«ada»",
     .spares = "java -Duser.timezone=UTC", .accepts = value_is_person},
    {"user beside the address they came from", KIND_USER, "for |openvpn|ovpn-|, u'",
     "for (" LOGIN ") from \\S{3,45} port \\d|, u'(" LOGIN ")'\\)\\.$|"
     "o[\\w@-]{4,40}(?:\\[\\d{1,10}\\])?: (" LOGIN ")/[\\d.]{7,15}:\\d",
     .masks = "too many attempts for «ada» from ::1 port 22\nopenvpn[7]: «ada»/127.0.0.1:1194 up",
     .spares = "waiting for data from ::1 port 22", .accepts = is_stranger},
    {"user whom login refused", KIND_USER, "FAILED LOGIN|LOGIN ON |TOO MANY LOGIN",
     "[A-Z ]{5,14} [^,]{0,80}?(?:FOR|BY) [\"'`]?(" LOGIN ")",
     .masks = "FAILED LOGIN 1 FROM tty2 FOR «ada», Authentication failure\nLOGIN ON tty1 BY «ada»",
     .spares = "FAILED LOGIN (1) on '/dev/tty1' FOR 'root'", .accepts = value_is_person},
    {0},
};
