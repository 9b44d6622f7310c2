"""GNOME Shell 48 and GNOME Terminal on Debian 13's systemd, with a mouse.

The pictures in docs/images/ are those that the first test leaves in the build folder.
"""

import os

import pytest

from testbed import TESTER, Bed, compile_victim, wait_for
from testbed.debian13 import debian13
from testbed.gnome import AWAY, FIRST_BUTTON, FIRST_IN_LIST, PATIENCE, GnomeSession
from testbed.places import SOURCE
from testbed.session import SERVICE


@pytest.fixture
def session():
    if os.geteuid() != 0:
        pytest.skip("bootstrapping Debian needs root")
    with Bed(system=debian13()) as bed:
        yield GnomeSession(bed)


def eventually(condition, what):
    return wait_for(condition, what, PATIENCE)


def test_button_opens_a_terminal_with_the_agent(session):
    bed, gnome = session.bed, session.desktop
    gnome.start_shell()
    program = compile_victim(SOURCE / "demo/tiles.c", "tiles", "clang",
                             ["-g", "-O1", "-D_GNU_SOURCE",
                              f"-fdebug-compilation-dir={TESTER.home}/src"])
    crash = bed.crash(bed.write(f"{TESTER.home}/src/tiles", program), "--token",
                      "made-up-7Hq2vXk9", env={"G_DEBUG": None, "G_SLICE": None})
    gnome.expand_banner()
    assert session.titles() == ["tiles crashed"]
    gnome.screenshot("notification", (340, 0, 600, 200))
    assert not session.asked()

    gnome.click_at(FIRST_BUTTON)
    [asked] = eventually(session.asked, "the agent")
    assert asked["report"] == bed.pulsar("report", "--crash", crash.pid, "--text").stdout
    assert "evict" in asked["report"] and asked["tty"]
    # GNOME Terminal starts commands in a unit of its own, from which the agent has to move.
    assert "/pulsar-agent-" in asked["cgroup"]
    eventually(lambda: gnome.focused_program() == "gnome-terminal-server", "the terminal's focus")
    eventually(lambda: not gnome.has_banner(), "the banner to go")
    gnome.point_at(AWAY)
    gnome.screenshot("terminal", (252, 160, 776, 516))


def test_shell_that_starts_late_or_again_gets_each_crash_once(session):
    gnome = session.desktop
    session.crash("early")
    session.wait_for_ledger("waiting=true")
    gnome.start_shell()
    session.wait_for_ledger("=notified")

    gnome.kill_shell()
    session.crash("early")
    crash = session.crash("meanwhile")
    gnome.start_shell()
    assert session.titles(2) == ["early crashed", "meanwhile crashed"]

    gnome.open_message_list()
    gnome.click_at(FIRST_IN_LIST)
    eventually(lambda: session.bed.run(
        "pgrep", "-f", f"^[^ ]*pulsar agent ask --crash {crash.pid} .*--confirm",
        check=False).stdout, "the question")
    assert not session.asked()


def test_killed_watcher_leaves_no_dead_button(session):
    gnome = session.desktop
    gnome.start_shell()
    session.crash("first")
    gnome.expand_banner()
    session.bed.systemctl("kill", "--signal=KILL", SERVICE)
    eventually(lambda: not gnome.has_banner(), "the banner to go")

    gnome.step_away()
    crash = session.crash("second")
    gnome.expand_banner()
    gnome.click_at(FIRST_BUTTON)
    [asked] = eventually(session.asked, "the agent")
    assert f"pid {crash.pid}," in asked["report"]
