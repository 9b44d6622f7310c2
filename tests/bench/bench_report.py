"""The other ways to a report: as JSON, of a program that no package owns, of a file, and caught."""

import shutil
from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import TESTER, Bed, dump_core, scratch
from unwinding import scenes

from .bench_unwind import EU_STACK, GDB, LINE, eu_stack, gdb, report

RUN_IN_GDB = "gdb, `run` and `bt 64`"
BATCH = ("gdb", "-batch", "-nx")
CHATTER = 'seq -f "fetched tile %g of zoom 12 from the cache" 50000; exec "$0" assert'


@benchmark
def other_programs(bed: Bed) -> Iterator[Comparison]:
    built = bed.write(f"{TESTER.home}/src/scenes", scenes())
    pid = bed.crash(built, "fault").pid
    peers = {GDB: gdb(pid), EU_STACK: eu_stack(pid)}
    target = {GDB: 5.0, EU_STACK: 2.0}
    yield Comparison("Fault of a program built at home", report(pid), {**peers}, target)
    yield Comparison("The same as JSON",
                     Command("pulsar", "report", "--crash", pid, expect="scenes.c"), {**peers},
                     target)

    pid = bed.crash("sh", "-c", CHATTER, built).pid
    yield Comparison("Abort after 50,000 log lines", report(pid),
                     {GDB: gdb(pid), EU_STACK: eu_stack(pid)}, target)

    for name, *argv in [
            ("Python", "python3", "-c", "import ctypes; ctypes.string_at(0)"),
            ("Perl", "perl", "-e", "unpack 'p', pack 'Q', 8")]:
        pid = bed.crash(*argv).pid
        peers = {GDB: gdb(pid), EU_STACK: eu_stack(pid)}
        for peer in peers.values():
            peer.expect = "strlen"
        yield Comparison(f"Fault in Debian's {name}", report(pid, "strlen"), {**peers}, target)


@benchmark
def without_journal(bed: Bed) -> Iterator[Comparison]:
    core = shutil.copy(dump_core(scenes(), "assert"), scratch("core"))
    shutil.chown(core, TESTER.uid)
    yield Comparison(
        "`report --core`", Command("pulsar", "report", "--core", core, "--text", expect=LINE),
        {"gdb, `bt 64`": Command(*BATCH, "-ex", "bt 64", scenes(), core, expect=LINE),
         "`eu-stack -i -s`": Command("eu-stack", "-i", "-s", "--core", core, expect=LINE)})
    yield Comparison(
        "`catch` an abort",
        Command("pulsar", "catch", "--", scenes(), "assert", expect=LINE, status=134),
        {RUN_IN_GDB: Command(*BATCH, "-ex", "run", "-ex", "bt 64", "--args", scenes(), "assert",
                             expect=LINE)})
    work = ("sh", "-c", "for i in $(seq 200); do /bin/true; done")
    yield Comparison("`catch` 200 processes that do not crash",
                     Command("pulsar", "catch", "--", *work), {"Unwatched": Command(*work)},
                     target=None)
