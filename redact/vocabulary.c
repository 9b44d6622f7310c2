#include "redact/vocabulary.h"

#include "redact/shape.h"

#define SHORTEST_INFLECTED 7

static const char states[] =
    "absent accepted always any ask auto blank cached censored changed configured denied disabled "
    "empty enabled encrypted error expired failed failure false filtered found hidden incorrect "
    "invalid locked masked mismatch missing n/a na nan never nil no none not-set not_set notset "
    "null nullptr off ok omitted on optional pending present prompt provided redacted rejected "
    "removed required revoked sanitized scrubbed set skipped stdin success supplied true "
    "unchanged undefined unknown unlocked unset valid withheld wrong yes";

static const char prose[] =
    "a abort about above access account accounts action active activity add address after again "
    "age agent algorithm all allow allows already also am an and anonymous another anything "
    "appears are area argument arguments array as async at attempt attempts audit auth "
    "authentication authorization available await backend bad base basic be bearer because been "
    "before being below between big bit bits body bool boolean both box broke broken bucket "
    "buffer bug busy but by byte bytes cache call called calls can can't cancel cannot cause "
    "certificate change channel char check cipher class clear cleartext client close closed code "
    "colon column comma command comment complexity config configuration connection console const "
    "contain contains content context correct corrupt could couldn't count crash create "
    "credential credentials critical current custom daemon data database date day days dead debug "
    "def default defaults define defines delete deny destination detail details device dialog did "
    "didn't differs digest directory disk display do documentation does doesn't don't done double "
    "down driver each either element else end endpoint enter entry enum environment eof eol "
    "errors event events every exceeds exception exchange exist exists exit expiration expire "
    "expires expiry explicit export expression external fail fails fatal feedback fetch few field "
    "file files filter final find first flag flags float fn folder for forbidden form format "
    "frame from full func function gateway generation generic get gets give given global go gone "
    "good got group groups guide had handler has hash have he header heap helper her here "
    "high hint his history home host hour hours how i id identifier idle ids if illegal implicit "
    "import in inactive include index info information inline input insecure instance "
    "insufficient int integer interaction interactive interface internal into is isn't issue it "
    "item its job just keep kept kernel key keychain keyring keys keyword lambda land large last "
    "least length less let level library limit line link list literal load local lock login logon "
    "logout long look lookup lost low made make malformed manager manual many map mask match "
    "matches may me means memory message method might minute minutes mode module more most mount "
    "much multiple must my name names namespace namespaces need needed needs neither network new "
    "newline next nor normal not nothing notice now number object of offset old once one only "
    "open operation operator option or original other our out out-of-date output over own owner "
    "package page panic parameter parameters parse partial password path payload per permanent permission "
    "pid pipe plain plaintext please plugin pointer policy pool port preference preferences "
    "previous print private problem process profile program prompts protected protocol provider "
    "provides proxy public put quality query queue quit ran range reached read ready reason "
    "receive record recovery reference refresh register regular remote remove renew reply request "
    "require requires reset resource response result retry return returns reuse review right root "
    "rotate row rule rules run runtime safe same save scheme scope screen script second seconds "
    "secret secure see seems self semicolon send sent server service session sets setting settings "
    "several shall she shell short should show shown side signal signature signed similar simple "
    "since single size sizeof slice slot small so socket some something sorry source space "
    "special specific specifies stack stale standard start state statement static status still "
    "stop storage store str stream strength string strong struct successful such super support "
    "symbol syntax system table take takes target task temporary terminal text than that the "
    "their them then there these they this those thread three through time timed timeout to token "
    "tokens too trace try twice two type typeof types uid unable unauthorized unavailable under "
    "unexpected union unit unlock unreadable unsafe unsigned unsupported until up update uri url "
    "use used user username users uses using val validation value values var variable vault vec "
    "verify version very via void wallet warn warning was wasn't we weak were what when where "
    "whether which while whitespace who why window with within without won't worker would "
    "write written yet yield you your";

static const char jargon[] =
    "added amd64 anybody anyone archive arm64 armhf attribute binary block bus callback case "
    "child chunk cluster commit component connect consent control cpu descriptor directive dns "
    "domain dynamic enough everyone execute exited extra feature filename filesystem forward "
    "future gid gpu i386 identity ignore image inode journal killed loaded log maintenance "
    "maximum member metadata minimum non-root nonexistent override packet parent passed pattern "
    "presence priority processes product property quota recipient repository resolve results "
    "schema security sensitive shutdown site snapshot somebody ssh ssl startup suffix symlink tcp "
    "template timestamp tls transfer udp usage usual virtual x86_64";

static const char system_accounts[] =
    "adm apache avahi backup bin bind chrony colord cups-pk-helper daemon dbus debian-exim "
    "debian-gdm dialout dnsmasq dovecot flatpak fwupd-refresh games gdm gdm3 geoclue git "
    "gnome-initial-setup http httpd irc kvm libvirt lightdm list localdomain localhost lp lpadmin "
    "mail man messagebus mongodb mysql named netdev news nfsnobody nginx nobody nogroup ntp "
    "operator pipewire plugdev polkit polkitd postfix postgres proxy pulse redis root rtkit "
    "sambashare saned sddm sshd sssd staff sudo sync sys syslog system tss unknown usbmux users "
    "uucp uuidd vboxusers wheel wireshark www-data";

