"""Which crash a report finds in the journal, and the lines and history that come with it."""

import re
import subprocess
import time

import pytest

from corpus.cases import CASES
from testbed import NEIGHBOUR, ROOT, User, compile_victim, wait_for
from testbed.entries import crash_fields, export_journal, receive_journal

TALKER = """
#include <stdio.h>
int evict(void) { return *(volatile int *)0; }
int load(void) { return *(volatile int *)8; }
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        fprintf(stderr, "%s\\n", argv[i]);
    return argc == 2 ? load() : evict();
}
"""


def victim():
    return compile_victim(TALKER, name="tiles")


def report(bed, wanted, *options, **keywords):
    return bed.pulsar("report", "--crash", wanted, *options, **keywords).json()["crash"]


def messages(crash):
    return [line["message"] for line in crash["journal"]]


def test_lines_are_the_processs_own_with_repeats_folded(bed):
    bed.crash(victim(), "another", "process")
    crash = bed.crash(victim(), "start", "retry", "retry", "retry", "full")
    bed.log({"MESSAGE": "forged", "_PID": crash.pid, "SYSLOG_PID": crash.pid})
    lines = report(bed, crash.pid)["journal"]
    assert [(line["message"], line["repeats"]) for line in lines] == [
        ("start", 1), ("retry", 3), ("full", 1)]
    assert all(line["offset_ms"] <= 0 for line in lines)


def test_crash_is_found_by_name_and_as_latest(bed):
    first = bed.crash(victim(), core=False)
    last = bed.crash("/usr/bin/python3", "-c", "import os; os.abort()", core=False)
    assert report(bed, "Tiles")["pid"] == report(bed, victim())["pid"] == first.pid
    assert report(bed, "latest")["pid"] == last.pid


def test_history_counts_one_bug_up_to_that_crash(bed):
    first = bed.crash(victim())
    before = report(bed, first.pid)
    bed.crash(victim())
    assert report(bed, first.pid)["history"] == before["history"]
    bed.reboot()
    other_bug = report(bed, bed.crash(victim(), "load").pid)
    bed.crash(victim())
    last = report(bed, bed.crash(victim()).pid)
    assert last["signature"] == before["signature"] != other_bug["signature"]
    assert other_bug["history"]["count"] == 1
    assert last["history"].items() >= {"count": 4, "count_this_boot": 2, "by": "signature",
                                       "first_seen": before["history"]["first_seen"]}.items()
    assert ", 2nd since boot;" in bed.pulsar("report", "--crash", last["pid"], "--text").stdout


def test_program_in_a_home_has_a_signature_for_each_bug(bed):
    program = bed.write("/home/tester/tiles", victim())
    crashes = [bed.crash(program, *arguments) for arguments in ([], ["load"], [])]
    first, other, again = (report(bed, crash.pid)["signature"] for crash in crashes)
    assert first == again != other


def test_bug_is_counted_across_folders_and_deletion(bed):
    source = """#include <unistd.h>
        int main(int argc, char **argv) { unlink(argv[1]); return *(volatile int *)0; }"""
    program = compile_victim(source, name="tiles", flags=["-w", "-s"])
    for release in (1, 2, 3):
        path = bed.write(f"/home/tester/{release}/tiles", program)
        crash = bed.crash(path, path if release == 2 else "nothing")
        assert report(bed, crash.pid)["history"]["count"] == release
    assert report(bed, bed.crash(path, "nothing", core=False).pid)["history"]["count"] == 2


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["named", "stripped"])
def test_static_program_has_a_signature_for_each_assertion(bed, flags):
    program = compile_victim("""#include <assert.h>
        void load(void) { assert(0); }
        int main(int argc) { if (argc > 1) load(); assert(0); }""", flags=["-w", "-static", *flags])
    first, other = (report(bed, bed.crash(program, *words).pid) for words in ([], ["load"]))
    assert first["signature"] != other["signature"]


def test_static_programs_libc_is_not_blamed(bed):
    program = compile_victim("""#include <stdio.h>
        void load(void) { fprintf(stderr, "in %s", (char *)8); }
        int main(void) { load(); }""", flags=["-w", "-static"])
    assert report(bed, bed.crash(program).pid)["culprit"]["function"] == "load"
    [row] = bed.pulsar("doctor", "crashes", "--by-signature", "--json").json()["crashes"]
    assert row["function"] == "load"


HANDLED = """#include <signal.h>
    void leave(int number) { signal(number, SIG_DFL); raise(number); }
    void save(int number, int depth) { depth ? save(number, depth - 1) : leave(number); }
    void handle(int number) { save(number, 5); }
    int evict(void) { return *(volatile int *)0; }
    int load(void) { return *(volatile int *)8; }
    int main(int argc) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, 0);
        return argc > 1 ? load() : evict();
    }"""


