#include "report/journal/identity.h"
#include "report/journal/unquote.h"

typedef struct {
    const char *behaviour;
    const char *executable;
    const char *command_line; /* as systemd-coredump quotes it */
    const char *label;
    const char *environment;
    const char *unit;
    const char *directory;
} Case;

static const Case cases[] = {
    {"plain-program", "/usr/bin/tiles", "tiles a.py", "tiles"},
    {"deleted-program", "/usr/bin/tiles (deleted)", "tiles", "tiles"},
    {"name-is-never-empty", " (deleted)", "", " (deleted)"},
    {"no-executable", NULL, "", "unknown program"},
    {"python-script", "/usr/bin/python3.11", "python3 -uW ignore backup.py x.py", "backup.py"},
    {"script-with-space", "/usr/bin/python3.11", "python3 \"my job.py\"", "my job.py"},
    {"script-without-suffix", "/usr/bin/python3.13", "/usr/bin/python3 /usr/bin/meld a", "meld"},
    {"unreachable-directory", "/usr/bin/perl", "perl /a.pl", "a.pl", .directory = "(unreachable)"},
    {"python-module", "/usr/bin/python3.11", "python3 -X dev -m http.server 80", "http.server"},
    {"code-is-no-name", "/usr/bin/python3.11", "python3 -c $'key=\\'x\\'' a.py", "python3.11"},
    {"standard-input", "/usr/bin/python3.11", "python3 - hunter2", "python3.11"},
    {"shell-code-is-no-name", "/usr/bin/bash", "bash -ec \"login hunter2\"", "bash"},
    {"shell-script", "/usr/bin/bash", "bash -o pipefail deploy.sh", "deploy.sh"},
    {"perl-code-is-no-name", "/usr/bin/perl", "perl -wne dump file", "perl"},
    {"node-project", "/usr/bin/node", "node -r dotenv /srv/shop/dist/index.js", "shop/index.js"},
    {"option-value-is-no-name", "/usr/bin/node", "node --unheard-of hunter2 a.js", "node"},
    {"jar", "/opt/jdk/bin/java", "java -Xmx2g -Dkey=x -jar /opt/shop.jar run", "shop.jar"},
    {"java-class", "/opt/jdk/bin/java", "java -cp a.jar:b.jar org.shop.Main", "org.shop.Main"},
    {"dotnet", "/usr/lib/dotnet/dotnet", "dotnet exec Shop.dll", "Shop.dll"},
    {"lookalike-is-no-interpreter", "/usr/bin/sha256sum", "sha256sum a.sh", "sha256sum"},
    {"flatpak-by-unit", "/app/bin/maps", "maps", "org.gnome.Maps", NULL,
     "app-flatpak-org.gnome.Maps-4242.scope"},
    {"flatpak-with-hyphen", "/app/bin/x", "x", "io.a.b-c", NULL,
     "app-flatpak-io.a.b\\x2dc-1.scope"},
    {"flatpak-by-variable", "/app/bin/maps", "maps", "org.gnome.Maps", "FLATPAK_ID=org.gnome.Maps"},
    {"snap", "/snap/vlc/3777/usr/bin/vlc-bin", "vlc", "vlc"},
    {"appimage", "/tmp/.mount_KritaAb1/usr/bin/k", "k", "Krita.AppImage",
     "APPIMAGE=/opt/Krita.AppImage"},
    {"child-of-appimage", "/usr/bin/git", "git", "git", "APPIMAGE=/opt/Code.AppImage"},
    {"wine", "/usr/lib/wine/wine64-preloader", "\"C:\\\\Games\\\\Doom.EXE\" -x", "Doom.EXE"},
    {"electron-renderer", "/opt/Slack/slack", "\"/opt/Slack/slack --type=renderer --lang=en\"",
     "slack (renderer)"},
    {"shared-electron", "/usr/lib/electron32/electron", "electron32 /usr/lib/notes/app.asar",
     "notes/app.asar"},
    {"chromium-service", "/opt/chrome/chrome",
     "chrome --type=utility --utility-sub-type=network.mojom.NetworkService",
     "chrome (network service)"},
    {"type-option-is-no-role", "/usr/bin/fd", "fd --type=file", "fd"},
    {"firefox-tab", "/usr/lib/firefox/firefox", "firefox -contentproc 3 tab",
     "firefox (content process)"},
    {"firefox-gpu", "/usr/lib/firefox/firefox", "firefox -contentproc gpu",
     "firefox (GPU process)"},
    {"webkit", "/usr/libexec/WebKitWebProcess", "WebKitWebProcess 7",
     "org.gnome.Epiphany (web process)", NULL, "app-gnome-org.gnome.Epiphany-77.scope"},
    {"flatpak-helper", "/app/extra/slack", "slack --type=gpu-process",
     "com.slack.Slack (GPU process)", NULL, "app-flatpak-com.slack.Slack-9.scope"},
};

static Identity *identify(const Case *given)
{
    g_autoptr(Crash) crash = crash_new();
    crash->executable = g_strdup(given->executable);
    crash->arguments = unquote_command_line(given->command_line);
    crash->environment = given->environment ? unquote_environment(given->environment) : NULL;
    crash->unit = g_strdup(given->unit);
    crash->directory = g_strdup(given->directory ? given->directory : "/srv");
    return identity_of(crash);
}

static void test_label(const void *data)
{
    const Case *given = data;
    g_autoptr(Identity) identity = identify(given);
    g_assert_cmpstr(identity->label, ==, given->label);
}

static bool are_one_program(const Case *first, const Case *second)
{
    g_autoptr(Identity) left = identify(first);
    g_autoptr(Identity) right = identify(second);
    return g_str_equal(left->key, right->key);
}

#define RUN(path, line, ...) (&(Case){.executable = (path), .command_line = (line), __VA_ARGS__})

static void test_key_survives_upgrades_and_mounts(void)
{
    const char *image = "APPIMAGE=/opt/K.AppImage";
    g_assert_true(are_one_program(RUN("/usr/bin/python3.11", "python3 ./a.py 1"),
                                  RUN("/usr/bin/python3.13", "python3 /srv/a.py 2")));
    g_assert_true(are_one_program(RUN("/snap/vlc/1/vlc", ""), RUN("/snap/vlc/2/vlc", "")));
    g_assert_true(are_one_program(RUN("/tmp/.mount_Ka/k", "", .environment = image),
                                  RUN("/tmp/.mount_Kb/k", "", .environment = image)));
}

static void test_key_tells_programs_apart(void)
{
    g_assert_false(are_one_program(RUN("/usr/bin/perl", "perl /a/x.pl"),
                                   RUN("/usr/bin/perl", "perl /b/x.pl")));
    g_assert_false(are_one_program(RUN("/a/tiles", ""), RUN("/b/tiles", "")));
    g_assert_false(
        are_one_program(RUN("/opt/code", "code"), RUN("/opt/code", "code --type=zygote")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/identity/label/", cases[i].behaviour, NULL);
        g_test_add_data_func(path, &cases[i], test_label);
    }
    g_test_add_func("/identity/key-survives-upgrades", test_key_survives_upgrades_and_mounts);
    g_test_add_func("/identity/key-tells-programs-apart", test_key_tells_programs_apart);
    return g_test_run();
}