static const char roles[] =
    "admin administrator agent airflow alma alpine analytics anonymous ansible api app application "
    "apps appuser arch archlinux azureuser backend backup backups bar batch baz billing bot box "
    "build buildd builder cd centos ci client cloud computer container core cron database db dba "
    "dbuser debian deck default demo deploy deployer desktop dev devbox devel developer "
    "development devops docker ec elastic elasticsearch etl example fedora foo forgejo frontend "
    "ftp gateway gentoo gitea github gitlab gnome grafana guest home host hostname jellyfin "
    "jenkins k8s kafka kali kde keycloak kibana kube kubernetes lab laptop ldap linux live "
    "liveuser local machine main manjaro mariadb master metrics minio mint mongo monitor "
    "monitoring mqtt myapp myhost myuser nas nextcloud nixos node noreply oauth office opensuse "
    "ops oracle orders pc pg pi podman pop postgresql primary prod production prometheus public qa "
    "rabbit rabbitmq raspberrypi raspbian reader readonly repl replica replication replicator "
    "report reporting reports rhel ro rocky runner rw sa sample sandbox seat server service "
    "services sftp shared shop smtp someone srv stage staging steamdeck suse svc systemd test "
    "tester testing tests testuser token tomcat toolbox ubuntu user username vagrant vm vpn web "
    "wordpress work worker workstation writer www";

static const char host_parts[] =
    "aur bastion bitbucket cluster codeberg com compose compute containers env freedesktop google io ip "
    "jail jump launchpad ld metadata net org rc salsa sourceforge ssh";

static const char double_meanings[] =
    "acer alpha amd apple april arm art ash asus atom audio august baker bell beta bill black "
    "blue brown chase chip chrome cook crystal dart dash day del dell delta der drew east echo "
    "etc field firefox framework game gamma gene ghost go gold grant gray green grey hall hill "
    "hunter intel iris jack jade java julia june king lambda lane lenovo lib long lua mark mason "
    "matrix max may media mesa miller min music net nim north nvidia omega one opt orange page "
    "park pascal pat perl photo pixel price proc python radeon ray red rich rose ruby rust sage "
    "shadow sigma silver south steam stone surface swift temp tmp tv usr vala van vector video "
    "von wade west white will wine wood xe young zero zig";

bool vocabulary_is_state(Slice word)
{
    return slice_in(word, states);
}

static bool ends_in(Slice word, size_t size, const char *endings)
{
    return slice_size(word) >= SHORTEST_INFLECTED &&
           slice_in((Slice){word.end - size, word.end}, endings) && shape_is_word(word);
}

/* "decrypted", "verification": forms that messages use, and passwords and names seldom do. */
static bool is_inflected(Slice word)
{
    if (ends_in(word, 2, "ed"))
        return !ends_in(word, 4, "fred heed") && !ends_in(word, 6, "ohamed uhamed hammed ildred");
    return ends_in(word, 4, "ntly ully ctly ally tely usly itly rily tion sion able ible less");
}

bool vocabulary_is_never_a_name(Slice word)
{
    return vocabulary_is_state(word) || slice_in(word, prose) || slice_in(word, jargon) ||
           is_inflected(word);
}

bool vocabulary_is_prose(Slice word)
{
    return vocabulary_is_never_a_name(word) || ends_in(word, 3, "ing") || ends_in(word, 4, "ment");
}

bool vocabulary_has_prose(Slice words)
{
    for (Slice word; slice_split(&words, ' ', &word);)
        if (vocabulary_is_prose(word))
            return true;
    return false;
}

bool vocabulary_is_system_account(Slice name)
{
    return slice_in(name, system_accounts) || slice_starts_with(name, "systemd-") ||
           slice_starts_with(name, "_");
}

bool vocabulary_is_role_word(Slice name)
{
    return vocabulary_is_system_account(name) || slice_in(name, roles);
}

bool vocabulary_is_role(Slice name)
{
    if (vocabulary_is_role_word(name))
        return true;
    /* One part that is no ordinary word may be a person: ada-dev. But not beside "svc" or "ro". */
    bool is_plain = true;
    for (Slice rest = name, part; is_plain && slice_next_part(&rest, &part);)
        is_plain = g_ascii_isdigit(*part.start) || vocabulary_is_word(part);
    return is_plain ||
           slice_has_part_in(name, "svc service app bot ro rw user db ci runner integration");
}

bool vocabulary_is_anyones_host(Slice name)
{
    for (Slice rest = name, part; slice_next_part(&rest, &part);)
        if (!g_ascii_isdigit(*part.start) && !vocabulary_is_word(part) &&
            !slice_in(part, host_parts))
            return vocabulary_is_role_word(name);
    return true;
}

bool vocabulary_is_word(Slice word)
{
    return vocabulary_is_role_word(word) || vocabulary_is_state(word) || slice_in(word, prose);
}

bool vocabulary_is_common(Slice name)
{
    return vocabulary_is_word(name) || slice_in(name, double_meanings);
}
