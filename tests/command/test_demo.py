"""`pulsar demo` shows a real report with or without systemd-coredump."""

import re

from testbed import ROOT

HEADLINE = "pulsar-demo crashed: write through a null pointer (offset 0x18) in evict, tiles.c:"


def test_without_systemd_coredump_it_catches_the_crash_and_says_how_to_get_more(bed):
    assert bed.run("stat", "-fc", "%T", "/proc/sys/kernel/core_pattern").stdout != "proc\n"
    bed.run("sh", "-c", "echo core >/proc/sys/kernel/core_pattern", user=ROOT)
    result = bed.pulsar("demo")
    assert result.stdout.startswith(HEADLINE) and result.stderr == ""
    assert "--token <secret-1>" in result.stdout and "made-up" not in result.stdout
    assert re.search(r"notification.*systemd-coredump", result.stdout, re.S)
    assert not list(bed.path("/home/tester").glob("core*"))
