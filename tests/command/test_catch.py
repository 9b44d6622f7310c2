"""`pulsar catch` explains a crash, and is otherwise not there."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from testbed import BUILD, compile_victim, run, wait_for

FAULT = "int main(void) { return *(volatile int *)0; }"
HEADLINE = "fault crashed: read through a null pointer in main, fault.c:1"


@pytest.fixture(scope="module")
def fault():
    return compile_victim(FAULT, name="fault")


@pytest.fixture
def catch(pulsar):
    return lambda *argv, **options: pulsar("catch", "--", *argv, check=False, **options)


@pytest.fixture
def start(environment, home):
    children = []

    def start(*argv, **options):
        children.append(subprocess.Popen([BUILD / "pulsar", "catch", "--", *argv], env=environment,
                                         cwd=home, stdout=subprocess.PIPE, **options))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_input_output_and_status_pass_through(catch):
    result = catch("sh", "-c", "cat; printf 'no newline' >&2; exit 7", input="hello")
    assert (result.returncode, result.stdout, result.stderr) == (7, "hello", "no newline")


def test_merged_outputs_keep_their_order(start):
    child = start("sh", "-c", "for i in $(seq 200); do echo $i; echo $i >&2; done",
                  stderr=subprocess.STDOUT)
    assert child.communicate()[0].split() == [b"%d" % (n // 2) for n in range(2, 402)]


def test_crash_is_reported_on_stderr_with_the_shells_status(catch, fault):
    result = catch(fault)
    assert (result.returncode, result.stdout) == (128 + signal.SIGSEGV, "")
    assert HEADLINE in result.stderr


def test_crash_of_a_descendant_is_reported_and_the_status_kept(catch, fault):
    result = catch("sh", "-c", f"sh -c '{fault}; true'; exit 3")
    assert result.returncode == 3 and result.stderr.count(HEADLINE) == 1


def test_wrapper_that_passes_the_signal_on_is_no_second_crash(catch, fault):
    result = catch("sh", "-c", f"{fault}; kill -SEGV $$")
    assert result.returncode == 139 and result.stderr.count("\nStack\n") == 1


def test_many_crashes_give_a_few_reports_and_a_count(catch, fault):
    result = catch("sh", "-c", f"for i in $(seq 9); do {fault}; done; true")
    assert result.stderr.count(HEADLINE) == 5
    assert "4 more processes crashed" in result.stderr


def test_handled_fault_and_ordinary_signals_are_no_crash(catch):
    survivor = compile_victim("""
        #include <setjmp.h>
        #include <signal.h>
        static sigjmp_buf back;
        static void on_fault(int number) { siglongjmp(back, 1); }
        int main(void)
        {
            signal(SIGSEGV, on_fault);
            return sigsetjmp(back, 1) ? raise(SIGTERM) : *(volatile int *)0;
        }""")
    result = catch(survivor)
    assert (result.returncode, result.stderr) == (128 + signal.SIGTERM, "")


def test_all_threads_are_seen_even_after_main_has_left(pulsar):
    crowd = compile_victim("""
        #include <pthread.h>
        #include <unistd.h>
        static pthread_barrier_t ready;
        static void *idle(void *p) { pthread_barrier_wait(&ready); pause(); return p; }
        static void *fall(void *first) { pthread_join((pthread_t)first, 0); return *(void **)8; }
        int main(void)
        {
            pthread_t thread;
            pthread_barrier_init(&ready, 0, 101);
            for (int i = 0; i < 100; i++)
                pthread_create(&thread, 0, idle, 0);
            pthread_barrier_wait(&ready);
            pthread_create(&thread, 0, fall, (void *)pthread_self());
            pthread_exit(0);
        }""")
    crash = json.loads(pulsar("catch", "--json", crowd, check=False).stderr)["crash"]
    assert crash["culprit"]["function"] == "fall"
    assert sum(group["count"] for group in crash["threads"]) == 100


@pytest.mark.parametrize("program, status", [("no-such-program", 127), ("/etc/passwd", 126)])
def test_command_that_cannot_start_gets_the_shells_status(catch, program, status):
    result = catch(program)
    assert result.returncode == status
    assert result.stderr.startswith(f"pulsar: cannot run {program}: ")


def test_signal_sent_to_pulsar_reaches_the_command(start):
    child = start("sh", "-c", "trap 'exit 9' TERM; echo ready; while :; do sleep .05; done")
    assert child.stdout.readline() == b"ready\n"
    child.terminate()
    assert child.wait(30) == 9


def test_job_stops_and_continues_as_one(start):
    child = start("sh", "-c", "echo $$; read line; echo $line", stdin=subprocess.PIPE,
                  process_group=0)
    command = int(child.stdout.readline())
    os.killpg(child.pid, signal.SIGTSTP)
    wait_for(lambda: state_of(child.pid) == "T" and state_of(command) in "tT", "both to stop")
    os.killpg(child.pid, signal.SIGCONT)
    assert child.communicate(b"awake\n", timeout=30)[0] == b"awake\n"


@pytest.fixture
def on_terminal(start):
    """Runs `catch` with standard error on a terminal. Gives what it shows, and its name."""
    def shown(*argv):
        controller, terminal = pty.openpty()
        name, said = os.ttyname(terminal), b""
        start(*argv, stderr=terminal)
        os.close(terminal)
        with contextlib.suppress(OSError), open(controller, "rb", buffering=0) as screen:
            while chunk := screen.read(65536):
                said += chunk
        return said.decode().replace("\r\n", "\n"), name
    return shown


def test_terminal_stays_the_commands_own(on_terminal):
    said, name = on_terminal("sh", "-c", "tty <&2 >&2")
    assert said == f"{name}\n"


def test_output_on_a_terminal_is_in_the_report_too(on_terminal):
    said, _ = on_terminal("/usr/bin/python3", "-Ic", """import os
