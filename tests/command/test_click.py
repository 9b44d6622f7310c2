"""The whole chain: a crash, dunst, a real click, xterm, and what a stand-in agent then gets."""

import subprocess

import pytest

from testbed import TESTER, wait_for
from testbed.session import AGENT, AGENT_PATH, SERVICE, Session

LAST_WORDS = r"""
#include <stdio.h>
static void evict(int *slot) { *slot = 1; }
int main(int count, char **words) {
    fprintf(stderr, "cache is full; signing in with %s\n", words[2]);
    evict(NULL);
}
"""
SCREEN = f"{TESTER.home}/screen"
XTERM = f"[terminal]\ncommand = xterm -geometry 90x30+0+300 -l -lf {SCREEN} -e\n"
NOTE = f"{TESTER.home}/.local/state/pulsar/config-home"
NIGHTJAR = "[redact]\nvalue = nightjar\n"


@pytest.fixture
def session(bed):
    session = Session(bed)
    session.configure(XTERM)
    return session


def wait_for_screen(session, text):
    """All that the terminal has shown, once that holds `text`."""
    log = session.bed.path(SCREEN)
    wait_for(lambda: log.exists() and text in log.read_text(), f"{text!r} in the terminal")
    return log.read_text()


def type_line(session, text):
    session.bed.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm", "mousemove",
                    100, 400, "type", f"{text}\n", env=session.desktop.env)


def test_button_hands_the_report_to_the_agent(bed, session):
    crash = session.crash("tiles", "--token", "hunter2-Zq81xx", source=LAST_WORDS, cwd="/tmp")
    session.titles(1)
    assert not session.asked()
    session.desktop.click("Ask Claude Code")
    [asked] = wait_for(session.asked, "the agent")

    assert asked["report"] == bed.pulsar("report", "--crash", crash.pid, "--text").stdout
    assert "evict" in asked["report"] and "cache is full" in asked["report"]
    assert "hunter2" not in repr(asked)
    assert asked["mode"] == 0o600 and asked["tty"]
    assert asked["path"].startswith(f"{asked['cwd']}/")
    assert asked["cwd"].startswith(f"{TESTER.runtime}/pulsar")
    assert asked["argv"][-1].endswith("Do not change the system without asking me first.")
    assert "tiles" not in repr(asked["argv"])
    assert "/pulsar-agent-" in asked["cgroup"]
    wait_for(lambda: session.displayed() == 0, "the notification to close")

    terminal = bed.run("sh", "-c", "cat /proc/$(pgrep -xo xterm)/cgroup").stdout.split("/")[-1]
    session.crash("elsewhere", unit=terminal.strip())
    assert session.titles(2)[1] == "elsewhere crashed"

    bed.systemctl("restart", SERVICE)
    assert bed.run("pgrep", "-x", "claude").stdout


def test_click_starts_the_agent_in_the_sandbox_with_its_report(bed, session):
    bed.pulsar("agent", "sandbox", "on", "--network", "off")
    crash = session.crash("tiles")
    session.titles(1)
    session.desktop.click("Ask Claude Code")
    assert "Claude Code is in a sandbox" in wait_for_screen(session, f"pid {crash.pid}")
    assert not session.asked()  # it wrote that in a home of its own


@pytest.mark.parametrize("answer", ["y", ""])
def test_click_on_the_body_asks_before_sending(bed, session, answer):
    crash = session.crash("tiles")
    session.titles(1)
    session.desktop.click()
    assert f"pid {crash.pid}" in wait_for_screen(session, "Send this report to Claude Code?")
    assert not session.asked()
    type_line(session, answer)
    if answer:
        wait_for(session.asked, "the agent")
    else:
        wait_for(lambda: bed.run("pgrep", "-x", "xterm", check=False).returncode, "xterm to close")
        assert not session.asked()


def test_button_is_no_consent_for_another_agent(bed, session):
    session.crash("tiles")
    session.titles(1)
    bed.write(f"{TESTER.home}/.local/bin/codex", AGENT)
    bed.pulsar("agent", "default", "codex")
    session.desktop.click("Ask Claude Code")
    wait_for_screen(session, "Send this report to Codex")
    assert not session.asked()


def test_button_starts_the_agent_it_names_though_the_shell_now_has_another(bed, session):
    bed.path(AGENT_PATH).rename(bed.path(AGENT_PATH).with_name("codex"))
    session.crash("tiles")
    session.titles(1)
    bed.write(f"{TESTER.home}/tools/claude", "#!/bin/sh\nexit 1\n")
    bed.write(f"{TESTER.home}/.profile", "PATH=$PATH:~/tools\n")
    session.desktop.click("Ask Codex")
    wait_for(session.asked, "Codex")


def test_button_for_the_local_model_is_no_consent_for_a_remote_one(bed, session):
    bed.write(f"{TESTER.home}/.local/bin/opencode", AGENT)
    session.configure(f"{XTERM}[agent]\ndefault = opencode\nlocal = yes\n")
    session.crash("tiles")
    session.titles(1)
    session.configure(f"{XTERM}[agent]\ndefault = opencode\n")
    session.desktop.click("(local)")
    wait_for_screen(session, "Send this report to opencode?")
    assert not session.asked()


def test_click_on_another_programs_notification_is_no_consent(bed, session):
    session.crash("tiles")
    session.wait_for_ledger("=notified")
    session.desktop.stop_dunst()
    session.desktop.start_dunst()
    other = bed.spawn("notify-send", "-t", 0, "-A", "ask=Ask", "Mail", env={"G_DEBUG": None},
                      stdout=subprocess.PIPE)
    wait_for(lambda: session.displayed() == 1, "the other notification")
    session.desktop.click("Ask")
    assert other.communicate(timeout=30)[0].strip() == b"ask"
    session.announced()
    assert "pulsar-terminal-" not in bed.systemctl("list-units").stdout


