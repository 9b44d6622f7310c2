"""The whole text report, beside the ways to get a stack with lines from the same crash."""

from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import ROOT, Bed
from unwinding import linked_scenes

GDB = "`coredumpctl debug`, `bt 64`"
EU_STACK = "`coredumpctl dump`, `eu-stack -i -s`"
ZSTD = "`zstd -t`"
INSTALLED = "/usr/local/bin/scenes"
LINE = "scenes.c:"
GIB = 1024


def install(bed: Bed) -> None:
    bed.run("cp", linked_scenes(), INSTALLED, user=ROOT)


def report(pid: int, expect: str = LINE) -> Command:
    return Command("pulsar", "report", "--crash", pid, "--text", expect=expect)


def gdb(pid: int) -> Command:
    return Command("coredumpctl", "debug", pid, "--debugger-arguments",
                   "-batch -nx -ex 'bt 64'", expect=LINE)


def eu_stack(pid: int) -> Command:
    script = ('f=$(mktemp -p /var/tmp) && coredumpctl dump "$0" -o "$f" && '
              'eu-stack -i -s -n 64 -e "$1" --core "$f"; rm "$f"')
    return Command("sh", "-c", script, pid, INSTALLED, expect=LINE)


def zstd(bed: Bed, pid: int) -> Command:
    [entry] = bed.journal(f"COREDUMP_PID={pid}")
    return Command("zstd", "-t", entry["COREDUMP_FILENAME"], expect="bytes")


@benchmark
def small_crashes(bed: Bed) -> Iterator[Comparison]:
    install(bed)
    for name, *argv in [("Small abort", "assert"), ("Small fault", "fault"),
                        ("Small fault inside libc", "in-libc"),
                        ("Small fault, 50 threads", "fault", "0", "50"),
                        ("Stack overflow", "overflow")]:
        pid = bed.crash(INSTALLED, *argv).pid
        yield Comparison(name, report(pid), {GDB: gdb(pid), EU_STACK: eu_stack(pid)},
                         target={GDB: 5, EU_STACK: 2})


@benchmark
def large_cores(bed: Bed) -> Iterator[Comparison]:
    install(bed)
    pid = bed.crash(INSTALLED, "fault", GIB).pid
    yield Comparison("Fault, 1 GiB core", report(pid), {GDB: gdb(pid), EU_STACK: eu_stack(pid)},
                     target={GDB: 20, EU_STACK: 2})

    pid = bed.crash(INSTALLED, "assert", GIB).pid
    yield Comparison("Abort, 1 GiB core", report(pid, "zero == 42"),
                     {ZSTD: zstd(bed, pid), GDB: gdb(pid)}, target={ZSTD: 1 / 1.2})

    pid = bed.crash(INSTALLED, "assert", GIB, 1000).pid
    yield Comparison("Abort, 1 GiB core, 1,000 threads", report(pid, "zero == 42"),
                     {ZSTD: zstd(bed, pid), GDB: gdb(pid)}, target={ZSTD: 1 / 1.2})
