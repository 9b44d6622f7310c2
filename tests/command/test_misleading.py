"""Crashes whose first clue points the wrong way."""

import json
import re
import shutil
from pathlib import Path

import pytest

from corpus.cases import compile_go
from testbed import compile_victim, dump_core, run

GO = Path(__file__).parent / "../corpus/bugs.go"

C = r"""
#include <dlfcn.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int __printf_chk(int level, const char *format, ...);
static char *volatile nothing;
static void say(char **lines) { while (*lines) fprintf(stderr, "%s\n", *lines++); }
static void on_signal(int number) { *nothing = 1; }
static void dive(void) { dive(); }
static volatile int started;
static void *shoot(void *main)
{ while (!started); pthread_kill((pthread_t)main, SIGABRT); pause(); }
int main(int argc, char **argv)
{
#define SCENE(name) if (!strcmp(argv[1], name))
    say(argv + 2);
    SCENE("abort") abort();
    SCENE("fault") *nothing = 1;
    SCENE("strlen") printf("%s!", nothing + 42);
    SCENE("free") free(nothing + 0x1234);
    SCENE("mmap") __asm__("movb $1, 100(%0)" : : "r"(MAP_FAILED));
    SCENE("masked") __asm__("kxnorq %k1, %k1, %k1; xor %eax, %eax; vmovdqu8 %zmm16, (%rax){%k1}");
    SCENE("index") nothing = malloc(9);
    SCENE("index") __asm__("movb $1, 0x40000000(%0)" : : "r"(nothing));
    SCENE("freed") nothing = malloc(9), free(nothing), nothing = *(char **)nothing, *nothing = 1;
    SCENE("linked") {
        char *first = malloc(9), *second = malloc(9);
        free(first), free(second), nothing = *(char **)second, *nothing = 1;
    }
    SCENE("half") {
        char *whole = mmap((void *)0x600087654000, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        nothing = (char *)(long)(int)whole, *nothing = 1;
    }
    SCENE("format") printf("%s!", nothing + 1234567);
    SCENE("count") __printf_chk(1, strdup("%n"), &argc);
    SCENE("code") __asm__("0: movb $1, 0b(%rip)");
    SCENE("no-room") signal(SIGSEGV, on_signal), dive();
    SCENE("handler") signal(SIGTERM, on_signal), raise(SIGTERM);
    SCENE("shot") pthread_create(&(pthread_t){0}, 0, shoot, (void *)pthread_self());
    SCENE("shot") for (;;) started = 1;
#ifdef SHARED
    SCENE("g_error") g_error("the disk is gone");
    SCENE("silent") g_warning("earlier"), close(2);
    SCENE("silent") g_error("the disk is gone");
    SCENE("critical") g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL), g_critical("the disk is gone");
    SCENE("g_malloc") nothing = g_malloc(1L << 60);
    SCENE("dlclose") {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        void (*function)(void) = dlsym(library, "ns_get16");
        dlclose(library);
        function();
    }
#endif
}
"""

RUST = r"""
struct Bomb;
impl Drop for Bomb { fn drop(&mut self) { panic!("in drop") } }
fn main() {
    let _ = std::panic::catch_unwind(|| panic!("harmless"));
    if std::env::args().count() > 1 { std::process::abort() }
    let _bomb = Bomb;
    panic!("first")
}
"""


def victim(*flags):
    glib = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    flags = flags or ("-g", "-DSHARED", "-Wl,--no-as-needed", *glib)
    return compile_victim(C, flags=["-w", *flags, *(word for word in glib if word[1] == "I")])


@pytest.fixture
def caught(pulsar):
    def crash(*argv):
        command = ["env", "GOTRACEBACK=crash", *argv]
        said = pulsar("catch", "--json", "--", *command, check=False).stderr
        return json.loads(said[said.index('{\n  "report"'):])["crash"]
    return crash


@pytest.mark.parametrize("scene, summary", [
    (["abort", "panic: out of inodes"], "it called abort()"),
    (["abort", "fatal error: no settings"], "it called abort()"),
    (["abort", "Assertion 'cache' failed", *"abcde"], "it called abort()"),
    (["abort", "Assertion 'cache' failed", "Aborting"], "an assertion failed"),
    (["abort", "xmalloc: out of memory"], "it ran out of memory"),
    (["strlen"], "read through a null pointer (offset 0x2a)"),
    (["count"], "misuse of the C library, stopped by _FORTIFY_SOURCE"),
    (["mmap"], "write to an invalid address"),
    (["code"], "write to read-only memory"),
    (["shot"], "another of its threads sent SIGABRT"),
    (["g_malloc"], f"an allocation of {1 << 60} bytes failed"),
    (["dlclose"], "call into unmapped code"),
])
def test_cause_is_the_true_one(caught, scene, summary):
    crash = caught(victim(), *scene)
    assert crash["cause"]["summary"] == summary
    assert crash["culprit"]["function"] == "main"