def test_show_report_needs_no_agent(bed):
    session = Session(bed, agent=False)
    session.configure(f"{XTERM}[agent]\ndefault = aider\n[notify]\nwithout-agent = yes\n")
    crash = session.crash("tiles")
    session.titles(1)
    session.desktop.click("Show report")
    assert f"pid {crash.pid}" in wait_for_screen(session, "Press Enter")


def test_ignore_button_lasts_beyond_a_reboot(bed, session):
    session.crash("ti*les")
    session.titles(1)
    session.desktop.click("Ignore")
    wait_for(lambda: bed.pulsar("crashes", "ignore").stdout == "ti\\*les\n", "the pattern")

    bed.reboot()
    session.log_in()
    session.crash("ti*les")
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]


def test_ignore_button_says_when_it_fails(bed, session):
    bed.write(f"{TESTER.home}/.config/pulsar/ignore", "old\n".encode("utf-16"))
    session.crash("tiles")
    session.titles(1)
    session.desktop.click("Ignore")
    failure = session.desktop.wait_for_notifications(2)[1]
    assert failure.summary == "Cannot ignore that program" and "UTF-8" in failure.body


def test_failed_terminal_gives_the_reason_and_the_reports_path(bed, session):
    session.configure("[terminal]\ncommand = xterm -display :99 -e\n")
    session.crash("tiles")
    session.titles(1)
    session.desktop.click("Ask Claude Code")
    failure = session.desktop.wait_for_notifications(2)[1]
    assert "Can't open display" in failure.body
    assert bed.path(failure.body.split()[-1]).read_text().startswith("tiles crashed")


@pytest.mark.parametrize("moved_by", ["the profile", "the shell that ran setup", "the manager"])
def test_settings_apply_though_the_manager_has_other_folders_than_the_shell(bed, moved_by):
    session = Session(bed)
    moved = {"XDG_CONFIG_HOME": f"{TESTER.home}/c", "XDG_STATE_HOME": f"{TESTER.home}/s"}
    words = [f"{name}={value}" for name, value in moved.items()]
    shell = {} if moved_by == "the manager" else moved
    if moved_by == "the profile":
        bed.write(f"{TESTER.home}/.profile", f"export {' '.join(words)}\n")
        bed.run("rm", NOTE)  # as where a package turned the watcher on
    elif moved_by == "the manager":
        bed.systemctl("set-environment", *words)
    else:
        bed.pulsar("setup", env=shell)
    config = shell.get("XDG_CONFIG_HOME", f"{TESTER.home}/.config") + "/pulsar/config"
    bed.write(config, XTERM + NIGHTJAR)
    bed.pulsar("crashes", "ignore", "add", "noisy", env=shell)

    session.crash("noisy")
    crash = session.crash("nightjar")
    assert session.titles(1) == ["<secret-1> crashed"]
    session.desktop.click("Ask Claude Code")
    [asked] = wait_for(session.asked, "the agent")
    assert "nightjar" not in asked["report"] and f"pid {crash.pid}" in asked["report"]
    listed = bed.pulsar("doctor", "crashes", env=shell).stdout
    assert "notified" in listed and "on the ignore list" in listed
    assert session.ledger().exists() == (moved_by != "the manager")

    wait_for(lambda: session.displayed() == 0, "the notification to close")
    session.crash("tiles")
    session.titles(2)
    session.desktop.click("Ignore")
    wait_for(lambda: "tiles" in bed.pulsar("crashes", "ignore", env=shell).stdout, "the pattern")


def test_report_left_by_a_failed_terminal_follows_the_shells_settings(bed):
    session = Session(bed)
    bed.run("rm", NOTE)
    bed.write(f"{TESTER.home}/.profile", "export XDG_CONFIG_HOME=~/c\n")
    bed.write(f"{TESTER.home}/c/pulsar/config", "[terminal]\ncommand = false\n" + NIGHTJAR)
    session.crash("nightjar")
    session.titles(1)
    session.desktop.click()
    report = bed.path(session.desktop.wait_for_notifications(2)[1].body.split()[-1]).read_text()
    assert "null pointer" in report and "nightjar" not in report


@pytest.mark.parametrize("profile, said", [
    ("export XDG_CONFIG_HOME=~/c", "keep only one"),
    ("case $- in *i*) sleep 60; export XDG_CONFIG_HOME=~/c;; esac", "run 'pulsar setup'")])
def test_nothing_is_told_while_it_is_in_doubt_which_settings_apply(bed, session, profile, said):
    bed.run("rm", NOTE)
    bed.write(f"{TESTER.home}/.profile", f"{profile}\n")
    bed.write(f"{TESTER.home}/c/pulsar/config", NIGHTJAR)
    crash = session.crash("nightjar")
    refused = bed.pulsar("agent", "ask", "--crash", crash.pid, "--clicked", "--show", check=False)
    assert (refused.returncode, refused.stdout) == (1, "") and said in refused.stderr
    [shown] = session.desktop.wait_for_notifications()
    assert shown.summary == "A program crashed" and said in shown.body


def test_launcher_that_becomes_the_command_is_not_ended_with_its_unit(bed, session):
    session.configure("[terminal]\ncommand = env --\n")
    session.crash("tiles")
    session.titles(1)
    session.desktop.click("Ask Claude Code")
    wait_for(session.asked, "the agent")
    assert session.announced() == ["tiles crashed"]
    assert bed.run("pgrep", "-x", "claude").stdout