os.write(2, b"one "); os.write(1, b"other")
os.writev(2, [b"two", b"", b" three\\n"]); os.abort()""")
    assert said.startswith("one two three\n") and "s | one two three\n" in said
    assert "last words:" not in said


def test_panic_of_a_descendants_thread_on_a_terminal_has_its_words(on_terminal):
    program = compile_victim('fn main() { std::thread::spawn(|| panic!("no disk")).join(); }',
                             compiler="rustc", flags=["-Cpanic=abort", "-Awarnings"])
    said, _ = on_terminal("sh", "-c", f"{program}; true")
    assert re.search(r"^Last words.*\n(\|.*\n)?\|.*no disk", said, re.MULTILINE)


def test_coloured_last_words_are_understood(on_terminal):
    program = compile_victim("""#include <stdlib.h>
        int main(void) { char *p = malloc(9); free(p); return *p; }""",
                             flags=["-g", "-w", "-fsanitize=address"])
    said, _ = on_terminal("env", "ASAN_OPTIONS=abort_on_error=1:symbolize=0", program)
    output, _, report = said.partition("victim crashed: ")
    assert "\x1b[31m" in output and "x1b" not in report
    assert report.startswith("heap-use-after-free")


def test_busy_program_on_a_terminal_is_let_alone_and_the_report_says_so(on_terminal):
    program = compile_victim("""
        #include <stdlib.h>
        #include <unistd.h>
        int main(void)
        {
            write(2, "panic: survived\\n", 16);
            for (int i = 0; i < 1000000; i++)
                getppid();
            abort();
        }""")
    said, _ = on_terminal(program)
    assert said.count("survived") == 1
    assert "last words: any that it wrote are on the terminal" in said


def test_program_left_running_can_still_write(catch):
    result = catch("sh", "-c",
                   "(while [ -e /proc/$PPID/exe ]; do sleep .05; done; echo late >&2) &")
    assert (result.returncode, result.stderr) == (0, "late\n")


def test_endless_output_is_passed_on_and_its_end_kept(pulsar, fault):
    result = pulsar("catch", "--json", "--lines", 2, "sh", "-c", f"seq 500000 >&2; exec {fault}",
                    check=False)
    output, _, report = result.stderr.partition("\n\n")
    assert output.split() == [str(number) for number in range(1, 500001)]
    lines = json.loads(report)["crash"]["journal"]
    assert [line["message"] for line in lines] == ["499999", "500000"]


def test_leak_checker_works_under_it(catch):
    leaky = compile_victim("""
        #include <pthread.h>
        #include <stdlib.h>
        #include <unistd.h>
        static void *idle(void *p) { pause(); return p; }
        static void *leak(void *p) { return malloc(99) ? p : 0; }
        int main(int argc, char **argv)
        {
            pthread_t thread;
            pthread_create(&thread, 0, idle, 0);
            if (argc > 1 && pthread_create(&thread, 0, leak, 0) == 0)
                pthread_join(thread, 0);
        }""", flags=["-g", "-fsanitize=address"])
    own = {"ASAN_OPTIONS": "detect_leaks=1"}
    clean = catch("env", "-i", leaky)
    assert (clean.returncode, clean.stderr) == (0, "")
    assert "99 byte(s) leaked" in catch("env", "-i", *map("=".join, own.items()), leaky, "x").stderr


def test_without_ptrace_it_still_runs_and_says_what_is_missing(environment, home, fault):
    # Under another tracer the command cannot be given a second one.
    result = run("strace", "-f", "-o", "/dev/null", BUILD / "pulsar", "catch", fault, cwd=home,
                 env={**environment, "ASAN_OPTIONS": "detect_leaks=0"}, check=False)
    assert result.returncode == 139
    assert "fault crashed: SIGSEGV" in result.stderr and "ptrace is not allowed" in result.stderr


def test_bad_settings_stop_it_before_the_command_runs(catch, home):
    settings = home / ".config/pulsar/config"
    settings.parent.mkdir(parents=True)
    settings.write_text("[redact]\npattern = (unclosed\n")
    result = catch("touch", "ran")
    assert result.returncode == 1 and "config, line 2" in result.stderr
    assert not (home / "ran").exists()
