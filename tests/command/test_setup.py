"""`pulsar setup`, the installed units, and the doctor's checks on them."""

import pytest

from needs import needs_core_limit
from testbed import ROOT, TESTER, Desktop, layers
from testbed.bed import HANDLER
from testbed.session import NO_LEAK_CHECK, PATH_UNIT, SERVICE, Session


def check(bed, name):
    [result] = bed.pulsar("doctor", name, "--json", check=False).json()["checks"]
    return result["status"], f"{result['summary']}; {result.get('detail')}"


def states(bed, question):
    return bed.systemctl(question, PATH_UNIT, SERVICE, check=False).stdout.split()


def test_setup_turns_the_watcher_on_and_off(bed):
    bed.start_manager()
    bed.systemctl("set-environment", NO_LEAK_CHECK)
    assert check(bed, "units") == ("fail", "the watcher is off; run 'pulsar setup'")
    for _ in range(2):
        said = bed.pulsar("setup").stdout
        assert "first crash" in said and "no notification server" in said
        assert "core-pattern" not in said
        assert states(bed, "is-enabled") == ["enabled", "disabled"]
        assert states(bed, "is-active") == ["active", "inactive"]
    assert check(bed, "units")[0] == "ok"

    bed.pulsar("setup", "--at-login")
    assert states(bed, "is-active") == ["active", "active"]
    bed.pulsar("setup", "--off")
    assert states(bed, "is-enabled") == ["disabled", "disabled"]
    assert states(bed, "is-active") == ["inactive", "inactive"]
    assert bed.pulsar("setup", "--off", "--at-login", check=False).returncode == 2


@pytest.mark.parametrize("storage", ["none\nProcessSizeMax=0", "journal"])
def test_machine_that_stores_no_cores_is_watched_from_login(bed, storage):
    session = Session(bed)
    bed.write("/etc/systemd/coredump.conf", f"[Coredump]\nStorage={storage}\n")
    status, said = check(bed, "units")
    assert status == "fail" and "at login" in said
    assert "stores no cores" in bed.pulsar("setup").stdout
    assert check(bed, "units")[0] == "ok"

    bed.reboot()
    session.log_in()
    session.crash("tiles")
    assert session.titles(1) == ["tiles crashed"]
    assert not list(bed.path("/var/lib/systemd/coredump").iterdir())


@needs_core_limit
def test_desktop_whose_programs_may_leave_no_core_is_watched_from_login(bed):
    """The shell has no limit here, as after `ulimit -c unlimited` in its start-up files."""
    bed.write(f"{TESTER.home}/.config/systemd/user.conf", "[Manager]\nDefaultLimitCORE=0\n")
    bed.start_manager()
    assert "first crash" in bed.pulsar("setup").stdout  # this pattern disregards the limit

    # The bed mounts an ordinary file there; never write to the kernel's own.
    target = "/proc/sys/kernel/core_pattern"
    assert bed.run("stat", "-fc", "%T", target).stdout.strip() != "proc"
    bed.run("tee", target, input=f"|{HANDLER} %P %u %g %s %t %c %h\n", user=ROOT)
    unlimited = ["prlimit", "--core=unlimited", "pulsar"]
    assert "at login" in bed.run(*unlimited, "doctor", "units", check=False).stdout
    assert "at login" in bed.run(*unlimited, "setup").stdout


def test_unwritable_state_folder_stops_setup_only_if_the_settings_are_moved(bed):
    bed.start_manager()
    bed.run("mkdir", "-pm", "500", ".local/state/pulsar")
    refused = bed.pulsar("setup", env={"XDG_CONFIG_HOME": "/tmp/c"}, check=False)
    assert refused.returncode == 1 and "config-home" in refused.stderr
    assert "is on" in bed.pulsar("setup").stdout


def test_setup_without_a_user_manager_names_the_way_out(bed):
    result = bed.pulsar("setup", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "no user manager" in result.stderr and "pulsar catch" in result.stderr
    assert not bed.path(f"{TESTER.home}/.local").exists()
    assert check(bed, "units")[0] == check(bed, "notifications")[0] == "warn"


def test_off_holds_where_a_package_enabled_it_for_everyone(bed):
    bed.run("systemctl", "--global", "enable", PATH_UNIT, user=ROOT)
    bed.start_manager()
    assert check(bed, "units")[0] == "ok"
    bed.pulsar("setup", "--off")
    bed.reboot()
    bed.start_manager()
    assert states(bed, "is-active") == ["inactive", "inactive"]
    assert "is off" in check(bed, "units")[1]
    bed.pulsar("setup")
    assert check(bed, "units")[0] == "ok"


def test_setup_finds_units_under_any_prefix(bed):
    prefix = f"{TESTER.home}/apps"
    bed.run("cp", "-r", layers.staged_install() / layers.prefix().relative_to("/"), prefix)
    bed.run("mv", f"{prefix}/lib/systemd", f"{prefix}/share")
    bed.run("sh", "-c", 'rm "$0"/lib/systemd/user/pulsar-*', layers.prefix(), user=ROOT)
    bed.start_manager()
    assert "does not know" in check(bed, "units")[1]
    for options in (["--at-login"], [], ["--off"], ["--off"], []):
        bed.run(f"{prefix}/bin/pulsar", "setup", *options)
    assert states(bed, "is-enabled") == ["enabled", "linked"]
    assert check(bed, "units")[0] == "ok"


def test_doctor_tells_a_working_server_from_a_hung_one(bed):
    Desktop(bed)
    status, said = check(bed, "notifications")
    assert status == "ok" and "dunst" in said
    bed.run("kill", "-STOP", bed.run("pgrep", "-x", "dunst").stdout.strip())
    assert check(bed, "notifications")[0] == "fail"


def test_installed_files_are_valid(bed):
    prefix = layers.prefix()
    bed.start_manager()
    verified = bed.run("systemd-analyze", "--user", "--man=no", "verify", PATH_UNIT, SERVICE)
    assert "pulsar" not in verified.stderr
    entry = prefix / "share/applications/pulsar-crash-watch.desktop"
    assert not bed.run("desktop-file-validate", entry).stdout
    bed.systemctl("preset", PATH_UNIT, SERVICE)
    assert states(bed, "is-enabled") == ["enabled", "disabled"]
