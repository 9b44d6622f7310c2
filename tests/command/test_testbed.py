"""The harness itself: other tests are only as good as these promises."""

import signal
import subprocess

import pytest

from testbed import NEIGHBOUR, ROOT, compile_victim, dump_core, process, run

IN_THREAD = r"""
#include <pthread.h>
#include <stdio.h>
static void *fault(void *address) { return *(void **)address; }
int main(void) {
    pthread_t thread;
    fputs("last words\n", stderr);
    pthread_create(&thread, NULL, fault, NULL);
    return pthread_join(thread, NULL);
}
"""


@pytest.mark.parametrize("gcore", [False, True])
def test_crash_gives_a_real_entry_core_and_output(bed, gcore):
    victim = compile_victim(IN_THREAD)
    crash = bed.crash(victim, unit="tiles.service", env={"COLOUR": "red"}, gcore=gcore)

    [entry] = bed.journal(f"COREDUMP_PID={crash.pid}")
    assert crash.signal == signal.SIGSEGV
    assert entry["COREDUMP_EXE"] == str(victim)
    assert entry["COREDUMP_USER_UNIT"] == "tiles.service"
    assert entry["_BOOT_ID"] == bed.boot_id
    assert "COLOUR=red" in entry["COREDUMP_ENVIRON"]
    assert "fault" in entry["MESSAGE"]
    assert [line["MESSAGE"] for line in bed.journal(f"_PID={crash.pid}")] == ["last words"]
    assert bed.run("coredumpctl", "dump", crash.pid).stdout.startswith("\x7fELF")
    assert bed.run("coredumpctl", "info", crash.pid, user=NEIGHBOUR, check=False).returncode


def test_late_coreless_entry_outlasts_a_reboot(bed):
    with bed.journal_paused():
        crash = bed.crash(compile_victim(IN_THREAD), core=False)
        assert not bed.journal(f"COREDUMP_PID={crash.pid}")
    bed.log({"MESSAGE": "two\nlines", "MARK": 1}, user=NEIGHBOUR)
    bed.reboot()

    [entry] = bed.journal(f"COREDUMP_PID={crash.pid}")
    assert "COREDUMP_FILENAME" not in entry
    assert entry["_BOOT_ID"] != bed.boot_id
    assert bed.journal("MARK=1", "_UID=1001")[0]["MESSAGE"] == "two\nlines"


def test_writes_in_a_bed_never_reach_the_host(bed):
    files = ["/etc/passwd", "/proc/sys/kernel/core_pattern"]
    for file in files:
        assert bed.run("stat", "-c%d:%i", file).stdout != run("stat", "-c%d:%i", file).stdout
    bed.run("touch", "/usr/bin/only-in-bed", user=ROOT)
    assert run("test", "-e", "/usr/bin/only-in-bed", check=False).returncode
    assert bed.pulsar("--version").stdout.startswith("pulsar ")


@pytest.mark.parametrize("label, action", [(None, "default"), ("Ask", "ask")])
def test_click_reaches_the_sender(bed, desktop, label, action):
    sender = bed.spawn("notify-send", "-t", 0, "-A", "default=Open", "-A", "ask=Ask", "Title",
                       stdout=subprocess.PIPE)
    assert desktop.wait_for_notifications()[0].actions == {"default": "Open", "ask": "Ask"}
    desktop.click(label)
    assert sender.communicate(timeout=30)[0].decode().strip() == action


def test_core_without_a_bed():
    assert dump_core(compile_victim(IN_THREAD)).read_bytes()[:4] == b"\x7fELF"
    with pytest.raises(AssertionError, match="did not crash"):
        dump_core("true")


@pytest.mark.parametrize("fault", ["malloc(9); malloc(9);", "volatile int n = 99; n <<= n;"])
def test_sanitizer_report_of_an_unwatched_child_is_collected(environment, fault):
    victim = compile_victim(f"#include <stdlib.h>\nint main(void) {{ {fault} }}", compiler="clang",
                            flags=["-w", "-fsanitize=address,undefined"])
    run("sh", "-c", '"$0" 2>/dev/null; true', victim, env=environment)
    assert process.take_sanitizer_reports()
