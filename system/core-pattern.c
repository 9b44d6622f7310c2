#include "system/core-pattern.h"

#include <unistd.h>

#include "base/error.h"
#include "system/files.h"

#define HANDLER "systemd/systemd-coredump"
#define HANDLER_SOCKET "/run/systemd/coredump"
#define CATCH_INSTEAD "`pulsar catch -- COMMAND` explains a crash without it"

static char *read_pattern(void)
{
    char *pattern = files_value("/proc/sys/kernel", "core_pattern");
    return pattern ? pattern : g_strdup("");
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool in_container(void)
{
    return exists("/run/.containerenv") || exists("/.dockerenv") ||
           exists("/run/systemd/container");
}

/* The sysctl.d file that decides the pattern at boot, and in @pattern what it says. */
static char *deciding_file(char **pattern)
{
    g_auto(GStrv) files = files_drop_ins("sysctl.d");
    const char *file = NULL;
    *pattern = files_last_assignment(files, NULL, "kernel.core_pattern", &file);
    return g_strdup(file);
}

static const char *install_command(void)
{
    if (files_distribution_is("debian"))
        return "sudo apt install systemd-coredump";
    if (files_distribution_is("suse"))
        return "sudo zypper install systemd-coredump";
    if (files_distribution_is("fedora"))
        return "sudo dnf install systemd-udev";
    return NULL;
}

static char *how_to_get_handler(const char *pattern)
{
    if (!exists("/usr/lib/" HANDLER) && !exists("/lib/" HANDLER)) {
        const char *command = install_command();
        return command ? g_strdup_printf("run `%s`", command)
                       : g_strdup("install systemd-coredump");
    }
    if (strstr(pattern, "apport"))
        return g_strdup("run `sudo systemctl disable --now apport.service`, then "
                        "`sudo systemctl restart systemd-sysctl`");

    g_autofree char *at_boot = NULL;
    g_autofree char *file = deciding_file(&at_boot);
    if (!file)
        return g_strdup("nothing in sysctl.d sets it: remove any /etc/sysctl.d/50-coredump.conf "
                        "that hides systemd's own, then run "
                        "`sudo systemctl restart systemd-sysctl`");
    if (strstr(at_boot, "systemd"))
        return g_strdup("it was changed after boot: run `sudo systemctl restart systemd-sysctl`");
    return g_strdup_printf("remove kernel.core_pattern from %s, then run "
                           "`sudo systemctl restart systemd-sysctl`",
                           file);
}

/* What is wrong, or NULL. Sets @fix where the usual one, getting the handler, does not apply. */
static char *find_fault(const char *pattern, const char **fix)
{
    if (!*pattern)
        return g_strdup("kernel.core_pattern is empty, so crashes are not recorded");
    if (*pattern != '|' && *pattern != '@')
        return g_strdup_printf("cores go to a plain file (%s), not to systemd-coredump", pattern);

    const char *start = pattern + strspn(pattern, "|@ ");
    g_autofree char *receiver = g_strndup(start, strcspn(start, " "));
    if (*pattern == '@' && g_str_has_prefix(receiver, HANDLER_SOCKET)) {
        *fix = "run `sudo systemctl restart systemd-coredumpd.service`";
        return exists(receiver) ? NULL
                                : g_strdup_printf("nothing listens for cores at %s", receiver);
    }
    if (!g_str_has_suffix(receiver, "/systemd-coredump"))
        return g_strdup_printf("cores go to %s, not to systemd-coredump", receiver);
    if (!exists(receiver))
        return g_strdup_printf("cores go to %s, which is not installed", receiver);

    *fix = "run `sudo systemctl unmask systemd-coredump.socket`, then "
           "`sudo systemctl start systemd-coredump.socket`";
    return exists(HANDLER_SOCKET) ? NULL : g_strdup("systemd-coredump.socket is not listening");
}

json_t *core_pattern_check(G_GNUC_UNUSED const Settings *settings)
{
    g_autofree char *pattern = read_pattern();
    const char *special_fix = NULL;
    g_autofree char *fault = find_fault(pattern, &special_fix);
    if (!fault)
        return check_result(CHECK_OK, NULL, "the kernel hands crashes to systemd-coredump");

    g_autofree char *fix = special_fix ? g_strdup(special_fix) : how_to_get_handler(pattern);
    if (in_container()) {
        g_free(fix);
        fix = g_strdup("in a container the host decides where cores go: set up systemd-coredump "
                       "and Pulsar there; " CATCH_INSTEAD);
    }
    return check_result(CHECK_FAIL, fix, "%s", fault);
}

bool core_pattern_reaches_systemd(GError **error)
{
    g_autoptr(json_t) result = core_pattern_check(NULL);
    const char *fix = json_get_text(result, "detail");
    return !fix ||
           fail(error, PULSAR_ERROR_FAILED, "%s; %s", json_get_text(result, "summary"), fix);
}

uint64_t core_pattern_size_limit(uint64_t rlimit)
{
    /* A pipe learns of the limit only through %c, except that to the kernel 1 means no dump. */
    g_autofree char *pattern = read_pattern();
    bool disregarded = *pattern == '|' && !strstr(pattern, "%c") && rlimit != 1;
    return disregarded ? UINT64_MAX : rlimit;
}
