"""Cores in every packing and layout, whole and damaged, and how much of them is read."""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest
from needs import needs_core_limit, needs_kernel_core

from testbed import BUILD, ROOT, compile_victim, dump_core, layers, run
from unwinding import FAULT_STACK, gaps, linked_scenes, marked, names, scenes, shown

PACKERS = {"zstd": ["zstd", "-q"], "lz4": ["lz4", "-qm"], "xz": ["xz", "-k0"]}
SUFFIXES = {"zstd": ".zst", "lz4": ".lz4", "xz": ".xz"}


def pack(core, packer="zstd"):
    run(*PACKERS[packer], core)
    return Path(f"{core}{SUFFIXES[packer]}")


def pack_sparse(core, step=8 << 20):
    """A zstd frame for each step, so that the holes need not be read and packed one by one."""
    def frame(data):
        return subprocess.run(["zstd", "-qc"], input=data, capture_output=True, check=True).stdout

    zeros, packed = frame(bytes(step)), Path(f"{core}.zst")
    with core.open("rb") as source, packed.open("wb") as out:
        for at in range(0, core.stat().st_size, step):
            hole = os.lseek(source.fileno(), at, os.SEEK_DATA) >= at + step
            out.write(zeros if hole else frame(os.pread(source.fileno(), step, at)))
    return packed


def traced(log):
    """LeakSanitizer cannot work under strace."""
    return ["env", "LSAN_OPTIONS=detect_leaks=0", "strace", "-fyqq", "-s0", "-o", log, "-e",
            "trace=pread64,openat,seccomp,prctl"]


def bytes_read(log, name):
    return sum(map(int, re.findall(rf"pread64\(\d+<[^>]*{name}[^>]*>.* = (\d+)", log.read_text())))


@pytest.fixture(scope="module", params=[False, True], ids=["kernel", "gcore"])
def aborted(request):
    return dump_core(scenes(), "assert", 8, 3, gcore=request.param)


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_core_is_read_alike_in_one_pass(pulsar, environment, tmp_path, aborted, packer):
    plain = pulsar("report", "--core", aborted).json()["crash"]
    assert shown(plain) == [marked("failed_assertion"), marked("main")]
    assert "zero == 42" in plain["message"] and plain["command_line"].endswith("assert 8 3")

    packed, log = pack(aborted, packer), tmp_path / "log"
    crash = run(*traced(log), BUILD / "pulsar", "report", "--core", packed,
                env=environment).json()["crash"]
    assert {**crash, "time": None} == {**plain, "time": None}
    assert 0 < bytes_read(log, packed.name) <= packed.stat().st_size + 16


@needs_kernel_core
@pytest.mark.parametrize("compiler, body, words", [
    ("g++", 'throw std::runtime_error("no room")', "no room"),
    ("gcc", "g_assert_not_reached()", "should not be reached"),
])
def test_last_words_in_the_heap_need_no_second_pass(environment, tmp_path, compiler, body, words):
    source = f"""#include <glib.h>
        #ifdef __cplusplus
        #include <stdexcept>
        #endif
        int main() {{
            void *hole = g_malloc(20000);
            for (int i = 0; i < 200; i++) g_strnfill(100000, 'a' + i % 26);
            g_free(hole);
            {body};
        }}"""
    flags = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    packed = pack(dump_core(compile_victim(source, compiler=compiler, flags=["-w", *flags])))
    log = tmp_path / "log"
    crash = run(*traced(log), BUILD / "pulsar", "report", "--core", packed,
                env=environment).json()["crash"]
    assert words in crash["message"]
    assert bytes_read(log, packed.name) <= packed.stat().st_size + 16


JIT = """#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
int *volatile nowhere;
void *tick(void *none) { for (struct timespec now;;) clock_gettime(CLOCK_MONOTONIC, &now); }
void *through_jit(void *callee) {
    /* push %rbp; mov %rsp,%rbp; call *%rdi */
    char *code = mmap(0, 1 << 22, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\\x55\\x48\\x89\\xe5\\xff\\xd7", 6);
    return ((void *(*)(void *))code)(callee);
}
int main(int aborts) {
    for (int i = 0; i < 400; i++) {
        int *block = malloc(100000);
        for (int j = 0; j < 25000; j += 8) block[j] = rand();
    }
    pthread_create(&(pthread_t){0}, 0, tick, 0);
    pthread_create(&(pthread_t){0}, 0, through_jit, pause);
    usleep(300000);
    return aborts > 1 ? !through_jit(abort) : *nowhere;
}"""