def test_deep_crash_handler_does_not_make_two_bugs_one(bed):
    program = compile_victim(HANDLED, flags=["-w"])
    crashes = [bed.crash(program, *words) for words in ([], ["load"])]
    first, other = (report(bed, crash.pid) for crash in crashes)
    assert first["signature"] != other["signature"] and other["history"]["count"] == 1

    # As recorded where libc has no symbols but those that it exports.
    fields = crash_fields(bed, crashes[0])
    bare = re.sub(r" (?!raise|__GI_raise|__libc_start_main)\S+ \(libc", " n/a (libc",
                  fields["MESSAGE"]).replace("__GI_", "")
    bed.log({**fields, "MESSAGE": bare, "COREDUMP_PID": 5000})
    assert report(bed, 5000)["signature"] == first["signature"]


@pytest.mark.parametrize("install, fail", [
    ("std::set_terminate([] { save(6, SIGABRT); })", "throw 1"),
    ("sysv_signal(SIGSEGV, [](int number) { save(6, number); })", "*(volatile int *)0 = 1"),
], ids=["terminate", "signal"])
def test_cxx_handler_that_makes_the_system_call_itself_does_not_either(bed, install, fail):
    program = compile_victim(f"""#include <csignal>
        #include <exception>
        #include <sys/syscall.h>
        #include <unistd.h>
        void save(int depth, int number) {{
            if (depth) save(depth - 1, number);
            syscall(SYS_tgkill, getpid(), gettid(), number);
        }}
        void load() {{ {fail}; }}
        int main(int argc, char **) {{ {install}; if (argc > 1) load(); {fail}; }}""",
                             compiler="g++", flags=["-w"])
    first, other = (report(bed, bed.crash(program, *words).pid) for words in ([], ["load"]))
    assert first["signature"] != other["signature"]


@pytest.mark.parametrize("flags", [["-g"], ["-s"]], ids=["named", "stripped"])
def test_caught_crash_has_the_journals_signature(bed, flags):
    program = compile_victim(HANDLED, flags=["-w", *flags])
    caught = bed.pulsar("catch", "--", program, check=False).stderr
    assert report(bed, bed.crash(program).pid)["signature"] in caught


def test_stack_overflow_has_one_signature_wherever_it_ends(bed):
    program = compile_victim("""void ping(int), pong(int);
        void note(int depth) { if (!depth) *(volatile int *)0 = 1; }
        void ping(int depth) { note(depth); pong(depth - 1); }
        void pong(int depth) { if (!depth) *(volatile int *)0 = 1; ping(depth - 1); }
        void spin(void) { spin(); }
        int main(int argc) { argc == 1 ? spin() : ping(1000 + argc); }""", flags=["-w"])
    other, *same = (report(bed, bed.crash(program, *["x"] * count).pid) for count in range(3))
    assert [crash["stack"][0]["function"] for crash in same] == ["note", "pong"]
    assert same[0]["signature"] == same[1]["signature"] != other["signature"]
    assert same[0]["signature"] in bed.pulsar("catch", "--", program, "x", check=False).stderr


def test_go_panics_are_counted_by_program_since_their_recorded_stacks_are_alike(bed):
    [panic] = (case for case in CASES if case.label == "panic (go)")
    assert report(bed, panic.crash(bed).pid)["history"]["by"] == "program"


def test_history_of_very_many_crashes_counts_the_believable_earlier_ones(bed):
    fields = crash_fields(bed, bed.crash(victim()))
    bed.log({**fields, "COREDUMP_PID": 5000}, user=NEIGHBOUR)
    bed.log(*({**fields, "COREDUMP_PID": pid} for pid in range(6000, 6210)))
    history = report(bed, 6205, user=ROOT)["history"]
    assert history.items() >= {"count": 207, "by": "program"}.items()
    assert report(bed, 6005)["history"].items() >= {"count": 7, "by": "signature"}.items()


def test_system_accounts_crash_is_believed(bed):
    daemon = User("daemon", 1, "/")
    crashes = [bed.crash(victim(), user=daemon, core=False) for _ in range(3)]
    assert report(bed, crashes[-1].pid, user=ROOT)["history"]["count"] == 3


def test_core_stored_in_the_journal_is_read(bed):
    bed.write("/etc/systemd/coredump.conf", "[Coredump]\nStorage=journal\n")
    assert report(bed, bed.crash(victim()).pid)["cause"]["kind"] == "null-pointer"


def test_sender_of_a_signal_is_named_from_its_log(bed):
    def kill(pid):
        stat = bed.path(f"/proc/{pid}/stat")
        wait_for(lambda: "(sleep)" in stat.read_text())
        bed.write("/home/tester/reaper", '#!/bin/sh\necho reaping\nread go\nkill -ABRT "$1"\n')
        reaper = bed.spawn("systemd-cat", "./reaper", pid, stdin=subprocess.PIPE)
        wait_for(lambda: bed.journal("MESSAGE=reaping"))
        reaper.communicate(b"\n")

    crash = bed.crash("sleep", "60", meanwhile=kill)
    assert "reaper" in report(bed, crash.pid)["cause"]["summary"]


