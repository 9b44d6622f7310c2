"""Programs that take an agent's place, for the tests of agents."""

import functools
import json
import os
from pathlib import Path
from typing import Any

import pytest

from testbed import run, scratch
from testbed.process import PATH

HIDDEN = {"claude", "codex", "gemini", "opencode", "aider", "toolbox"}
RECORDER = """#!/usr/bin/python3 -IS
import json, os, sys
with open({log!r}, "a") as log:
    print(json.dumps({{"argv": sys.argv, "cwd": os.getcwd(), "env": dict(os.environ),
                      "cgroup": open("/proc/self/cgroup").read()}}), file=log)
{then}
"""


class Recorder:
    """The text of a program that notes how it was started, and then runs `then`."""

    def __init__(self, then: str = "") -> None:
        self.log = scratch("recorder") / "calls"
        self.text = RECORDER.format(log=str(self.log), then=then)

    def calls(self) -> list[dict[str, Any]]:
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [json.loads(line) for line in lines]


def put(path: Path, text: str, mode: int = 0o644) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    path.chmod(mode)
    return path


def stand_in(path: Path, then: str = "") -> Recorder:
    recorder = Recorder(then)
    put(path, recorder.text, 0o755)
    return recorder


@functools.cache
def _programs_but_agents() -> Path:
    folder = scratch("programs")
    found = {program.name: program for each in reversed(PATH.split(":"))
             for program in Path(each).glob("*") if program.name not in HIDDEN}
    for name, program in found.items():
        (folder / name).symlink_to(program)
    return folder


def without_agents(environment: dict[str, str]) -> dict[str, str]:
    """`environment`, in which neither PATH nor the login shell finds this machine's own agents."""
    put(Path(environment["HOME"], ".profile"), f"PATH='{_programs_but_agents()}'\n")
    return {**environment, "PATH": str(_programs_but_agents())}


def needs_node(major: int) -> None:
    version = run("node", "--version").stdout.strip()
    if int(version.lstrip("v").split(".")[0]) < major:
        pytest.skip(f"this needs Node.js {major}, and the system has {version}")


def snapshot(folder: Path) -> dict[str, object]:
    """Every name beneath `folder`, with its bytes or its target."""
    found: dict[str, object] = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            found[str(path.relative_to(folder))] = (
                os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
    return found
