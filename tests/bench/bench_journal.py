"""Listing and finding crashes in a journal of a million lines.

Five crashes are real. The rest are their entries logged again as 20 programs, each with its own
PID, arguments and addresses.
"""

from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import Bed, compile_victim
from testbed.entries import crash_fields
from testbed.process import Word

VICTIM = """#include <stdio.h>
int main(void) { fputs("full\\n", stderr); return *(volatile int *)0; }"""
PROGRAMS = 20
BATCH = 100


def log_lines(bed: Bed, count: int) -> None:
    bed.run("sh", "-c", 'seq -f "request %.0f served" "$0" | systemd-cat -t server', count,
            timeout=900)


def copy_of(fields: dict[str, Word], number: int) -> dict[str, Word]:
    name, pid = f"program{number % PROGRAMS}", 1_000_000 + number
    return {**fields, "COREDUMP_PID": pid, "COREDUMP_COMM": name,
            "COREDUMP_EXE": f"/usr/bin/{name}", "COREDUMP_CMDLINE": f"{name} --job {number}",
            **{field: str(fields[field]).replace("7f", f"{number:04x}") + f"\n{pid}"
               for field in ("MESSAGE", "COREDUMP_PROC_MAPS", "COREDUMP_PROC_STATUS")}}


def listing(count: int) -> Comparison:
    return Comparison(f"List {count:,} crashes among a million lines",
                      Command("pulsar", "doctor", "crashes", expect=f"{count} crashes"),
                      {"`coredumpctl list`": Command("coredumpctl", "list", expect="tiles")})


@benchmark
def crashes(bed: Bed) -> Iterator[Comparison]:
    real = []
    for number in range(5):
        real.append(bed.crash(compile_victim(VICTIM, name=f"tiles{number}")))
        log_lines(bed, 200_000)
    bed.sync_journal()
    yield listing(len(real))

    fields, logged = crash_fields(bed, real[0]), len(real)
    for count in (300, 10_000):
        for start in range(logged, count, BATCH):
            bed.log(*(copy_of(fields, each) for each in range(start, min(start + BATCH, count))))
        logged = count
        yield listing(count)

    for name, pid in (("the oldest", real[0].pid), ("the latest", 1_000_000 + logged - 1)):
        yield Comparison(f"Report on {name} of {logged:,} crashes",
                         Command("pulsar", "report", "--crash", pid, "--text", expect="SIGSEGV"),
                         {"`coredumpctl info`": Command("coredumpctl", "info", pid, expect="SEGV")},
                         target=None)
