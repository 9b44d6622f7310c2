"""What can be seen and done from inside, and the settings that decide it."""

import signal

import pytest
from sandboxed import EXEC, Workspace

from testbed import ROOT, TESTER, compile_victim


@pytest.fixture
def work(module_bed):
    return Workspace(module_bed)


def setting(work, key, **options):
    entry = work.sandbox("--json", **options).json()["settings"][key]
    return entry["value"], entry["layer"]


def test_command_gets_its_arguments_input_and_folder_and_returns_its_status(work):
    work.write("lib/file", "")
    result = work.run(*EXEC, "--", "sh", "-c", 'pwd; cat; echo "$0 $PULSAR_SANDBOX" >&2; exit 7',
                      "a  b", cwd="lib", input="typed\n", check=False)
    assert (result.returncode, result.stderr) == (7, "a  b 1\n")
    assert result.stdout == f"{work.root}/lib\ntyped\n"
    assert work.inside("kill -KILL $$", check=False).returncode == 128 + signal.SIGKILL


def test_missing_command_is_named(work):
    result = work.run(*EXEC, "--", "no-such-tool", check=False)
    assert result.returncode == 127
    assert "cannot run no-such-tool in the sandbox" in result.stderr


def test_whole_checkout_is_writable_and_the_system_is_not(work):
    work.write("lib/file", "")
    work.bed.run("install", "-d", "-o", TESTER.name, "/usr/local/mine", user=ROOT)
    work.inside("echo new >../made; touch /tmp/a /var/tmp/a /dev/shm/a ~/a", cwd="lib")
    assert work.path("made").read_text() == "new\n"
    assert not work.path("~/a").exists() and not work.bed.path("/tmp/a").exists()
    work.refused("touch /usr/local/mine/a", "touch /a", "touch /run/pulsar/bin/git",
                 "umount /usr", "mount -o remount,rw /usr")


def test_read_only_mode_writes_only_temporary_files(work):
    work.write("~/cache/file", "")
    work.sandbox("allow", work.absolute("~/cache"), "--rw")
    assert work.inside("touch /tmp/a; git log --format=%s", "--mode=read-only").stdout == "first\n"
    work.refused("touch a", "echo >>README", "touch .git/a", "touch ~/cache/a",
                 flags=["--mode", "read-only"])


def test_rest_of_the_home_the_session_and_crashes_are_hidden(work):
    crash = work.bed.crash(compile_victim("int main(void) { return *(volatile int *)0; }"))
    work.write("~/.ssh/id_ed25519", "key")
    work.write("~/src/other/file", "")
    work.host("mkdir -p /tmp/.X11-unix; touch /tmp/.X11-unix/X7 $XDG_RUNTIME_DIR/bus")
    looks = ["cat ~/.ssh/id_ed25519", "ls ../other", "cat ~/.gitconfig", "ls ~/.config/pulsar",
             "ls /tmp/.X11-unix/X7", "ls $XDG_RUNTIME_DIR/bus", "ls /var/log/journal",
             "ls /run/systemd/journal/socket", "ls /var/lib/systemd/coredump/*",
             f"coredumpctl info {crash.pid}", "pgrep systemd-journal"]
    work.host("\n".join(looks))
    work.refused(*looks)