@needs_kernel_core
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86-64")
@pytest.mark.parametrize("arguments, share", [([], 0.2), (["abort"], 1.01)], ids=["fault", "abort"])
def test_frames_in_generated_code_and_the_vdso_cost_no_pass(bed, tmp_path, arguments, share):
    pid = bed.crash(compile_victim(JIT, flags=["-g", "-w", "-pthread"]), *arguments).pid
    [core] = bed.path("/var/lib/systemd/coredump").iterdir()
    log = tmp_path / "log"
    crash = bed.run(*traced(log), "pulsar", "report", "--crash", pid, user=ROOT).json()["crash"]
    assert names(crash)[-1] == "main" and len(crash["threads"]) == 2
    assert 0 < bytes_read(log, "/coredump/core") < core.stat().st_size * share


def test_core_of_two_frames_is_read_whole(pulsar, tmp_path):
    whole = dump_core(scenes(), "fault").read_bytes()
    halves = [tmp_path / "first", tmp_path / "second"]
    halves[0].write_bytes(whole[:100_001])
    halves[1].write_bytes(whole[100_001:])
    (tmp_path / "core").write_bytes(b"".join(pack(half).read_bytes() for half in halves))
    assert shown(pulsar("report", "--core", tmp_path / "core").json()["crash"]) == FAULT_STACK


@needs_kernel_core
@pytest.mark.parametrize("program", [scenes, linked_scenes])
def test_fault_in_a_large_core_is_explained_from_its_start(bed, tmp_path, program):
    pid = bed.crash(program(), "fault", 64, 3).pid
    [core] = bed.path("/var/lib/systemd/coredump").iterdir()
    log = tmp_path / "log"
    crash = bed.run(*traced(log), "pulsar", "report", "--crash", pid, user=ROOT).json()["crash"]
    assert shown(crash) == FAULT_STACK and not crash["gaps"]
    assert crash["cause"]["summary"].startswith("write through a null pointer")
    assert all("idle" in names(group) for group in crash["threads"])
    assert 0 < bytes_read(log, "/coredump/core") < core.stat().st_size / 10


def report_in_64_mib(core, environment):
    """ASan reserves terabytes, so there its own limit stands in, with room for what it adds."""
    sanitized = b"__asan_init" in (BUILD / "pulsar").read_bytes()
    options = f"{environment.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb=192:quarantine_size_mb=8"
    limit = ["env", f"ASAN_OPTIONS={options}"] if sanitized else ["prlimit", f"--data={64 << 20}"]
    return run(*limit, BUILD / "pulsar", "report", "--core", core, env=environment,
               timeout=300).json()["crash"]


@needs_kernel_core
def test_ten_gibibytes_fit_in_bounded_memory(environment):
    victim = compile_victim("""#include <assert.h>
        #include <sys/mman.h>
        int main(int count) {
            for (int i = 0; i < 10; i++)
                *(char *)mmap(0, 1 << 30, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) = 1;
            assert(count == 42);
        }""", flags=["-g"])
    core = dump_core(victim)
    assert core.stat().st_size > 10 << 30
    for each in (core, pack_sparse(core)):
        crash = report_in_64_mib(each, environment)
        assert shown(crash) == [("main", 7)] and "count == 42" in crash["message"]


@needs_kernel_core
def test_thousand_threads_fit_in_bounded_memory(environment):
    crash = report_in_64_mib(pack(dump_core(scenes(), "assert", 64, 1000)), environment)
    assert sum(group["count"] for group in crash["threads"] if "idle" in names(group)) == 1000
    assert "zero == 42" in crash["message"]


