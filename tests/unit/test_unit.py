"""Runs each case of the C unit tests, so that one command counts every test."""

import json

import pytest

from testbed import BUILD, run


def cases():
    for program in json.loads((BUILD / "meson-info/intro-tests.json").read_text()):
        for line in run(*program["cmd"], "-l").stdout.splitlines():
            if path := line.partition("/")[2]:
                yield pytest.param(program, f"/{path}", id=path)


@pytest.mark.parametrize("program, path", cases())
def test_case(program, path, environment):
    output = run(*program["cmd"], "-p", path, env=environment | program["env"], timeout=300).stdout
    if "# SKIP" in output:
        pytest.skip(output.partition("# SKIP")[2].splitlines()[0])
    assert f"ok 1 {path}" in output