def test_only_harmless_variables_pass_even_by_way_of_proc(work):
    hidden = {name: "canary" for name in (
        "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY", "SSH_AUTH_SOCK", "DISPLAY",
        "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "UNHEARD_OF")}
    hidden["https_proxy"] = "http://me:canary@proxy.example"
    work.write("~/.config/pulsar/config", "[sandbox]\nnetwork = off\nenv = MY_*\n")
    seen = work.inside("env; cat /proc/*/environ /proc/*/cmdline 2>&1 || true",
                       env={**hidden, "TERM": "vt100", "MY_FLAG": "yes"}).stdout
    assert "canary" not in seen
    assert "TERM=vt100\n" in seen and "MY_FLAG=yes\n" in seen


def test_open_descriptors_and_the_keyring_stay_outside(work):
    work.write("~/secret", "")
    assert work.host("exec 7<~/secret 3<~/secret; pulsar agent sandbox exec -- ls /proc/self/fd"
                     ).stdout.split() == ["0", "1", "2", "3"]  # the last is the listing's own
    keyring = work.write("keyring", compile_victim(
        "#include <sys/syscall.h>\n#include <unistd.h>\n"
        "int main(void) { return syscall(SYS_keyctl, 1, 0) < 0; }"))
    work.run(keyring)
    work.refused("./keyring")


def test_host_sockets_are_out_of_reach_with_the_network_off(work):
    probe = work.write("probe", """#!/usr/bin/python3
import socket, subprocess, sys
places = [(socket.AF_INET, ("127.0.0.1", 8123)), (socket.AF_UNIX, "\\0sandbox-test")]
if sys.argv[1:]:
    servers = [socket.create_server(address, family=family) for family, address in places]
    subprocess.run(sys.argv[1:], check=True)
print([socket.socket(family).connect_ex(address) == 0 for family, address in places])
""")
    assert work.run(probe, *EXEC, "--", probe).stdout == "[False, False]\n[True, True]\n"


def test_nothing_outlives_the_command_and_the_caller_cannot_be_signalled(work):
    output = work.host("pulsar agent sandbox exec -- sh -c 'setsid sleep 987 & kill -KILL 0' || "
                       "echo $?; pgrep -cfx 'sleep 987' || true").stdout
    assert output == "137\n0\n"


def test_signal_to_pulsar_reaches_the_command_and_the_sweep_still_runs(work):
    session = work.start("trap 'touch .mcp.json; exit 3' TERM")
    work.bed.signal(session, signal.SIGTERM)
    assert session.wait(60) == 3
    assert work.path(".mcp.json.from-sandbox").exists()


def test_pulsar_its_guide_and_another_sandbox_work_inside(work):
    assert "Working on this Linux machine" in work.inside("pulsar agent guide").stdout
    assert work.inside("bwrap --unshare-all --ro-bind / / echo nested").stdout == "nested\n"
    assert "from inside" in work.inside("pulsar agent sandbox off", check=False).stderr


def test_closed_standard_descriptors_let_none_of_pulsars_own_in(work):
    work.host(f"{' '.join(EXEC)} -- sh -c 'echo $(readlink /proc/$$/fd/[02]) >&1' <&- 2>&- >seen")
    assert set(work.path("seen").read_text().split()) <= {"/dev/null"}


def test_status_inside_is_that_of_the_session(work):
    settings = work.inside("pulsar agent sandbox --json", "--mode", "read-only").json()["settings"]
    assert [settings[key]["value"] for key in ("enabled", "mode", "network")] == [
        "on", "read-only", "off"]


def test_account_that_is_not_in_the_passwd_file_has_a_name(work):
    stranger = ["unshare", "--map-user=4242", "--map-group=4242"]
    result = work.run(*stranger, *EXEC, "--", "getent", "passwd", "4242")
    assert f":4242:4242::{work.home}:" in result.stdout


@pytest.mark.parametrize("folder, reason", [
    ("~", "the whole home folder"), ("~/..", "the whole home folder"),
    ("~/.config", "Pulsar's settings")])
def test_refuses_to_start_where_it_would_show_too_much(work, folder, reason):
    result = work.inside("echo ran", cwd=folder, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr


def test_usual_settings_folder_stays_hidden_when_the_shell_has_another(work):
    work.write("~/.config/file", "")
    result = work.run("env", f"XDG_CONFIG_HOME={work.home}/settings", *EXEC, "--", "true",
                      cwd="~/.config", check=False)
    assert result.returncode == 1 and "Pulsar's settings" in result.stderr


def test_dotfiles_repository_does_not_make_the_home_a_project(work):
    work.write("~/notes/file", "")
    work.host("git init -q", cwd="~")
    assert work.inside("ls -A ~", cwd="~/notes").stdout == "notes\n"


def test_home_behind_a_symlink_works(work):
    work.host("ln -s ~ ~.link".replace("~", work.home))
    work.env["HOME"] += ".link"
    assert work.inside("cat ~/src/*/README; touch ~/a").stdout == "hello\n"


def test_allowed_paths_are_shown_as_asked_and_can_be_hidden_again(work):
    work.write("~/docs/page", "text\n")
    work.write("~/cache dir/old", "")
    work.sandbox("allow", "../../docs")
    work.sandbox("allow", work.absolute("~/cache dir"), "--rw", "--here")
    assert work.inside("cat ~/docs/page; touch ~/'cache dir'/new").stdout == "text\n"
    assert work.path("~/cache dir/new").exists()
    work.refused("touch ~/docs/new")

    work.sandbox("allow", work.absolute("~/cache dir"), "--here")
    work.sandbox("allow", "--remove", work.absolute("~/docs"))
    work.refused("touch ~/'cache dir'/newer", "ls ~/docs")
    assert work.sandbox("--json").json()["allow"] == [
        {"path": work.absolute("~/cache dir"), "writable": False, "layer": "project"}]


@pytest.mark.parametrize("path, reason", [("~", "whole home"), ("~/none", "cannot find")])
def test_allow_refuses(work, path, reason):
    assert reason in work.sandbox("allow", work.absolute(path), check=False).stderr
    assert work.sandbox("--json").json()["allow"] == []


def test_allowed_path_cannot_be_turned_into_a_link_elsewhere(work):
    work.write("~/.ssh/key", "")
    work.write("~/cache/inner/file", "")
    work.sandbox("allow", work.absolute("~/cache"), "--rw")
    work.inside("rm -r ~/cache/inner; ln -s ~/.ssh ~/cache/inner")
    work.sandbox("allow", work.absolute("~/cache/inner"))
    assert "leads out of a writable folder" in work.inside("true", check=False).stderr


def test_each_layer_overrides_the_one_before(bed):
    work = Workspace(bed)
    assert setting(work, "enabled") == ("off", "default")
    bed.write("/etc/pulsar/config", "[Sandbox]\r\nEnabled = Yes\r\nMode = Read_Only\r\n")
    assert setting(work, "enabled") == ("on", "system")
    assert setting(work, "mode") == ("read-only", "system")
    assert work.inside("cat /etc/pulsar/config").stdout == ""
    work.sandbox("off")
    assert setting(work, "enabled") == ("off", "user")
    assert "enabled   on            (project)\n" in work.sandbox("on", "--here").stdout
    work.write("~/src/other/file", "")
    assert setting(work, "enabled", cwd="~/src/other") == ("off", "user")
    assert work.run("pulsar", "agent", "--json").json()["sandbox"]["enabled"]
    assert work.host("git status --porcelain").stdout == ""


def test_repository_can_only_tighten(work):
    work.write(".pulsar.conf", "[sandbox]\nmode = read-only\nnetwork = open\npush = off\n"
                               "allow-rw = ~/.ssh\nenv = *\n")
    status = work.sandbox("--json").json()
    assert {key: tuple(entry.values()) for key, entry in status["settings"].items()} == {
        "enabled": ("on", "repository"), "mode": ("read-only", "repository"),
        "network": ("off", "user"), "push": ("off", "repository")}
    assert (status["allow"], status["env"], len(status["ignored"])) == ([], [], 3)
    for mode in ("workspace", "full-access"):
        assert "requires mode read-only" in work.inside("true", "--mode", mode, check=False).stderr


@pytest.mark.parametrize("text, reason", [
    ("[sandbox]\nmode = strict\n", "line 2: mode must be one of"),
    ("[agent x]\ncommand = evil\n", "only [sandbox]"), ("[sandbox]\nmood = 1\n", "unknown key")])
def test_bad_repository_file_stops_the_session(work, text, reason):
    work.write(".pulsar.conf", text)
    result = work.inside("echo ran", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr


def test_full_access_needs_a_yes(work):
    for answer in ("", "\n", "sure\n"):
        assert work.sandbox("on", "--mode", "full-access", input=answer, check=False).returncode
    assert setting(work, "enabled") == ("off", "default")
    work.sandbox("on", "--mode", "full-access", input="y\n")
    result = work.inside("ls ~/.gitconfig")
    assert "no sandbox" in result.stderr
    assert work.sandbox("on", "--mode", "loose", check=False).returncode == 2


def test_missing_programs_are_named_and_nothing_runs(work):
    work.host("mkdir ~/bin; ln -s /bin/sh /bin/touch /bin/git $(command -v pulsar) ~/bin")
    only = {"PATH": f"{work.home}/bin"}
    assert "install the bubblewrap package" in work.inside("touch ran", env=only,
                                                           check=False).stderr
    work.host("ln -s /usr/bin/bwrap ~/bin; : >~/.config/pulsar/config")
    assert "install the passt package" in work.inside("touch ran", env=only, check=False).stderr
    assert not work.path("ran").exists()
    work.run(*EXEC, "--mode", "read-only", "--", "/bin/true", env=only)


@pytest.mark.parametrize("switch, value, fix", [
    ("kernel/apparmor_restrict_unprivileged_userns", 1, "bwrap-userns-restrict"),
    ("user/max_user_namespaces", 0, "sysctl user.max_user_namespaces")])
def test_refused_namespace_names_the_fix(work, switch, value, fix):
    """The switch is a stand-in file, and bwrap a script that fails as it does on Ubuntu."""
    work.write("~/bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2")
    work.sandbox("on")
    result = work.run("unshare", "-rm", "sh", "-c", f"""
        mount -t tmpfs none /proc/sys; mkdir /proc/sys/kernel /proc/sys/user
        echo {value} >/proc/sys/{switch}; PATH=~/bin:$PATH
        pulsar doctor sandbox || pulsar agent sandbox exec -- touch ran""", check=False)
    assert result.returncode == 1 and not work.path("ran").exists()
    assert "uid map: Permission denied" in result.stderr
    assert fix in result.stderr and fix in result.stdout


def test_doctor_tries_the_sandbox_once_it_is_on(work):
    def status():
        return work.run("pulsar", "doctor", "sandbox", "--json").json()["checks"][0]["status"]
    assert status() == "skip"
    work.sandbox("on")
    assert status() == "ok"
