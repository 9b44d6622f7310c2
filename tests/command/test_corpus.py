"""Every crash of the corpus gets the right cause, line and last words, whichever way it came."""

import json

import pytest
from needs import needs_kernel_core

from corpus.cases import CASES
from corpus.debugger import disagreement, gdb_frames, place_of
from schema import validate

# gdb cannot hold a process that seccomp kills, and takes minutes over a sanitizer's shadow memory.
BEYOND_GDB = {"forbidden-call", "use-after-free"}


def check(case, report):
    validate(report)
    crash = report["crash"]
    assert crash["cause"]["kind"] == case.kind, crash["cause"]
    assert crash["cause"]["evidence"]
    if case.line:
        assert place_of(crash["culprit"]) == case.line
    if case.words:
        assert case.words in crash["message"]


@pytest.mark.parametrize("case", [
    pytest.param(case, id=case.label, marks=[needs_kernel_core] if case.name in BEYOND_GDB else [])
    for case in CASES])
def test_crash_from_the_journal_is_explained_and_agrees_with_gdb(module_bed, case):
    pid = case.crash(module_bed).pid
    report = module_bed.pulsar("report", "--crash", pid).json()
    check(case, report)
    problem = disagreement(report["crash"]["stack"], gdb_frames(module_bed, pid))
    assert not problem, problem


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.label)
def test_caught_crash_is_explained(module_bed, case):
    variables = [f"{name}={value}" for name, value in case.env.items()]
    result = module_bed.pulsar("catch", "--json", "--", "env", *variables, *case.argv(),
                               check=False)
    assert result.returncode > 128
    check(case, json.loads(result.stderr[result.stderr.index('\n{\n  "report"'):]))
