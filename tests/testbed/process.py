"""Running programs, waiting for them, and collecting what the sanitizers said."""

import functools
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .places import scratch

T = TypeVar("T")
Word = str | bytes | int | Path
Environment = Mapping[str, str | Path | None]

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
TIMEOUT = 60.0
SANITIZER_FAULT = 86
SANITIZER_REPORT = re.compile(r"^(==\d+==ERROR: \w+Sanitizer|\S+:\d+:\d+: runtime error: )", re.M)


@dataclass
class Result:
    """A finished command. Bytes that are not UTF-8 are kept as surrogates."""

    returncode: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        return json.loads(self.stdout)


@functools.cache
def sanitizer_folder() -> Path:
    return scratch("sanitizer")


def sanitizer_environment() -> dict[str, str]:
    """Sends reports to files, so that one from a service or a child is not lost."""
    # Sanitizers would otherwise lower the core size limit, which Pulsar reads and passes on.
    common = f"log_path={sanitizer_folder()}/report:exitcode={SANITIZER_FAULT}:disable_coredump=0"
    return {
        "ASAN_OPTIONS": common,
        "UBSAN_OPTIONS": f"{common}:halt_on_error=1:print_stacktrace=1",
        "G_SLICE": "always-malloc",
        "G_DEBUG": "fatal-criticals",
    }


def take_sanitizer_reports() -> str:
    """What was reported since the last call."""
    reports = ""
    for file in sorted(sanitizer_folder().iterdir()):
        text = file.read_text(errors="replace")
        file.unlink()
        if SANITIZER_REPORT.search(text):
            reports += text
    return reports


def words(*argv: Word) -> list[str]:
    return [str(word) if isinstance(word, int) else os.fsdecode(word) for word in argv]


def merge(*environments: Environment | None) -> dict[str, str]:
    """Later ones win, and a value of None removes a variable."""
    merged = {name: value for each in environments for name, value in (each or {}).items()}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*argv: Word, env: Environment | None = None, cwd: Path | str | None = None,
        input: str | bytes = b"", check: bool = True, timeout: float = TIMEOUT) -> Result:
    """Runs a command to its end. With `check` it must succeed. `env` is its whole environment."""
    done = subprocess.run(words(*argv), env=None if env is None else merge(env), cwd=cwd,
                          input=os.fsencode(input), capture_output=True, timeout=timeout)
    result = Result(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
    faulted = result.returncode == SANITIZER_FAULT
    if faulted or (check and result.returncode != 0):
        raise AssertionError(f"{' '.join(words(*argv))}\nexited with {result.returncode}:\n"
                             f"{result.stdout[-2000:]}{result.stderr}{take_sanitizer_reports()}")
    return result


def wait_for(condition: Callable[[], T | None], what: str = "the condition",
             timeout: float = 30.0) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
