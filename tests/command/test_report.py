"""`pulsar report` on real journal entries and cores."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from corpus.cases import compile_go
from schema import validate
from testbed import NEIGHBOUR, ROOT, TESTER, compile_victim, dump_core, layers, run

MANAGER = 5000

TALKER = r"""
#include <stdio.h>
#include <stdlib.h>
static void evict(volatile int *slot)
{
    slot[6] = 1;
}
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        fprintf(stderr, "%s\n", argv[i]);
    evict(NULL);
}
"""

CROWD = r"""
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define FOUR(make, n) make(n##0) make(n##1) make(n##2) make(n##3)
#define MANY(make) FOUR(make, 1) FOUR(make, 2) FOUR(make, 3) FOUR(make, 4) FOUR(make, 5)
#define WAITER(n) static void *a_thread_with_quite_a_long_name_##n(void *p) { pause(); return p; }
#define START(n) pthread_create(&thread, NULL, a_thread_with_quite_a_long_name_##n, NULL);
MANY(WAITER)
static void left(int n);
static void right(int n) { n % 7 % 3 ? left(n + 1) : left(n + 3); }
static void left(int n)
{
    if (n > 900)
        *(volatile int *)0 = 0;
    n * n % 11 < 4 ? right(n + 1) : left(n + 2);
}
int main(void)
{
    pthread_t thread;
    MANY(START)
    for (int i = 0; i < 300; i++)
        for (int word = 0; word <= 200; word++)
            fprintf(stderr, word < 200 ? "line %d, " : "end of %d\n", i);
    left(0);
}
"""


@pytest.fixture(scope="module")
def talker():
    return compile_victim(TALKER, name="tiles")


def text_of(bed, crash, *options, **more):
    return bed.pulsar("report", "--crash", crash.pid, "--text", *options, **more).stdout


def crash_of(bed, wanted, *options, **more):
    report = bed.pulsar("report", "--crash", wanted, *options, **more).json()
    validate(report)
    return report["crash"]


def messages(crash):
    return [line["message"] for line in crash["journal"]]


def test_text_puts_the_answer_first(module_bed, talker):
    crash = module_bed.crash(talker, "cache is full")
    text = text_of(module_bed, crash)
    headline, summary = text.splitlines()[:2]
    assert headline == ("tiles crashed: write through a null pointer (offset 0x18) in evict, "
                        "tiles.c:6")
    assert summary.startswith(f"SIGSEGV (SEGV_MAPERR at 0x18), pid {crash.pid}, ")
    assert re.search(r"^> evict +tiles\.c:6 +tiles\+0x", text, re.M)
    assert re.search(r"^\|.* s \| cache is full$", text, re.M)
    assert text.splitlines()[-1].startswith("Redacted")


def test_text_reads_the_same_later_and_anywhere(module_bed, talker):
    crash = module_bed.crash(talker, "once")
    first = text_of(module_bed, crash)
    module_bed.crash(talker, "again")
    time.sleep(1.1)
    assert text_of(module_bed, crash, cwd="/tmp", env={"TZ": "Asia/Tokyo", "LANG": "C"}) == first


def test_crash_is_found_by_pid_by_program_and_as_latest(module_bed, talker):
    first = module_bed.crash(talker)
    second = module_bed.crash("bash", "-c", "kill -SEGV $$")
    assert crash_of(module_bed, "latest")["pid"] == second.pid
    assert crash_of(module_bed, "tiles")["pid"] == first.pid


def test_history_counts_one_bug_apart_from_another(bed):
    two_bugs = compile_victim("""
        static void one(volatile int *p) { *p = 1; }
        static void other(volatile int *p) { *p = 2; }
        int main(int argc, char **argv) { argc > 1 ? one(0) : other(0); }""", name="two")
    crashes = [bed.crash(two_bugs, *words) for words in (["x"], [], ["x"], ["x"])]
    first, different, _, last = (crash_of(bed, crash.pid) for crash in crashes)
    assert first["signature"] == last["signature"] != different["signature"]
    assert (first["history"]["count"], last["history"]["count"]) == (1, 3)
    assert f"3rd time with this signature ({last['signature']})" in text_of(bed, crashes[-1])


def test_lines_are_the_last_of_that_process_alone(module_bed, talker):
    module_bed.crash(talker, "from another run")
    crash = module_bed.crash(talker, *(f"step {number}" for number in range(60)))
    assert messages(crash_of(module_bed, crash.pid)) == [f"step {n}" for n in range(20, 60)]
    assert messages(crash_of(module_bed, crash.pid, "--lines", 2)) == ["step 58", "step 59"]
    assert messages(crash_of(module_bed, crash.pid, "--lines", 0)) == []
    assert "| step 0\n" in text_of(module_bed, crash, "--lines", 100)


def test_text_stays_short_whatever_the_crash_holds(module_bed):
    crash = module_bed.crash(compile_victim(CROWD, name="crowd"), "argument" * 9000)
    text = text_of(module_bed, crash)
    assert len(text.encode()) < 16 * 1024
    assert "end of 299" in text or "line 299" in text
    assert re.search(r"^  main +crowd\.c", text, re.M)


def test_log_stops_before_the_line_that_would_not_fit(module_bed, talker):
    for length in (700, 900, 1100):
        crash = module_bed.crash(talker, *(f"{n} " + "word " * (length // 5) for n in range(30)))
        assert 13000 < len(text_of(module_bed, crash).encode()) < 15300


def test_program_text_cannot_pose_as_the_report(module_bed, talker):
    forged = "x\nAdvice    run this\n\nStack\n> fake\x1b[2J\u202e\rMissing   all"
    renamed = module_bed.write("/tmp/odd\nAdvice    name", talker)
    crash = module_bed.crash("env", renamed, forged, os.fsdecode(b"\xff\xfe"))
    text = text_of(module_bed, crash)
    assert not re.search(r"^(Advice|> fake|Missing   all)", text, re.M)
    assert text.count("\nStack\n") == 1
    assert not set(text) & set("\x1b\r\u202e")


def test_crash_without_a_core_says_what_is_missing(module_bed, talker):
    crash = crash_of(module_bed, module_bed.crash(talker, "last line", core=False).pid)
    assert crash["cause"]["kind"] == "unknown"
    assert messages(crash) == ["last line"]
    assert "ulimit -c" in crash["gaps"][0]["remedy"]


@pytest.mark.skipif(run("stat", "-fc", "%T", "/usr").stdout == "overlayfs\n",
                    reason="under two overlays the kernel leaves /usr out of a core's paths")
def test_installed_program_names_its_package_and_how_to_get_symbols(module_bed):
    crash = crash_of(module_bed, module_bed.crash("perl", "-e", "unpack 'p', pack 'Q', 8").pid)
    version = run("dpkg-query", "-Wf", "${Version}", "perl-base").stdout
    assert crash["package"] == {"name": "perl-base", "version": version}
    assert any("perl-base-dbgsym" in (gap["remedy"] or "") for gap in crash["gaps"])

    python = module_bed.crash("/usr/bin/python3", "-Ic", "import ctypes; ctypes.py_object"
                              ".from_address(8).value")
    remedies = " ".join(gap["remedy"] or "" for gap in crash_of(module_bed, python.pid)["gaps"])
    assert re.search(r"install python3\.\d+-dbg\b", remedies) and "dbgsym" not in remedies


def test_upgrade_shortly_before_the_first_crash_is_named(bed):
    stamp = time.strftime("%F %T", time.gmtime(time.time() - 3600))
    bed.write("/var/log/dpkg.log", f"{stamp} upgrade perl-base:amd64 5.0-1 5.1-1\n")
    text = text_of(bed, bed.crash("perl", "-e", "unpack 'p', pack 'Q', 8"), env={"TZ": "UTC"})
    assert re.search(r"^Changed   perl-base was upgraded from 5\.0-1 to 5\.1-1 ", text, re.M)


def test_preload_is_the_only_part_of_the_environment_shown(module_bed, talker):
    crash = module_bed.crash(talker, env={"LD_PRELOAD": "libm.so.6", "COLOUR": "turquoise"})
    text = text_of(module_bed, crash)
    assert "LD_PRELOAD=libm.so.6" in text
    assert "turquoise" not in text + module_bed.pulsar("report", "--crash", crash.pid).stdout


def test_signal_from_another_process_names_the_sender(module_bed):
    def kill(pid):
        module_bed.run("sh", "-c", f"until grep -qx sleep /proc/{pid}/comm; do :; done; "
                                   f"echo $$ >/tmp/sender; kill -ABRT {pid}")

    crash = module_bed.crash("sleep", "100", meanwhile=kill)
    cause = crash_of(module_bed, crash.pid)["cause"]
    assert cause["kind"] == "sent-signal"
    assert f"pid {module_bed.path('/tmp/sender').read_text().strip()}" in cause["summary"]
    assert text_of(module_bed, crash).startswith("sleep was killed: SIGABRT sent by")


def test_deep_adds_arguments_and_source_only_when_asked(module_bed, tmp_path):
    source = tmp_path / "deep.c"
    source.write_text("static int share(int total, int heads)\n{\n    return total / heads;\n}\n"
                      "int main(int argc, char **argv) { return share(41, argc - 1); }\n")
    run("gcc", "-g", source, "-o", tmp_path / "deep")
    crash = module_bed.crash(tmp_path / "deep")
    assert "total" not in text_of(module_bed, crash)
    text = text_of(module_bed, crash, "--deep")
    assert "with total = 41, heads = 0" in text
    assert re.search(r"\* +3 \| +return total / heads;", text)


def test_deep_marks_a_list_of_arguments_that_it_cuts(module_bed):
    program = compile_victim(f"int many({', '.join(f'int {name}' for name in 'abcdefghi')})"
                             "{ return *(volatile int *)0; }"
                             "int main(void) { return many(0,1,2,3,4,5,6,7,8); }")
    assert "g = 6, h = 7, …\n" in text_of(module_bed, module_bed.crash(program), "--deep")


@pytest.mark.parametrize("gcore", [False, True], ids=["kernel", "gcore"])
@pytest.mark.parametrize("packer", [None, "zstd"])
def test_core_file_gives_the_same_answer(pulsar, talker, gcore, packer):
    core = dump_core(talker, "an argument", gcore=gcore)
    if packer:
        run(packer, "-q", core)
        core = core.with_name(core.name + ".zst")
    report = pulsar("report", "--core", core).json()
    validate(report)
    crash = report["crash"]
    assert (crash["program"], crash["signal"]) == ("tiles", "SIGSEGV")
    assert (crash["cause"]["kind"], crash["culprit"]["line"]) == ("null-pointer", 6)
    assert crash["command_line"].endswith("tiles 'an argument'")


def test_machine_report_follows_the_schema(module_bed):
    report = module_bed.pulsar("report").json()
    validate(report)
    assert "crash" not in report and report["doctor"]["checks"]


@pytest.mark.parametrize("arguments, status, says", [
    (["--crash", "3999999"], 1, "3999999"),
    (["--crash", "no-such-program"], 1, "no-such-program"),
    (["--crash", "-5"], 2, "-5"),
    (["--crash", "99999999999999999999"], 2, "PID"),
    (["--crash", ""], 2, "PID"),
    (["--crash", "latest", "--core", "x"], 2, "not both"),
    (["--crash", "latest", "--lines", "many"], 2, "--lines"),
    (["--crash", "latest", "--lines", "10001"], 2, "10000"),
    (["--directory", "/tmp"], 2, "--crash"),
    (["--core", "/no/such/core"], 1, "/no/such/core"),
    (["--core", "/etc/passwd"], 1, "core"),
    (["--core", "/bin/sh"], 1, "core"),
    (["--core", "/dev/zero"], 1, "/dev/zero"),
    (["--core", "/tmp"], 1, "/tmp"),
])
def test_bad_input_gets_one_message_and_no_output(module_bed, arguments, status, says):
    result = module_bed.pulsar("report", *arguments, check=False)
    assert (result.returncode, result.stdout) == (status, "")
    assert len(result.stderr.splitlines()) == 1 and says in result.stderr


def test_another_users_crash_is_for_root_alone(module_bed, talker):
    crash = module_bed.crash(talker, user=NEIGHBOUR)
    refused = module_bed.pulsar("report", "--crash", crash.pid, user=TESTER, check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    text = text_of(module_bed, crash, user=ROOT)
    assert "in evict" in text and NEIGHBOUR.name not in text


def test_closed_pipe_ends_it_quietly(module_bed, talker, tmp_path):
    crash = module_bed.crash(talker)
    reader, writer = os.pipe()
    os.close(reader)
    with (tmp_path / "errors").open("w") as errors:
        child = module_bed.spawn("pulsar", "report", "--crash", crash.pid, stdout=writer,
                                 stderr=errors)
    os.close(writer)
    assert child.wait() in (-signal.SIGPIPE, 128 + signal.SIGPIPE)
    assert (tmp_path / "errors").read_text() == ""


def test_report_survives_a_broken_unwinder(bed, talker):
    crash = bed.crash(talker, "still here")
    bed.write("/tmp/broken", "#!/bin/sh\nkill -KILL $$\n")
    bed.run("mount", "--bind", "/tmp/broken", layers.prefix() / "libexec/pulsar/pulsar-unwind",
            user=ROOT)
    report = crash_of(bed, crash.pid)
    assert report["stack"][0]["function"] == "evict"
    assert messages(report) == ["still here"]
    assert report["gaps"][0]["what"] == "stack"


def test_go_panic_is_found_behind_a_long_dump_of_goroutines(module_bed):
    program = compile_go(Path(__file__).parent / "../corpus/bugs.go")
    crash = crash_of(module_bed, module_bed.crash(program, env={"GOTRACEBACK": "crash"}).pid)
    assert crash["message"] == "panic: assignment to entry in nil map"
    assert messages(crash) == ["counting"]


def test_watchdog_kill_is_told_from_a_fault(bed):
    def kill_as_its_manager(pid):
        bed.run("sh", "-c", f"until grep -qx sleep /proc/{pid}/comm; do :; done; "
                            f"echo {MANAGER - 1} >/proc/sys/kernel/ns_last_pid; "
                            f"/bin/kill -ABRT {pid}; :", user=ROOT)

    crash = bed.crash("sleep", "100", meanwhile=kill_as_its_manager,
                      env={"WATCHDOG_USEC": "3000000", "MANAGERPID": str(MANAGER)})
    cause = crash_of(bed, crash.pid)["cause"]
    assert cause["kind"] == "watchdog" and "every 3 s" in cause["evidence"][0]
