"""Stacks that are hard to get right, from the kernel's cores, gdb's, and stopped processes."""

import json
import os
import shutil

import pytest
from needs import needs_kernel_core

from testbed import compile_victim, dump_core, run
from unwinding import FAULT_STACK, gaps, marked, names, scenes, shown


@pytest.fixture
def from_core(pulsar):
    def report(*argv, options=(), **how):
        core = dump_core(*argv, **how)
        return pulsar("report", "--core", core, *options).json()["crash"]
    return report


@pytest.fixture(params=["core", "catch"])
def crash_of(request, pulsar, from_core):
    def caught(*argv):
        said = pulsar("catch", "--json", "--", *argv, check=False).stderr
        return json.loads(said[said.index('{\n  "report"'):])["crash"]
    return from_core if request.param == "core" else caught


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-g -O0"), ("gcc", "-g -O2 -no-pie"), ("gcc", "-g -O2 -static"),
    ("gcc", "-gdwarf-4 -O2 -gz"), ("gcc", "-g -O2 -flto"),
    ("gcc", "-g -O2 -Wl,--compress-debug-sections=zstd"),
    ("gcc", "-g -O2 -fno-asynchronous-unwind-tables"), ("gcc", "-g -O2 -Wl,--build-id=none"),
    ("clang", "-g -O2"), ("clang", "-g -O2 -fuse-ld=lld"), ("clang", "-gdwarf-4 -O1"),
])
def test_inlined_frames_and_lines_however_it_was_built(from_core, compiler, flags):
    crash = from_core(scenes(*flags.split(), compiler=compiler), "fault")
    assert shown(crash) == FAULT_STACK
    assert [frame["inlined"] for frame in crash["stack"][:3]] == [True, False, False]
    assert crash["stack"][-1]["folded"] == "start-up"
    assert not crash["gaps"]


@pytest.mark.parametrize("scene", ["null-call", "null-call-handled"])
def test_stack_goes_on_through_a_null_call(crash_of, scene):
    crash = crash_of(scenes(), scene)
    assert shown(crash) == [(None, None), marked("null_call"), marked("main")]
    assert crash["culprit"]["function"] == "null_call"
    assert crash["fault"]["instruction"].startswith("call")


@pytest.mark.parametrize("scene", [
    "raise-blocked", "raise-blocked-info", "raise-blocked-alternate", "raise-at-once",
    "raise-at-once-alternate", "handler-aborts", "handler-faults",
])
def test_fault_behind_a_handler_is_blamed(crash_of, scene):
    crash = crash_of(scenes(), scene)
    assert shown(crash) == FAULT_STACK
    assert (crash["fault"]["signal"], crash["fault"]["address"]) == ("SIGSEGV", "0x18")
    assert crash["cause"]["summary"].startswith("write through a null pointer")


@pytest.mark.parametrize("scene", ["divide", "divide-handled"])
def test_division_names_its_divisor(crash_of, scene):
    crash = crash_of(scenes(), scene)
    assert shown(crash)[0] == marked("divide")
    assert crash["cause"]["summary"] == "integer division by zero"


def test_handled_division_is_found_in_a_core_with_no_signal_mask(from_core):
    assert shown(from_core(scenes(), "divide-handled", gcore=True))[0] == marked("divide")


def test_handler_of_a_timer_is_itself_to_blame(crash_of):
    crash = crash_of(scenes(), "alarm-aborts")
    assert crash["culprit"]["function"] == "give_up"
    assert not crash["fault"]
    assert names(crash)[-2:] == ["alarmed", "main"]


def test_sent_signal_that_a_handler_passes_on_is_no_fault(crash_of):
    crash = crash_of(scenes(), "killed-handled")
    assert crash["cause"]["summary"].startswith("SIGSEGV sent by")


@pytest.mark.parametrize("scene", ["overflow", "overflow-handled"])
def test_recursion_is_collapsed_and_its_way_in_kept(crash_of, scene):
    crash = crash_of(scenes(), scene)
    [cycle] = [frame for frame in crash["stack"] if "repeats" in frame]
    assert cycle["cycle"] == 2 and cycle["repeats"] > 50_000
    assert names(crash)[-2:] == ["overflow", "main"] and len(names(crash)) < 8
    assert crash["cause"]["kind"] == "stack-overflow"
    assert crash["culprit"] == next(frame for frame in crash["stack"] if not frame.get("folded"))


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_rounds_of_a_long_recursion_are_counted_exactly(from_core, flags):
    program = compile_victim("""
        static volatile int sink;
        __attribute__((noipa)) int dive(int n) { return sink = n ? dive(n - 1) : *(int *)0L; }
        __attribute__((noipa)) int wade(int n) { return sink = n ? wade(n - 1) : dive(30000); }
        int main(void) { return sink = wade(20000); }
    """, flags=["-g", "-w", "-fno-delete-null-pointer-checks", flags])
    stack = from_core(program)["stack"]
    assert [(frame["function"], frame.get("repeats")) for frame in stack[:5]] == [
        ("dive", None), ("dive", 30000), ("wade", None), ("wade", 20000), ("main", None)]


