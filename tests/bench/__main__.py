"""Times Pulsar beside its peers and prints a Markdown table."""

import argparse
import importlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from testbed import Bed

from .comparison import BENCHMARKS, Comparison, Sample, measure

HEADER = """| Work | Pulsar | Peer | Peer's time | Times faster | Target |
|---|--:|---|--:|--:|---|"""


def figure(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def describe(sample: Sample, size: int | None) -> str:
    parts = [f"{figure(sample.seconds * 1000)} ms"]
    if size:
        parts.append(f"{figure(size / sample.seconds / 1e6)} MB/s")
    if sample.peak_kib:
        parts.append(f"{figure(sample.peak_kib / 1024)} MiB")
    return ", ".join(parts)


def rows(comparison: Comparison, ours: Sample, theirs: list[Sample]) -> Iterator[list[str]]:
    first = [comparison.name, describe(ours, comparison.size)]
    if not theirs:
        yield [*first, "", "", "", ""]
    for peer, sample in zip(comparison.peers, theirs):
        ratio, target = sample.seconds / ours.seconds, comparison.target_for(peer)
        verdict = f"{target:.3g}: {'met' if ratio >= target else '**missed**'}" if target else ""
        yield [*first, peer, describe(sample, comparison.size), figure(ratio), verdict]
        first = ["", ""]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="run those whose FILE.FUNCTION holds one of these")
    parser.add_argument("--list", action="store_true", help="name the benchmarks")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--seconds", type=float, default=3, help="to spend on each comparison")
    options = parser.parse_args()

    for file in sorted(Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(f"bench.{file.stem}")
    named = {f"{each.__module__.removeprefix('bench.bench_')}.{each.__name__}": each
             for each in BENCHMARKS}
    chosen = [name for name in named if any(part in name for part in options.names or [""])]
    if not chosen:
        parser.error(f"no such benchmark; there are: {', '.join(named)}")
    if options.list:
        print(*chosen, sep="\n")
        return 0

    status = 0
    print(HEADER)
    for name in chosen:
        try:
            with Bed() as bed:
                for comparison in named[name](bed):
                    ours, *theirs = measure(bed, [comparison.pulsar, *comparison.peers.values()],
                                            options.seconds, options.cpu)
                    for row in rows(comparison, ours, theirs):
                        print("|", " | ".join(row), "|", flush=True)
        except Exception:
            print(f"{name} failed:\n{traceback.format_exc()}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
