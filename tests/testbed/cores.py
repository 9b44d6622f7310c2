"""Real cores, from the kernel or from gdb."""

import contextlib
import functools
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .places import scratch
from .process import PATH, Environment, Word, merge, run, words

CRASH_TIMEOUT = 180


@functools.cache
def core_limit_can_rise() -> bool:
    """sudo sets the hard limit to 0, and in most containers not even root can raise it again."""
    return run("prlimit", "--core=unlimited", "true", check=False).returncode == 0


def kernel_writes_cores() -> bool:
    """False where core_pattern sends them elsewhere, or PULSAR_GCORE asks to act as if it did."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    return (pattern in ("core", "core.%p") and core_limit_can_rise()
            and not os.environ.get("PULSAR_GCORE"))


@functools.cache
def holder() -> Path:
    """A copy that beds can see, wherever the checkout is."""
    folder = scratch("holder")
    for name in ("hold.py", "hold_gdb.py"):
        shutil.copy(Path(__file__).with_name(name), folder)
    return folder / "hold.py"


@contextlib.contextmanager
def held_crash(argv: Sequence[Word], *, core: Path | None, env: Environment, cwd: Path | str,
               gcore: bool, user: tuple[str, int] | None = None, enter: Sequence[str] = (),
               meanwhile: Callable[[int], object] | None = None) -> Iterator[tuple[int, int]]:
    """Gives the PID and signal of a program that has crashed but is not yet gone."""
    request = {"argv": words(*argv), "core": core and str(core), "env": merge(env),
               "cwd": str(cwd), "user": user, "gcore": gcore or not kernel_writes_cores()}
    command = [*enter, "/usr/bin/python3", "-IS", str(holder()), json.dumps(request)]
    with tempfile.TemporaryFile() as output, subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=output, bufsize=0,
        env={"PATH": PATH},
    ) as process:

        def answer() -> int:
            assert process.stdout
            ready = select.select([process.stdout], [], [], CRASH_TIMEOUT)[0]
            number = int(process.stdout.readline() or 0) if ready else 0
            if not number:
                output.seek(0)
                raise AssertionError(f"{request['argv']} did not crash: {output.read()[-2000:]!r}")
            return number

        try:
            pid = answer()
            if meanwhile:
                meanwhile(pid)
            yield pid, answer()
        except BaseException:
            # nsenter must live to reap its child, or the bed waits for an init that may never.
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            for holder_pid in children.read_text().split() if enter else [str(process.pid)]:
                os.kill(int(holder_pid), signal.SIGKILL)
            raise


def dump_core(*argv: Word, env: Environment | None = None, cwd: Path | None = None,
              gcore: bool = False, meanwhile: Callable[[int], object] | None = None) -> Path:
    """Runs a program that crashes and returns its core. Needs no bed and no root.

    `gcore` asks for gdb's layout. `meanwhile` gets the PID while the program runs.
    """
    core = scratch("core") / "victim.core"
    with held_crash(argv, core=core, env=merge({"PATH": PATH}, env), cwd=cwd or core.parent,
                    gcore=gcore, meanwhile=meanwhile):
        assert core.exists(), f"{argv[0]!r} left no core"
    return core