def test_deep_stack_with_no_pattern_keeps_both_ends(from_core):
    crash = from_core(scenes("-g", "-O0"), "irregular")
    assert names(crash)[:2] == ["store", "fault"] and names(crash)[-2:] == ["irregular", "main"]
    assert f"{5001 - names(crash).count('wander')} from the middle" in gaps(crash)


def test_caller_of_libc_is_the_culprit(crash_of):
    crash = crash_of(scenes(), "in-libc")
    assert crash["stack"][0]["module"] == "libc.so.6"
    assert (crash["culprit"]["function"], crash["culprit"]["line"]) == marked("in_libc")


def test_stack_goes_on_through_the_vdso(crash_of):
    crash = crash_of(scenes(), "in-vdso")
    assert crash["stack"][0]["module"] == "[vdso]"
    assert names(crash)[-2:] == ["in_vdso", "main"]


def test_forbidden_system_call_is_named(crash_of):
    assert "getppid" in crash_of(scenes(), "forbidden")["cause"]["summary"]


def test_threads_with_one_stack_are_merged(crash_of):
    groups = crash_of(scenes(), "fault", 0, 20)["threads"]
    assert len({tid for group in groups for tid in group["tids"]}) == 20 > len(groups)
    assert all("idle" in names(group) for group in groups)


@pytest.mark.parametrize("flags", ["-g -O2", "-g -O2 -static"])
def test_abort_is_folded_and_its_message_read_from_memory(from_core, flags):
    crash = from_core(scenes(*flags.split()), "assert")
    assert shown(crash) == [marked("failed_assertion"), marked("main")]
    assert crash["message"].endswith("Assertion `zero == 42' failed.")


def test_glib_assertion_is_read_from_memory(from_core):
    flags = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    victim = compile_victim("#include <glib.h>\nint main(int n) { g_assert_cmpint(n, ==, 9); }",
                            flags=["-g", *flags])
    crash = from_core(victim)
    assert crash["message"].endswith("assertion failed (n == 9): (1 == 9)")
    assert shown(crash) == [("main", 2)]


THROWER = """#include <future>
#include <stdexcept>
namespace tiles {
struct Full : std::runtime_error { using runtime_error::runtime_error; };
template <class T> struct Cache { static void add(T) { %s; } };
namespace { void load(long n) { [n] { Cache<long>::add(n); }(); } }
}
int main() { tiles::load(1); }"""


@pytest.mark.parametrize("compiler, statement, words", [
    ("g++", 'throw Full("no room")', ["tiles::Full", "no room"]),
    ("clang++", "throw 3", ["'int'"]),
    ("g++", 'std::rethrow_exception(std::make_exception_ptr(std::range_error("far")))',
     ["std::range_error", "far"]),
])
def test_uncaught_exception_is_read_from_memory(from_core, compiler, statement, words):
    crash = from_core(compile_victim(THROWER % statement, compiler=compiler))
    assert all(word in crash["message"] for word in words)
    assert shown(crash)[0] == ("tiles::Cache<long>::add(long)", 5)
    assert "operator()" in shown(crash)[1][0]
    assert shown(crash)[2] == ("tiles::(anonymous namespace)::load(long)", 6)


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_panic_is_folded_and_its_names_readable(from_core, mangling):
    source = ("mod cache { pub fn evict(n: Option<u8>) { n.unwrap(); } }\n"
              "fn main() { cache::evict(None); }")
    victim = compile_victim(source, "tiles", "rustc", ["-g", "-Cpanic=abort", *mangling])
    crash = from_core(victim)
    assert (crash["culprit"]["function"], crash["culprit"]["line"]) == ("tiles::cache::evict", 1)
    assert crash["stack"][0]["folded"] == "panic"
    assert len(names(crash)) <= 4


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_deep_adds_scalars_and_source_but_no_text(from_core, tmp_path, compiler):
    source = tmp_path / "scenes.c"
    shutil.copy(scenes().with_suffix(".c"), source)
    run(compiler, "-g", "-pthread", source, "-o", tmp_path / "scenes")
    assert "arguments" not in from_core(tmp_path / "scenes", "arguments")["stack"][0]

    top = from_core(tmp_path / "scenes", "arguments", options=["--deep"])["stack"][0]
    values = {argument["name"]: argument["value"] for argument in top["arguments"]}
    assert values.pop("name").startswith(("0x", "("))
    assert values == {"count": "-7", "wet": "true", "colour": "GREEN", "word": "(text)"}
    assert {line["line"]: line["text"] for line in top["source"]}[top["line"]].endswith("paint */")

    os.utime(source)
    top = from_core(tmp_path / "scenes", "arguments", options=["--deep"])["stack"][0]
    assert "source" not in top


