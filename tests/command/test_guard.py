"""The guard, on real polkitd with Flatpak's and PackageKit's own policies.

The bed has no logind, so the test writes the record of an active local session as logind would.
"""

import os

import pytest

from testbed import ROOT, TESTER, Bed, wait_for

RULES = "/etc/polkit-1/rules.d/49-pulsar-guard.rules"
FLATPAK = "org.freedesktop.Flatpak."
SESSION = f"{TESTER.slice}/session-1.scope"
RECORDS = {
    "sessions/1": "UID=1000\nUSER=tester\nACTIVE=1\nSTATE=active\nREMOTE=0\nSEAT=seat0\n",
    "users/1000": "NAME=tester\nSTATE=active\nDISPLAY=1\nSESSIONS=1\nSEATS=seat0\n",
}


class Machine:
    def __init__(self, bed):
        self.bed = bed
        for name, text in RECORDS.items():
            bed.write(f"/run/systemd/{name}", text)
        self.root("""mkdir -p /var/tmp/lib/flatpak /run/dbus /run/systemd/seats
            mount --bind /var/tmp/lib /var/lib; sed -i '/^sudo:/s/:[^:]*$/:tester/' /etc/group
            dbus-daemon --system --fork""")
        bed.spawn("/usr/lib/polkit-1/polkitd", "--no-debug", user=ROOT)
        wait_for(lambda: self.allowed(FLATPAK + "app-update"), "polkitd")

    def root(self, script):
        return self.bed.run("sh", "-ec", script, user=ROOT).stdout

    def in_session(self, *argv, **options):
        return self.bed.run(*argv, cgroup=SESSION, check=False, **options)

    def allowed(self, action):
        return self.in_session("sh", "-c", f"pkcheck -a {action} -p $$; exit").returncode == 0

    def turn(self, word):
        self.bed.pulsar("agent", "guard", word, user=ROOT)
        wait_for(lambda: self.allowed(FLATPAK + "app-install") == (word == "off"), "a reload")

    def status(self, **options):
        found = self.in_session("pulsar", "agent", "guard", "--json", **options).json()
        return found, {action["id"]: action["answer"] for action in found["actions"]}


@pytest.fixture(scope="module")
def machine():
    if os.geteuid() != 0:
        pytest.skip("a test bed needs root, for its namespaces and users")
    with Bed() as bed:
        yield Machine(bed)


def test_changes_ask_and_updates_do_not(machine):
    changes = [FLATPAK + name for name in
               ("app-install", "runtime-install", "app-uninstall", "runtime-uninstall")]
    changes.append("org.freedesktop.packagekit.upgrade-system")
    updates = [FLATPAK + name for name in
               ("app-update", "runtime-update", "update-remote", "appstream-update", "modify-repo")]
    updates.append("org.freedesktop.packagekit.system-sources-refresh")

    machine.turn("off")
    assert all(map(machine.allowed, changes + updates))
    machine.turn("on")
    assert not any(map(machine.allowed, changes))
    assert all(map(machine.allowed, updates))
    both = (f"pkcheck -a {FLATPAK}runtime-install -p $$ || "
            f"pkcheck -a {FLATPAK}app-update -p $$; exit")
    assert machine.in_session("sh", "-c", both).returncode == 0


def test_status_is_what_polkit_answers_also_under_sudo(machine):
    machine.turn("off")
    status, answers = machine.status()
    assert not status["enabled"] and answers[FLATPAK + "runtime-install"] == "allowed"

    machine.turn("on")
    for options in ({}, {"user": ROOT, "env": {"SUDO_UID": str(TESTER.uid)}}):
        status, answers = machine.status(**options)
        assert status["enabled"] and status["effective"]
        assert set(answers.values()) == {"password"}
        assert not any("rpmostree" in action for action in answers)
    assert "Root is never asked" in machine.bed.pulsar("agent", "guard", user=ROOT).stdout
    assert machine.bed.pulsar("agent", "--json").json()["guard"]["enabled"]


def test_earlier_rule_that_overrides_it_is_shown(machine):
    machine.turn("on")
    early = machine.bed.write("/etc/polkit-1/rules.d/10-early.rules", """polkit.addRule(
        function (action) { if (/app-uninstall/.test(action.id)) return polkit.Result.YES; });""")
    wait_for(lambda: machine.allowed(FLATPAK + "app-uninstall"), "a reload")
    assert "overrides the guard" in machine.in_session("pulsar", "agent", "guard").stdout
    doctor = machine.in_session("pulsar", "doctor", "guard", "--json").json()
    machine.bed.path(early).unlink()
    assert doctor["checks"][0]["status"] == "warn"


def test_real_flatpak_install_is_stopped_and_its_update_is_not(machine):
    def publish(version):
        machine.root(f"""cd /var/tmp; mkdir -p runtime/usr runtime/files
            printf '[Runtime]\\nname=org.example.Base\\n' >runtime/metadata
            echo {version} >runtime/usr/version; flatpak build-export --runtime repo runtime 1""")

    def flatpak(*argv):
        return machine.in_session("flatpak", *argv, "--system", "--noninteractive")

    publish(1)
    machine.root("flatpak remote-add --system --no-gpg-verify local file:///var/tmp/repo")
    machine.bed.spawn("/usr/libexec/flatpak-system-helper", "--no-idle-exit", user=ROOT)
    wait_for(lambda: "SystemHelper" in machine.root("busctl --acquired"), "Flatpak's helper")

    machine.turn("on")
    assert "not allowed" in flatpak("install", "local", "org.example.Base").stderr
    machine.turn("off")
    installed = flatpak("install", "local", "org.example.Base")
    assert installed.returncode == 0, installed.stderr
    machine.turn("on")
    publish(2)
    assert flatpak("update").returncode == 0
    assert machine.root("cat /var/lib/flatpak/runtime/*/*/1/active/files/version") == "2\n"
    assert "not allowed" in flatpak("uninstall", "org.example.Base").stderr


def test_only_root_turns_it_and_off_leaves_nothing(machine):
    machine.turn("on")
    refused = machine.bed.pulsar("agent", "guard", "off", check=False)
    assert refused.returncode == 1 and "sudo" in refused.stderr
    assert "already" in machine.bed.pulsar("agent", "guard", "on", user=ROOT).stdout
    machine.turn("off")
    assert not machine.bed.path(RULES).exists() and not machine.bed.path("/etc/pulsar").exists()


def test_without_polkit_the_status_says_so(bed):
    result = bed.pulsar("agent", "guard", check=False)
    assert result.returncode == 1 and "bus" in result.stderr