def test_history_without_stacks_counts_by_program(bed):
    for _ in range(4):
        crash = bed.crash(victim(), core=False)
    assert report(bed, crash.pid)["history"].items() >= {"count": 4, "by": "program"}.items()


@pytest.mark.parametrize("wanted, status, words", [
    ("999999", 1, "no crash with PID 999999"), ("nothing", 1, "no crash of 'nothing'"),
    ("12x", 2, "neither a PID"), ("0", 2, "neither a PID"), ("9" * 30, 2, "neither a PID"),
])
def test_unknown_crash_gets_one_message(module_bed, wanted, status, words):
    result = module_bed.pulsar("report", "--crash", wanted, check=False)
    assert (result.returncode, result.stdout) == (status, "") and words in result.stderr


def test_another_users_crash_is_refused(bed):
    crash = bed.crash(victim(), user=NEIGHBOUR)
    result = bed.pulsar("report", "--crash", crash.pid, check=False)
    assert (result.returncode, result.stdout) == (1, "") and "another user's" in result.stderr
    assert report(bed, crash.pid, user=ROOT)["pid"] == crash.pid


def test_core_path_is_confined(bed):
    fields = crash_fields(bed, bed.crash(victim()))
    bed.log({**fields, "COREDUMP_PID": 7777,
             "COREDUMP_FILENAME": "/var/lib/systemd/coredump/../../../../etc/passwd"})
    assert "not its own core" in str(report(bed, 7777)["gaps"])


def test_shell_is_offered_this_boots_crashes(bed):
    crash = bed.crash(victim(), core=False)
    offered = bed.pulsar("complete", "pulsar", "report", "--crash", "").stdout.split()
    assert {"latest", "tiles", str(crash.pid)} <= set(offered)


def with_past(bed, folder, crash, *entries):
    """Reports on `crash` after entries that only the kernel, systemd or time could make.

    Each is (seconds before the crash, fields). systemd-journal-remote writes the journal.
    """
    real = bed.journal(f"COREDUMP_PID={crash.pid}")[0]
    text = "".join(
        "".join(f"{name}={value}\n" for name, value in {
            **{clock: int(real[clock]) - int(before * 1e6)
               for clock in ("__REALTIME_TIMESTAMP", "__MONOTONIC_TIMESTAMP")},
            "_BOOT_ID": bed.boot_id, **fields}.items()) + "\n"
        for before, fields in entries)
    (folder / "past.export").write_text(text)
    receive_journal(folder / "past.export", folder)
    receive_journal(export_journal(bed, folder / "bed.export"), folder)
    return report(bed, crash.pid, "--directory", folder)


@pytest.fixture
def aged_bed(bed):
    """The journal's clock counts from the host's boot, and must have room for a past."""
    time.sleep(max(0.0, 60 - time.monotonic()))
    return bed


def test_an_earlier_owner_of_the_pid_is_left_out(aged_bed, tmp_path):
    crash = aged_bed.crash(victim())
    own = {"_PID": crash.pid, "_UID": 1000}
    found = with_past(
        aged_bed, tmp_path, crash,
        (50, {**own, "_EXE": "/usr/bin/mail", "MESSAGE": "an earlier process"}),
        (30, {**own, "_EXE": "/usr/bin/bash", "MESSAGE": "wrapper"}),
        (29, {**own, "_EXE": victim(), "MESSAGE": "started"}),
        (20, {**own, "_UID": 1001, "MESSAGE": "another user"}),
        (10, {**own, "_BOOT_ID": "1" * 32, "MESSAGE": "another boot"}))
    assert messages(found) == ["wrapper", "started"]


def test_manager_and_kernel_lines_that_bear_on_the_crash_are_kept(aged_bed, tmp_path):
    crash = aged_bed.crash(victim(), unit="tiles.service")
    kernel, manager = {"_TRANSPORT": "kernel"}, {"_UID": 1000, "_COMM": "systemd"}
    found = str(with_past(
        aged_bed, tmp_path, crash,
        (55, {**kernel, "MESSAGE": "Out of memory: long ago"}),
        (3, {**kernel, "MESSAGE": "amdgpu: ring gfx timeout"}),
        (3, {**kernel, "MESSAGE": "usb 1-1: new device"}),
        (2, {**kernel, "MESSAGE": f"avc:  denied  {{ read }} for  pid={crash.pid} comm=tiles"}),
        (2, {**kernel, "MESSAGE": "avc:  denied  { write } for  pid=1 comm=other"}),
        (1, {**manager, "USER_UNIT": "tiles.service", "MESSAGE": "Watchdog timeout"}),
        (1, {**manager, "_UID": 1001, "USER_UNIT": "tiles.service", "MESSAGE": "forged"})))
    assert all(words in found for words in ("ring gfx", "{ read }", "Watchdog timeout"))
    assert not any(words in found for words in ("long ago", "new device", "{ write }", "forged"))