def test_waiting_thread_starts_at_the_call_it_waits_in(from_core):
    victim = compile_victim("""#include <pthread.h>
        #include <stdlib.h>
        pthread_mutex_t lock;
        pthread_cond_t never, ready;
        void *worker(void *none) {
            pthread_mutex_lock(&lock);
            pthread_cond_signal(&ready);
            for (;;) pthread_cond_wait(&never, &lock);
        }
        int main(void) {
            pthread_mutex_lock(&lock);
            pthread_create(&(pthread_t){0}, 0, worker, 0);
            pthread_cond_wait(&ready, &lock);
            usleep(300000);
            abort();
        }""", flags=["-g", "-pthread", "-include", "unistd.h"])
    [group] = from_core(victim)["threads"]
    assert names(group) == ["pthread_cond_wait", "worker"]


@pytest.mark.parametrize("compiler, flags, source", [
    ("g++", "-O2 -pthread", "#include <thread>\n#include <vector>\nint main(int n, char **) {\n"
     "std::thread([n] { std::vector<int>(1).at(n); }).join(); }"),
    ("clang++", "-O2 -pthread", "#include <thread>\nint *volatile nowhere;\nint main() {\n"
     "std::thread([] { *nowhere = 1; }).join(); }"),
    ("rustc", "-O -Cpanic=abort",
     'fn main() {\nstd::thread::spawn(|| {\nlet n = std::env::var("N");\n'
     'println!("{}", n.unwrap()); }).join().unwrap(); }'),
], ids=["g++", "clang++", "rustc"])
def test_thread_function_inlined_into_start_up_is_the_culprit(from_core, compiler, flags, source):
    crash = from_core(compile_victim(source, "tiles", compiler, ["-g", *flags.split()]))
    assert crash["culprit"]["line"] == 4 and "/tiles." in crash["culprit"]["file"]
    assert [frame for frame in crash["stack"] if not frame.get("folded")][-1] == crash["culprit"]


def test_long_template_names_keep_their_function(from_core):
    crash = from_core(compile_victim("""#include <algorithm>
        #include <string>
        #include <vector>
        int main() {
            std::vector<std::string *> all(3);
            std::sort(all.begin(), all.end(), [](auto a, auto b) { return *a < *b; });
        }""", compiler="g++", flags=["-g"]))
    assert crash["culprit"]["line"] == 6
    assert names(crash)[-2].startswith("std::sort<") and max(map(len, names(crash))) < 200
    assert "basic_string" not in str(names(crash))


def test_tail_call_through_null_is_no_corrupt_return(from_core):
    crash = from_core(compile_victim("""void (*volatile nothing)(void);
        __attribute__((noinline)) void relay(void) { nothing(); }
        int main(void) { relay(); return 3; }""", flags=["-g", "-O2"]))
    assert "null" in crash["cause"]["summary"] and crash["culprit"]["function"] == "relay"


@pytest.mark.parametrize("compiler, debug", [("gcc", "-g"), ("gcc", "-gdwarf-4"), ("clang", "-g")])
def test_function_that_left_by_a_tail_call_is_inferred(from_core, compiler, debug):
    program = compile_victim("""#include <stdio.h>
        FILE *volatile nothing;
        __attribute__((noinline)) int finish(int how) {
            if (how == 1) return fclose(nothing);
            if (how == 2) return ferror(nothing);
            return how == 3 ? puts("") : 7;
        }
        int main(int argc, char **argv) { return finish(argc) + 1; }""",
                             compiler=compiler, flags=[debug, "-O2"])
    for arguments, line in [([], 4), (["x"], 5)]:
        crash = from_core(program, *arguments)
        culprit = crash["culprit"]
        assert (culprit["function"], culprit["line"]) == ("finish", line) and culprit["tail_call"]
        assert crash["stack"][crash["stack"].index(culprit) + 1]["function"] == "main"


def test_stack_of_a_coroutine_ends_at_its_start(from_core):
    crash = from_core(compile_victim("""#include <ucontext.h>
        ucontext_t task;
        char stack[65536], *volatile nowhere;
        void work(void) { *nowhere = 1; }
        int main(void) {
            getcontext(&task);
            task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
            makecontext(&task, work, 0);
            setcontext(&task);
        }""", flags=["-g"]))
    assert names(crash) == ["work"] and not crash["gaps"]


@needs_kernel_core
def test_sanitizer_linked_into_the_program_is_not_blamed(from_core):
    victim = compile_victim("#include <stdlib.h>\n#include <string.h>\nchar *volatile p;\n"
                            "int main(int n, char **all) { strcpy(p = malloc(3), all[0]); }",
                            compiler="clang", flags=["-g", "-fsanitize=address"])
    crash = from_core(victim, env={
        "ASAN_OPTIONS": "abort_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1"})
    assert (crash["culprit"]["function"], crash["culprit"]["line"]) == ("main", 4)


def test_libc_has_lines_only_when_asked_for_or_to_blame(from_core):
    top = from_core(scenes(), "in-libc")["stack"][0]
    assert "strlen" in top["function"] and not top["line"]
    assert from_core(scenes(), "in-libc", options=["--deep"])["stack"][0]["line"]

    alone = compile_victim("#include <pthread.h>\n#include <stdio.h>\nint main(void) { pthread_t t;"
                           "pthread_create(&t, 0, (void *)puts, 0); pthread_join(t, 0); }")
    assert from_core(alone)["culprit"]["line"]