@needs_kernel_core
@pytest.mark.parametrize("packed", [False, True])
def test_cut_core_gives_its_top_frame_and_says_why(pulsar, packed):
    core = dump_core(scenes(), "fault", 8)
    core = pack(core) if packed else core
    os.truncate(core, core.stat().st_size // 2)
    crash = pulsar("report", "--core", core).json()["crash"]
    assert shown(crash) == FAULT_STACK[:2]
    assert "cut short" in gaps(crash) and crash["cause"]["kind"] == "null-pointer"


def test_core_that_a_vacuum_punched_out_falls_back_on_the_recorded_frames(bed):
    pid = bed.crash(scenes(), "fault").pid
    bed.run("sh", "-c", "truncate -s0 /var/lib/systemd/coredump/*", user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert shown(crash) == FAULT_STACK and "core: " in gaps(crash)


def test_plumbing_is_folded_with_neither_core_nor_whole_maps(bed):
    pid = bed.crash(linked_scenes(), "handler-aborts").pid
    bed.run("sh", "-c", "rm /var/lib/systemd/coredump/*", user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert crash["stack"][0]["folded"] and crash["stack"][-1]["folded"] == "start-up"
    assert shown(crash)[-3:] == FAULT_STACK and crash["culprit"]["module"] == "scenes"


@pytest.mark.parametrize("contents, complaint", [
    (b"", "is not a core dump"),
    (b"\x28\xb5\x2f\xfd garbage", "is not a core dump"),
    (Path("/bin/true").read_bytes(), "is a program or library"),
    (b"\x7fELF\x01\x01\x01".ljust(16, b"\0") + b"\x04\x00\x03\x00".ljust(64, b"\0"),
     "neither x86-64"),
], ids=["empty", "garbage", "program", "i386"])
def test_file_that_is_no_core_is_refused(pulsar, tmp_path, contents, complaint):
    (tmp_path / "core").write_bytes(contents)
    result = pulsar("report", "--core", tmp_path / "core", check=False)
    assert (result.returncode, result.stdout) == (1, "") and complaint in result.stderr


@needs_kernel_core
def test_core_with_no_list_of_files_uses_the_dynamic_linkers(pulsar):
    core = dump_core(scenes(), "assert")
    core.write_bytes(core.read_bytes().replace(b"ELIFCORE", b"ENONCORE", 1))
    crash = pulsar("report", "--core", core).json()["crash"]
    assert shown(crash) == [marked("failed_assertion"), marked("main")]


def test_unwinder_is_confined_before_it_reads_the_core(environment, tmp_path):
    core, log = dump_core(scenes(), "fault"), tmp_path / "log"
    run(*traced(log), BUILD / "pulsar", "report", "--core", core,
        env=environment)
    before = log.read_text().partition(f"pread64(3<{core}>")[0]
    assert "PR_SET_DUMPABLE, SUID_DUMP_DISABLE" in before
    assert re.search(r"SECCOMP_SET_MODE_FILTER, 0, \{len=\d+.* = 0", before)
    assert not re.search("O_CREAT|O_TMPFILE", log.read_text())


def test_report_outlives_an_unwinder_that_dies(bed):
    pid = bed.crash(scenes(), "fault").pid
    bed.write(f"{layers.prefix()}/libexec/pulsar/pulsar-unwind", "#!/bin/sh\nkill -KILL $$\n")
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert names(crash)[1] == "main" and "died of SIGKILL" in gaps(crash)


ARM = """
static long call(long number, long a, long b, long c, long d) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                  x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}
int *volatile nowhere;
void (*volatile no_function)(void);
void handler(int number) { call(129, call(172, 0, 0, 0, 0), 6, 0, 0); }
void restore(void);
__asm__(".text; .globl restore; restore: mov x8, #139; svc #0");
void leaf(void) { nowhere[6] = 1; }
void middle(void) { SCENE; nowhere = 0; }
void _start(void) { middle(); }
"""
# It brings its own way back from the handler (SA_RESTORER), since QEMU's differs between versions.
HANDLE = """long action[4] = {(long)handler, 0x4000004, (long)restore};
    call(134, 11, (long)action, 0, 8);"""


@pytest.mark.parametrize("scene, top, cause", [
    ("leaf()", "leaf", "write through a null pointer (offset 0x18)"),
    ("no_function()", None, "call through a null function pointer"),
    (HANDLE + "leaf()", "leaf", "write through a null pointer (offset 0x18)"),
], ids=["fault", "null-call", "handler"])
@needs_core_limit
def test_aarch64_core(pulsar, tmp_path, scene, top, cause):
    victim = compile_victim(ARM.replace("SCENE", scene), compiler="clang", flags=[
        "--target=aarch64-linux-gnu", "-g", "-O1", "-fno-inline", "-nostdlib", "-static",
        "-fno-optimize-sibling-calls", "-fuse-ld=lld", "-mbranch-protection=pac-ret",
        "-Wl,--build-id"])
    run("prlimit", f"--core={64 << 20}", "qemu-aarch64", victim, cwd=tmp_path,
        check=False)
    [core] = tmp_path.glob("qemu_*.core")
    crash = pulsar("report", "--core", core).json()["crash"]
    assert names(crash)[:2] == [top, "middle"] and crash["stack"][-1]["function"] == "_start"
    assert crash["cause"]["summary"] == cause
