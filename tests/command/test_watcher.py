"""From a crash to a notification: never missed, never twice, never a nag. All on real units."""

import mmap
import os
import signal
import struct
import time

import pytest

from testbed import NEIGHBOUR, ROOT, TESTER, compile_victim, layers, wait_for
from testbed.entries import crash_fields
from testbed.process import sanitizer_environment
from testbed.session import AGENT, AGENT_PATH, NO_LEAK_CHECK, PATH_UNIT, SERVICE, Session

HEADERS = "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
SLEEPS = HEADERS + "int main(void) { pause(); }"

# Stands in for a server with neither buttons nor markup, which also refuses its first call.
PLAIN_SERVER = """#include <errno.h>
#include <systemd/sd-bus.h>
static int answer(sd_bus_message *call, void *calls, sd_bus_error *error) {
    if (sd_bus_message_is_method_call(call, NULL, "GetCapabilities"))
        return sd_bus_reply_method_return(call, "as", 1, "body");
    if (sd_bus_message_is_method_call(call, NULL, "GetServerInformation"))
        return sd_bus_reply_method_return(call, "ssss", "plain", "tests", "1", "1.2");
    if (sd_bus_message_is_method_call(call, NULL, "Notify"))
        return ++*(int *)calls == 1 ? -EBUSY : sd_bus_reply_method_return(call, "u", *(int *)calls);
    return 0;
}
int main(void) {
    sd_bus *bus;
    int calls = 0;
    sd_bus_open_user(&bus);
    sd_bus_add_object(bus, NULL, "/org/freedesktop/Notifications", answer, &calls);
    sd_bus_request_name(bus, "org.freedesktop.Notifications", 0);
    while (sd_bus_process(bus, NULL) > 0 || sd_bus_wait(bus, -1) >= 0) {}
}"""