@pytest.mark.parametrize("scene, kind, culprit", [("no-room", "stack-overflow", "dive"),
                                                  ("handler", "null-pointer", "on_signal")])
def test_handler_does_not_hide_the_bug(caught, scene, kind, culprit):
    crash = caught(victim(), scene)
    assert (crash["cause"]["kind"], crash["culprit"]["function"]) == (kind, culprit)


@pytest.mark.parametrize("mask", ["sigfillset", "sigemptyset"])
def test_handler_that_aborts_is_not_blamed_whatever_it_blocks(pulsar, mask):
    program = compile_victim(f"""#include <signal.h>
        #include <stdlib.h>
        #include <string.h>
        void give_up(int number) {{ abort(); }}
        int main(int argc, char **argv) {{
            struct sigaction action = {{.sa_handler = give_up, .sa_flags = SA_NODEFER}};
            {mask}(&action.sa_mask);
            sigaction(SIGSEGV, &action, 0);
            return strlen(argv[argc]);
        }}""")
    crash = pulsar("report", "--core", dump_core(program)).json()["crash"]
    assert (crash["cause"]["kind"], crash["culprit"]["function"]) == ("null-pointer", "main")


def test_wild_index_is_told_from_a_wild_pointer(caught):
    assert "points into [heap]" in caught(victim(), "index")["cause"]["evidence"][0]


@pytest.mark.parametrize("scene, advice", [
    ("freed", "look for a use after free"), ("linked", "look for a use after free"),
    ("half", "look for a pointer kept in an int"), ("mmap", "look for a result that is not"),
    ("format", "check that the arguments fit the format"),
])
def test_advice_fits_the_bad_pointer(caught, scene, advice):
    assert caught(victim(), scene)["cause"]["advice"].startswith(advice)


@pytest.mark.parametrize("damage", [": > {0}", "cp {0} {0}.new; cp {0}.new {0}"])
def test_library_overwritten_in_place_is_suspected(caught, tmp_path, damage):
    library = shutil.copy(compile_victim('int puts(char *); void greet(void) { puts("hi"); }',
                                         flags=["-w", "-shared", "-fPIC"]), tmp_path / "greet.so")
    program = compile_victim("""#include <dlfcn.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            void (*greet)(void) = dlsym(dlopen(argv[1], RTLD_LAZY), "greet");
            system(argv[2]);
            greet();
        }""", flags=["-w"])
    cause = caught(program, library, damage.format(library))["cause"]
    assert "overwritten while" in cause["advice"]


def test_masked_store_is_a_write(caught):
    has_it = "avx512bw" in Path("/proc/cpuinfo").read_text()
    assert caught(victim(), "masked")["cause"]["summary"] == (
        "write through a null pointer" if has_it else "an instruction this processor refuses")


def test_words_before_an_uncaught_fault_are_only_output(caught):
    crash = caught(victim(), "fault", "Assertion 'cache' failed")
    assert crash["message"] is None and len(crash["journal"]) == 1


@pytest.mark.parametrize("scene", ["g_error", "silent", "critical"])
def test_fatal_glib_error_is_the_last_words(module_bed, scene):
    pid = module_bed.crash(victim(), scene).pid
    crash = module_bed.pulsar("report", "--crash", pid).json()["crash"]
    assert crash["message"].endswith("the disk is gone")


@pytest.mark.parametrize("flags", [["-g"], []])
@pytest.mark.parametrize("scene, kind", [("strlen", "null-pointer"), ("free", "heap-corruption")])
def test_libc_linked_in_is_not_blamed(caught, flags, scene, kind):
    crash = caught(victim("-static", *flags), scene)
    assert (crash["cause"]["kind"], crash["culprit"]["function"]) == (kind, "main")


def test_abort_of_a_stripped_static_program_blames_no_frame(caught):
    crash = caught(victim("-static", "-s"), "abort")
    assert crash["cause"]["kind"] == "abort" and crash["stack"] and crash["culprit"] is None


def test_rust_panic_that_was_survived_is_not_the_cause(caught):
    program = compile_victim(RUST, compiler="rustc", flags=["-g"])
    assert caught(program, "abort")["cause"]["kind"] == "abort"
    assert "in drop" in caught(program)["message"]


