"""The commands that describe the machine."""

from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import Bed


@benchmark
def machine(bed: Bed) -> Iterator[Comparison]:
    yield Comparison("Describe the machine", Command("pulsar", "manifest", expect="systemd"),
                     {"`dpkg-query -W systemd`":
                      Command("dpkg-query", "-W", "systemd", expect="systemd")})
    yield Comparison("Check core handling",
                     Command("pulsar", "doctor", "core-pattern", "core-storage", expect="cores"),
                     {"`systemd-analyze cat-config`":
                      Command("systemd-analyze", "cat-config", "systemd/coredump.conf")})
