"""The cost that every command pays before it does anything."""

from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import Bed


@benchmark
def version(bed: Bed) -> Iterator[Comparison]:
    yield Comparison("Start and exit", Command("pulsar", "--version", expect="pulsar"),
                     {"`coredumpctl --version`": Command("coredumpctl", "--version")})
