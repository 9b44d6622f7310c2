"""How soon a crash is announced, and what the watcher costs while it stays.

A delay runs from journald's own stamp on the entry to the bus monitor's stamp on the Notify call.
The peers are the two usual shapes of a watcher made from systemd's tools. They name no cause.
"""

import functools
import itertools
import re
import time
from collections.abc import Iterator
from unittest import mock

from bench import Comparison, benchmark
from bench.bench_journal import copy_of
from testbed import ROOT, Bed, wait_for
from testbed.entries import crash_fields
from testbed.session import NULL_WRITE, PATH_UNIT, SERVICE, Session

CORES = "/var/lib/systemd/coredump"
LARGE = """
#include <stdlib.h>
int main(void) {
    size_t count = (1ul << 30) / sizeof(long);
    volatile long *heap = malloc(count * sizeof(long));
    for (size_t i = 0; i < count; i++)
        heap[i] = i % 8 ? 0 : random();
    *(volatile int *)0 = 1;
}"""
FOLLOWER = """
journalctl -f -n0 -o cat --output-fields=COREDUMP_COMM MESSAGE_ID=fc2e22bc6ee647b6b90729ab34a250b1 |
    while read -r name; do notify-send "$name crashed"; done"""
SLEEPER = """
sleep 3; notify-send "$(coredumpctl -1 info | sed -n 's|.*Executable: .*/||p') crashed" """
SETTLE = 0.6  # seconds; past journald's 250 ms, so that no earlier line hurries the next
numbers = itertools.count()


def delay(session: Session, source: str, prefix: str) -> float:
    """Crashes a new program, since one that was announced is not announced again."""
    name = f"{prefix}{next(numbers)}"
    program = session.install(name, source)
    time.sleep(SETTLE)
    # Syncing would wake the journal's readers, which nothing does on a real machine.
    with mock.patch.object(session.bed, "sync_journal"):
        crash = session.bed.crash(program)
    wait_for(lambda: f"{name} crashed" in session.titles(), "the notification")
    [entry] = session.bed.journal(f"COREDUMP_PID={crash.pid}")
    return session.desktop.notifications()[-1].time - int(entry["__REALTIME_TIMESTAMP"]) / 1e6


def pulsar(session: Session, source: str, running: bool) -> float:
    session.bed.run("find", CORES, "-type", "f", "-delete", user=ROOT)
    session.bed.systemctl("start", SERVICE if running else PATH_UNIT)
    seconds = delay(session, source, "tiles")
    session.bed.systemctl("stop", PATH_UNIT, SERVICE)
    return seconds


def peer(session: Session, source: str, *unit: str) -> float:
    session.bed.run("systemd-run", "--user", "--collect", "--unit=peer", *unit)
    seconds = delay(session, source, "peer")
    session.bed.systemctl("stop", "peer.*")
    return seconds


@benchmark
def notification(bed: Bed) -> Iterator[Comparison]:
    session = Session(bed)
    bed.systemctl("stop", PATH_UNIT)
    bed.pulsar("crashes", "ignore", "add", "peer*")
    follower, sleeper = "`journalctl -f` into `notify-send`", "A path unit that waits 3 s"
    for name, source, running in [("first crash of the boot", NULL_WRITE, False),
                                  ("a later crash", NULL_WRITE, True),
                                  ("1 GiB core", LARGE, True)]:
        peers = {
            follower: functools.partial(peer, session, source, "sh", "-c", FOLLOWER),
            sleeper: functools.partial(peer, session, source,
                                       f"--path-property=PathChanged={CORES}", "sh", "-c", SLEEPER)}
        if source == LARGE:
            del peers[sleeper]  # its wait starts before the core is written
        yield Comparison(f"Journal entry to notification, {name}",
                         functools.partial(pulsar, session, source, running), dict(peers),
                         target={follower: 2, sleeper: 10})


def print_reading(what: str, value: str, target: str = "", met: bool = True) -> None:
    """A row for a figure that is no time."""
    verdict = f"{target}: {'met' if met else '**missed**'}" if target else ""
    print(f"| {what} | {value} | | | | {verdict} |", flush=True)


def print_memory(session: Session, when: str) -> None:
    """Anonymous memory: the rest is libraries and journal files, which the page cache shares."""
    status = session.bed.run("cat", f"/proc/{session.watcher()}/status").stdout
    [kib] = re.findall(r"RssAnon:\s+(\d+)", status)
    mib = int(kib) / 1024
    print_reading(f"Watcher's private memory {when}", f"{mib:.2f} MiB", "under 8 MiB", mib < 8)


@benchmark
def footprint(bed: Bed) -> Iterator[Comparison]:
    """One crash is real. The rest are its entry logged again, as 20 programs."""
    session = Session(bed)
    fields = crash_fields(bed, session.crash("tiles"))
    session.titles(1)
    watcher = session.watcher()
    print_memory(session, "after 1 crash")

    for start, count in itertools.pairwise([0, 1000, 10_000]):
        for batch in range(start, count, 100):
            bed.log(*(copy_of(fields, number) for number in range(batch, batch + 100)))
        # Crashes are judged in order, so this verdict comes after all the others.
        before = session.ledger().read_text().count("=agent-run")
        session.crash(f"last{count}", unit="pulsar-agent-0.scope")
        wait_for(lambda: session.ledger().read_text().count("=agent-run") > before, timeout=300)
        print_memory(session, f"after {count:,} crashes")

    wait_for(lambda: "=none" not in session.ledger().read_text(), "the summary", timeout=120)
    time.sleep(20)  # GLib ends an idle worker thread after 15 s
    before = session.wakeups(watcher)
    time.sleep(30)
    wakeups = session.wakeups(watcher) - before
    assert session.watcher() == watcher
    print_reading("Watcher's wake-ups in 30 quiet seconds", str(wakeups), "none", not wakeups)
    yield from ()