def test_panic_of_a_stripped_rust_program_blames_no_frame(caught):
    crash = caught(compile_victim(RUST, compiler="rustc", flags=["-Cstrip=symbols"]))
    assert crash["cause"]["kind"] == "panic" and crash["culprit"] is None


def test_terminate_handler_is_not_blamed_for_the_throw(caught):
    crash = caught(compile_victim("""#include <stdexcept>
        #include <cstdlib>
        void load() { throw std::range_error("too far"); }
        int main() { std::set_terminate([] { abort(); }); load(); }""", compiler="g++"))
    assert crash["cause"]["kind"] == "uncaught-exception" and "too far" in crash["message"]
    assert crash["culprit"]["function"] == "load()"


def test_trapped_overflow_is_arithmetic(caught):
    crash = caught(compile_victim("int main(int n) { return n + 2147483647; }",
                                  flags=["-g", "-w", "-ftrapv"]))
    assert (crash["cause"]["kind"], crash["culprit"]["function"]) == ("arithmetic", "main")


@pytest.mark.parametrize("scene, kind", [("nil", "panic"), ("library", "panic"),
                                         ("wild", "invalid-address"), ("deep", "stack-overflow")])
def test_go_crash_is_blamed_on_its_line(caught, scene, kind):
    crash = caught(compile_go(GO), scene)
    line = GO.read_text().splitlines()[crash["culprit"]["line"] - 1]
    assert line.endswith(f"BUG {scene}") and crash["cause"]["kind"] == kind


def test_goroutine_is_found_in_a_compressed_core(module_bed):
    pid = module_bed.crash(compile_go(GO), "wild", env={"GOTRACEBACK": "crash"}).pid
    crash = module_bed.pulsar("report", "--crash", pid).json()["crash"]
    assert crash["culprit"]["function"] == "main.main"


def test_recursion_in_a_go_trace_is_kept_once(caught):
    message = caught(compile_go(GO, "-ldflags=-s -w"), "deep")["message"]
    assert message.count("main.dive") == 1 and "repeated" in message


def test_extension_is_blamed_for_what_it_gives_the_interpreter(caught):
    library = compile_victim("""void *PyObject_GetAttrString(void *, char *);
        void look_up(void) { PyObject_GetAttrString(0, "size"); }""",
                             flags=["-g", "-shared", "-fPIC"])
    crash = caught("/usr/bin/python3", "-Ic", f"import ctypes; ctypes.PyDLL('{library}').look_up()")
    assert crash["culprit"]["function"] == "look_up"
    assert "Python's frames" in [gap["what"] for gap in crash["gaps"]]


def test_extension_is_not_blamed_for_the_script_that_it_ran(caught):
    crash = caught("/usr/bin/python3", "-Ic",
                   "import ctypes, os; ctypes.CFUNCTYPE(None)(lambda: os.abort())()")
    assert "python3" in crash["culprit"]["module"]


def test_uncaught_javascript_error_is_no_trap(caught):
    crash = caught("node", "--abort-on-uncaught-exception", "-e", "setTimeout(() => null.size)")
    assert crash["cause"]["summary"] == "uncaught JavaScript TypeError"
    assert "reading 'size'" in crash["message"]


def test_headline_names_the_caller_of_a_library_without_lines(pulsar):
    library = compile_victim("int peek(int *p) { return *p; }", name="peek.so",
                             flags=["-shared", "-fPIC"])
    program = compile_victim("int peek(int *); int main(void) { return peek(0); }",
                             flags=["-g", str(library)])
    said = pulsar("catch", program, check=False).stderr
    assert "in peek (peek.so), reached from main, victim.c:1\n" in said


def test_core_alone_says_that_last_words_are_missing(pulsar):
    core = dump_core(victim(), "abort", "no settings")
    gaps = pulsar("report", "--core", core).json()["crash"]["gaps"]
    assert "pulsar catch" in {gap["what"]: gap["remedy"] for gap in gaps}["last words"]


@pytest.mark.parametrize("flags, scene", [([], "deadlock"), (["-ldflags=-s -w"], "nil")])
def test_go_trace_is_kept_where_the_stack_cannot_tell(caught, flags, scene):
    crash = caught(compile_go(GO, *flags), scene)
    assert crash["culprit"] is None
    assert re.search(r"\nmain\.main\n\s+\S+/bugs.go:\d+", crash["message"])
    assert crash["message"].count("goroutine ") == 1