# Makes certain what GLib's locks do now and then when threads meet: leave EAGAIN in errno.
CONTENDED_LOCALE = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <sys/single_threaded.h>
locale_t newlocale(int mask, const char *name, locale_t base) {
    locale_t locale = ((__typeof__(newlocale) *)dlsym(RTLD_NEXT, "newlocale"))(mask, name, base);
    if (!__libc_single_threaded)
        errno = EAGAIN;
    return locale;
}"""


@pytest.fixture
def session(bed):
    return Session(bed)


def test_nothing_runs_until_this_users_first_crash(bed, session):
    session.crash("theirs", user=NEIGHBOUR)
    assert session.show("SubState", PATH_UNIT) == "waiting"
    assert session.show("ExecMainStartTimestampMonotonic") == "0"

    crash = session.crash("tiles")
    [shown] = session.desktop.wait_for_notifications()
    assert (shown.app, shown.summary) == ("Pulsar", "tiles crashed")
    assert shown.body == "Write through a null pointer · SIGSEGV"
    assert shown.actions == {"default": "Open", "ask": "Ask Claude Code", "ignore": "Ignore"}
    assert shown.timeout == 0
    entry = shown.hints["desktop-entry"]
    assert bed.path(f"/usr/local/share/applications/{entry}.desktop").exists()

    session.crash("theirs", user=NEIGHBOUR)
    bed.log({**crash_fields(bed, crash), "COREDUMP_EXE": "/usr/bin/forged"}, user=NEIGHBOUR)
    assert session.announced() == ["tiles crashed"]
    assert not session.asked()


def test_crash_while_another_is_handled(bed, session):
    bed.path(AGENT_PATH).unlink()
    bed.write(f"{TESTER.home}/tools/claude", AGENT)
    bed.write(f"{TESTER.home}/.profile",
              "PATH=$PATH:~/tools; touch ~/busy; until [ -e ~/go ]; do sleep .02; done\n")
    session.crash("first")
    wait_for(bed.path(f"{TESTER.home}/busy").exists, "the watcher to ask the login shell")
    session.crash("second")
    bed.write(f"{TESTER.home}/go", "")
    assert session.titles(2) == ["first crashed", "second crashed"]


def test_agent_is_looked_for_while_the_entry_is_still_to_come(bed, session):
    bed.path(AGENT_PATH).unlink()
    bed.write(f"{TESTER.home}/.profile", "touch ~/busy\n")
    with bed.journal_paused():
        session.crash("tiles")
        wait_for(bed.path(f"{TESTER.home}/busy").exists, "the watcher to ask the login shell")


def test_slow_login_shell_delays_no_notification_and_is_heeded_once_it_answers(bed, session):
    bed.write(f"{TESTER.home}/c/pulsar/ignore", "second\n")
    bed.write(f"{TESTER.home}/.profile",
              "until [ -e ~/go ]; do sleep .02; done; export XDG_CONFIG_HOME=~/c\n")
    session.crash("first")
    assert session.titles(1) == ["first crashed"]
    bed.write(f"{TESTER.home}/go", "")
    threads = f"cat /proc/{session.watcher()}/task/*/comm || true"
    wait_for(lambda: "prepare" not in bed.run("sh", "-c", threads).stdout, "the shell's answer")
    session.crash("second")
    assert session.announced() == ["first crashed"]


def test_entry_that_comes_long_after_its_core(bed, session):
    with bed.journal_paused():
        session.crash("tiles")
        time.sleep(1)
        assert not session.titles()
    assert session.titles(1) == ["tiles crashed"]


def test_entry_that_journald_had_counted_but_not_yet_indexed(bed, session):
    """Holds the file's header, for one look of the watcher's, as it is in that instant."""
    entry = crash_fields(bed, session.crash("first"))
    session.wait_for_ledger("=notified")
    time.sleep(1)
    count_offset = 152
    journal = next(bed.path("/var/log/journal").glob("*/user-1000.journal"))
    with journal.open("r+b") as file, mmap.mmap(file.fileno(), 4096) as header:
        [count] = struct.unpack_from("<Q", header, count_offset)
        struct.pack_into("<Q", header, count_offset, count + 1)
        file.truncate(journal.stat().st_size)  # as journald wakes its readers
        time.sleep(1)
        struct.pack_into("<Q", header, count_offset, count)
    bed.log({**entry, "COREDUMP_EXE": "/usr/bin/second"})
    assert session.titles(2) == ["first crashed", "second crashed"]


def test_crash_with_no_core(session):
    session.crash("before", core=False)
    session.crash("tiles")
    session.crash("after", core=False)
    assert session.titles(3) == ["before crashed", "tiles crashed", "after crashed"]
    assert "SIGSEGV" in session.desktop.notifications()[2].body


def test_crash_before_login_waits_for_the_server(session):
    session.log_out()
    session.crash("tiles")
    session.log_in(dunst=False)
    session.wait_for_reason("tiles", "no notification server")
    session.kill_watcher()
    session.desktop.start_dunst()
    assert session.announced() == ["tiles crashed"]
    assert session.reasons()["tiles"] == "notified"


def test_first_entry_is_read_while_other_threads_start(bed):
    library = compile_victim(CONTENDED_LOCALE, flags=["-shared", "-fPIC"])
    # gcc's ASan is a library, and refuses to come second.
    options = sanitizer_environment()["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    bed.write(f"{TESTER.home}/.config/systemd/user/{SERVICE}.d/contended.conf",
              f"[Service]\nEnvironment=LD_PRELOAD={library} ASAN_OPTIONS={options}\n")
    session = Session(bed)
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]


def test_installed_server_is_never_started(bed):
    bed.write("/usr/share/dbus-1/services/other.service", "[D-BUS Service]\n"
              "Name=org.freedesktop.Notifications\nExec=/usr/bin/touch /tmp/started\n")
    session = Session(bed, dunst=False)
    session.crash("tiles")
    session.wait_for_reason("tiles", "no notification server")
    assert not bed.path("/tmp/started").exists()


def test_server_that_dies_before_showing_does_not_use_up_the_notification(bed, session):
    session.crash("first")
    session.wait_for_ledger("=notified")
    bed.run("kill", "-STOP", bed.run("pgrep", "-x", "dunst").stdout.strip())
    session.crash("second")
    time.sleep(0.5)
    assert session.reasons()["second"] != "notified"
    session.desktop.stop_dunst()
    session.desktop.start_dunst()
    session.wait_for_reason("second", "notified")
    assert session.displayed() == 1


def test_hung_server_holds_up_neither_the_ledger_nor_a_stop(bed):
    session = Session(bed)
    bed.systemctl("set-environment", NO_LEAK_CHECK)
    session.crash("first")
    session.wait_for_ledger("=notified")
    dunst = bed.run("pgrep", "-x", "dunst").stdout.strip()
    bed.run("kill", "-STOP", dunst)
    session.crash("second")
    session.wait_for_reason("second", "no notification server")
    bed.systemctl("stop", PATH_UNIT, SERVICE)
    assert session.show("Result") == "success"

    bed.run("kill", "-CONT", dunst)
    wait_for(lambda: session.displayed() == 0, "the first notification to be withdrawn")
    bed.systemctl("start", PATH_UNIT)
    assert session.announced() == ["first crashed", "second crashed"]


def test_login_shell_holds_up_no_stop(bed, session):
    bed.systemctl("set-environment", NO_LEAK_CHECK)
    bed.write(f"{TESTER.home}/.profile", "trap '' TERM; touch ~/busy; sleep 60\n")
    session.crash("tiles")
    wait_for(bed.path(f"{TESTER.home}/busy").exists, "the watcher to ask the login shell")
    bed.systemctl("stop", PATH_UNIT, SERVICE)
    assert session.show("Result") == "success"


def test_refusing_server_is_tried_again_and_one_without_buttons_gets_the_command(bed):
    session = Session(bed, dunst=False)
    bed.spawn(compile_victim(PLAIN_SERVER, flags=["-lsystemd"]))
    crash = session.crash("tiles")
    session.wait_for_reason("tiles", "notified")
    _refused, shown = session.desktop.wait_for_notifications(2)
    assert shown.body.endswith(f"SIGSEGV. Run: pulsar agent ask --crash {crash.pid}")
    assert not shown.actions
    assert "no buttons" in bed.pulsar("doctor", "notifications").stdout


def test_journal_rotation(bed, session):
    session.crash("first")
    session.titles(1)
    bed.run("journalctl", "--rotate", user=ROOT)
    session.crash("first")
    bed.run("journalctl", "--rotate", "--vacuum-size=1", user=ROOT)
    session.crash("second", core=False)
    assert session.announced() == ["first crashed", "second crashed"]
    files = f"ls -l /proc/{session.watcher()}/fd"
    wait_for(lambda: "journal (deleted)" not in bed.run("sh", "-c", files).stdout)


def test_volatile_journal_that_moves_to_the_disk(bed):
    bed.run("journalctl", "--relinquish-var", user=ROOT)
    bed.run("mount", "-t", "tmpfs", "empty", "/var/log", user=ROOT)
    bed.run("usermod", "-aG", "systemd-journal", TESTER.name, user=ROOT)
    bed.log({"MESSAGE": "the volatile file exists"})
    bed.run("chgrp", "-R", "systemd-journal", "/run/log/journal", user=ROOT)
    session = Session(bed)
    session.crash("first")
    session.titles(1)
    bed.run("sh", "-c", "mkdir /var/log/journal && journalctl --flush", user=ROOT)
    session.crash("second", core=False)
    assert session.announced() == ["first crashed", "second crashed"]
    assert session.show("NRestarts") == "0"


def test_watcher_with_no_inotify_watch_left_says_so(bed):
    """The limit is that of a user namespace of its own."""
    starved = 'echo 0 >/proc/sys/user/max_inotify_watches && exec "$0"'
    bed.log({"MESSAGE": "this user has a journal"})
    result = bed.run("unshare", "--map-current-user", "--keep-caps", "sh", "-c", starved,
                     layers.prefix() / "libexec/pulsar/pulsar-watch", check=False)
    assert result.returncode == 1 and "max_user_watches" in result.stderr


def test_entry_that_cannot_be_read_is_not_passed_over_in_silence(bed, session):
    bed.log({**crash_fields(bed, session.crash("tiles")), "COREDUMP_PID": "?"})
    assert session.announced() == ["tiles crashed"]
    wait_for(lambda: "is damaged or forged" in bed.run("journalctl", "--user").stdout)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killed_watcher_misses_nothing_and_leaves_no_dead_button(session, number):
    session.crash("first")
    session.wait_for_ledger("=notified")
    session.kill_watcher(number)
    session.crash("first")
    session.crash("second")
    assert session.titles(2) == ["first crashed", "second crashed"]
    wait_for(lambda: session.displayed() == 1, "the first notification to be withdrawn")


def test_restarted_server_gets_only_new_crashes(session):
    session.crash("first")
    session.wait_for_ledger("=notified")
    session.desktop.stop_dunst()
    session.crash("second")
    session.desktop.start_dunst()
    session.crash("first")
    assert session.announced() == ["first crashed", "second crashed"]


def test_once_a_boot_through_logout_and_anew_after_a_reboot(bed, session):
    session.crash("tiles")
    session.wait_for_ledger("=notified")
    session.log_out()
    session.log_in()
    session.crash("tiles")
    assert session.announced() == []

    session.crash("unseen", core=False)
    bed.reboot()
    session.log_in()
    assert session.show("ActiveState") == "inactive"
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]


def test_a_thousand_crashes_of_one_program_give_one_notification(bed, session):
    crashes = [session.crash("tiles") for _ in range(6)]
    entry = crash_fields(bed, crashes[0])
    bed.log(*({**entry, "COREDUMP_PID": 5000 + n} for n in range(994)))
    assert session.announced() == ["tiles crashed"]
    assert session.show("NRestarts") == "0"


@pytest.mark.parametrize("server_is_up", [True, False])
def test_many_programs_together_give_two_and_a_summary(bed, server_is_up):
    session = Session(bed, dunst=server_is_up)
    entry = crash_fields(bed, session.crash("tiles"))
    bed.log(*({**entry, "COREDUMP_EXE": f"/usr/bin/app{n}"} for n in range(11)))
    if not server_is_up:
        session.wait_for_reason("app10", "no notification server")
        session.desktop.start_dunst()
    wait_for(lambda: "10 more programs crashed" in session.titles(), "the summary")

    sent = session.desktop.notifications()
    assert len([each for each in sent if not each.replaces]) == 3
    assert session.titles()[:2] == ["tiles crashed", "app0 crashed"]
    assert sent[-1].body.startswith("app1, app2, app3, app4 and 6 more")
    assert "ask" not in sent[-1].actions
    assert session.displayed() == 3
    session.wait_for_reason("app10", "notified in a summary")


def test_pulsar_and_its_agents_are_told_by_unit_not_by_name(session):
    session.crash("worker", unit=SERVICE)
    session.crash("experiment", unit="pulsar-agent-0badf00d.scope")
    session.crash("pulsar-watch")
    session.crash("experiment")
    assert session.announced() == ["pulsar-watch crashed", "experiment crashed"]
    session.crash("trial", unit="pulsar-agent-0badf00d.service")
    session.wait_for_reason("trial", "run by an agent")
    assert session.reasons()["worker"] == "part of Pulsar"


def test_watcher_that_cannot_run_gives_up_and_the_doctor_says_so(bed, session):
    drop_in = bed.write(f"{TESTER.home}/.config/systemd/user/{SERVICE}.d/broken.conf",
                        "[Service]\nExecStart=\nExecStart=false\nRestartSec=0\n")
    bed.systemctl("daemon-reload")
    session.crash("tiles")
    wait_for(lambda: session.show("ActiveState", PATH_UNIT) == "failed", "the loop to end")
    assert "has failed" in bed.pulsar("doctor", "units", check=False).stdout

    bed.path(drop_in).unlink()
    bed.pulsar("setup")
    assert session.titles(1) == ["tiles crashed"]


def send_abort(bed, sender):
    def send(pid):
        wait_for(lambda: "/usr/local/bin/" in os.readlink(bed.path(f"/proc/{pid}/exe")))
        bed.run(*sender, pid)
    return send


def test_deaths_on_purpose_are_listed_but_not_announced(bed, session):
    session.crash("raiser", source=HEADERS + "int main(void) { raise(SIGSEGV); }")
    session.crash("quitter", source=HEADERS + "int main(void) { kill(getpid(), SIGQUIT); }")
    session.crash("sleeper", source=SLEEPS,
                  meanwhile=send_abort(bed, ["bash", "-c", 'kill -ABRT "$0"']))
    session.crash("aborter", source=HEADERS + "int main(void) { abort(); }")
    session.crash("reraiser", source=HEADERS + """
        static void again(int number) { signal(number, SIG_DFL); raise(number); }
        int main(void) { signal(SIGSEGV, again); *(volatile int *)0 = 1; }""")
    assert session.announced() == ["aborter crashed", "reraiser crashed"]
    found = session.reasons()
    assert [found[name] for name in ("raiser", "quitter", "sleeper")] == [
        "signalled itself", "signalled itself", "killed on purpose"]


def test_faults_are_announced_when_the_stack_lies_deep_in_a_large_core(session):
    large = HEADERS + """#include <string.h>
        static void again(int number) { signal(number, SIG_DFL); raise(number); }
        int main(int count, char **words) {
            memset(malloc(64 << 20), 1, 64 << 20);
            signal(SIGSEGV, again);
            if (count > 1) abort();
            *(volatile int *)0 = 1;
        }"""
    session.crash("reraiser", source=large)
    session.crash("aborter", "abort", source=large)
    assert session.announced() == ["reraiser crashed", "aborter crashed"]


def test_helper_does_not_use_up_its_applications_notification(session):
    session.crash("browser", "--type=renderer")
    session.crash("browser", "--type=renderer")
    session.crash("browser")
    assert session.announced() == ["browser (renderer) crashed", "browser crashed"]


def test_ignored_programs_are_not_announced_even_later(bed, session):
    bed.pulsar("crashes", "ignore", "add", "TILE*")
    bed.pulsar("crashes", "ignore", "add", "~/src/*")
    session.crash("tiles")
    session.crash("tiles")
    bed.crash(bed.write(f"{TESTER.home}/src/a/mine", bed.path(session.install("tiles"))))
    session.wait_for_reason("mine", "on the ignore list")

    bed.pulsar("crashes", "ignore", "remove", "tile*")
    session.kill_watcher()
    assert session.announced() == []
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]


def test_paths_are_ignored_as_people_type_them(bed, session):
    program = bed.path(session.install("tiles"))
    for path in ("here/a", "real/b", "games/deep/c", "games2/d"):
        bed.write(f"{TESTER.home}/{path}", program)
    bed.run("ln", "-s", "real/b", "link")
    for typed in ("./here/a", "~/link", f"{TESTER.home}/games/"):
        bed.pulsar("crashes", "ignore", "add", typed)
    for path in ("here/a", "link", "games/deep/c", "games2/d"):
        bed.crash(f"{TESTER.home}/{path}")
    assert session.announced() == ["d crashed"]


def test_without_an_agent_only_a_setting_brings_notifications(bed):
    session = Session(bed, agent=False)
    session.configure("[agent]\ndefault = aider\n")
    session.crash("tiles")
    session.wait_for_reason("tiles", "no agent installed")
    assert not session.titles()

    session.configure("[agent]\ndefault = aider\n[notify]\nwithout-agent = yes\n")
    session.crash("tiles")
    [shown] = session.desktop.wait_for_notifications()
    assert shown.actions == {"default": "Open", "show": "Show report", "ignore": "Ignore"}


def test_hostile_names_stay_text(bed, session):
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    entry = crash_fields(bed, session.crash("tiles"))
    names = [b"one\nline\x1b[31m\xff", b"<b>&amp;", token.encode(), b"x" * 250]
    bed.log(*({**entry, "COREDUMP_EXE": b"/usr/bin/" + name} for name in names))
    wait_for(lambda: "3 more programs crashed" in session.titles(), "the summary")

    sent = session.desktop.notifications()
    assert sent[1].summary.startswith("one") and sent[1].summary.isprintable()
    assert sent[-1].body.startswith("&lt;b&gt;&amp;amp;, &lt;")
    assert len(sent[-1].body) < 200
    assert token not in repr(sent) + session.ledger().read_text()


def test_bad_settings_hide_the_program_but_not_the_crash(bed):
    session = Session(bed, agent=False)
    session.configure("[redact]\nvalu = tiles\n[agent own]\ncommand = true\n")
    session.crash("tiles")
    [shown] = session.desktop.wait_for_notifications()
    assert shown.summary == "A program crashed"
    assert "line 2" in shown.body and "tiles" not in repr(shown)


def test_quiet_journal_never_wakes_the_watcher(session):
    session.crash("tiles")
    session.titles(1)
    pid = session.watcher()

    def sleeps_on():
        before = session.wakeups(pid)
        time.sleep(1.5)
        return session.wakeups(pid) == before

    wait_for(sleeps_on, "the watcher to lie still")
