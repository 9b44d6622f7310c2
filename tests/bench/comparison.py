"""What a benchmark declares, and how it is timed."""

import functools
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testbed import TESTER, Bed, User, compile_victim, scratch
from testbed.process import Environment, Word

FEWEST_ROUNDS = 3
MOST_ROUNDS = 51


class Command:
    """A program timed from its start to its end, inside the bed.

    Its output must hold `expect` and it must exit with `status`, so that a failure is never timed
    as a fast success. `before` runs untimed before each round.
    """

    def __init__(self, *argv: Word, expect: str = "", status: int = 0, stdin: Path | None = None,
                 user: User = TESTER, env: Environment | None = None, cwd: str | None = None,
                 before: Callable[[], object] | None = None) -> None:
        self.argv, self.expect, self.status, self.stdin = argv, expect, status, stdin
        self.user, self.env, self.cwd, self.before = user, env, cwd, before


# A function takes its own time and returns it in seconds: for a latency, or a warm server.
Contender = Command | Callable[[], float]


@dataclass
class Comparison:
    """`target` is how many times faster than each peer Pulsar should be, or one per peer.

    A peer with no target is there for scale. `size` in bytes adds a rate.
    """

    name: str
    pulsar: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    target: float | dict[str, float] | None = 2.0
    size: int | None = None

    def target_for(self, peer: str) -> float | None:
        return self.target.get(peer) if isinstance(self.target, dict) else self.target


Benchmark = Callable[[Bed], Iterator[Comparison]]
BENCHMARKS: list[Benchmark] = []


def benchmark(function: Benchmark) -> Benchmark:
    """Registers a function that gets a new bed. Each comparison is timed as it is yielded."""
    BENCHMARKS.append(function)
    return function


@dataclass
class Sample:
    seconds: float
    peak_kib: int | None = None


@functools.cache
def stopwatch() -> Path:
    return compile_victim(Path(__file__).with_name("stopwatch.c"), flags=["-O2", "-D_GNU_SOURCE"])


def sample(bed: Bed, contender: Contender, folder: Path, by_cpu: bool) -> Sample:
    if not isinstance(contender, Command):
        return Sample(contender())
    if contender.before:
        contender.before()
    result, output = folder / "result", folder / "output"
    result.unlink(missing_ok=True)
    command = bed.command(stopwatch(), result, *contender.argv, user=contender.user,
                          env=contender.env, cwd=contender.cwd)
    with open(contender.stdin or os.devnull, "rb") as stdin, output.open("wb") as stdout:
        status = subprocess.call(command, stdin=stdin, stdout=stdout, stderr=stdout)
    said = output.read_bytes()
    if status != contender.status or contender.expect.encode() not in said:
        raise AssertionError(f"{contender.argv} should say {contender.expect!r} and exit with "
                             f"{contender.status}, but exited with {status}: {said[-2000:]!r}")
    wall, cpu, peak_kib = result.read_text().split()
    return Sample(float(cpu if by_cpu else wall), int(peak_kib))


def measure(bed: Bed, contenders: Sequence[Contender], budget: float,
            by_cpu: bool) -> list[Sample]:
    """The median time and the peak memory of each. They take turns, so noise hits all alike."""
    folder = scratch("bench")
    for contender in contenders:
        sample(bed, contender, folder, by_cpu)  # warms the page cache
    rounds: list[list[Sample]] = []
    deadline = time.monotonic() + budget
    while len(rounds) < FEWEST_ROUNDS or (time.monotonic() < deadline
                                          and len(rounds) < MOST_ROUNDS):
        rounds.append([sample(bed, contender, folder, by_cpu) for contender in contenders])
    return [Sample(statistics.median(one.seconds for one in samples),
                   max(one.peak_kib or 0 for one in samples) or None) for samples in zip(*rounds)]
