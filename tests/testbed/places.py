"""The folders that tests read and write."""

import atexit
import fcntl
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PULSAR_BUILD", SOURCE / "build")).resolve()
CACHE = Path(os.environ.get("PULSAR_CACHE", SOURCE / "build-cache")).resolve()


@functools.cache
def shared() -> Path:
    """This run's folder. It has the same path in every bed, and any user may enter it."""
    folder = Path(tempfile.mkdtemp(prefix="pulsar-tests-")).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def scratch(name: str = "scratch") -> Path:
    """A new folder that every user, in a bed or outside, may write to. It ends with the run."""
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=shared()))
    folder.chmod(0o777)
    return folder


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The cache's folder `name`, made by `fill` the first time. Safe for runs side by side."""
    folder = CACHE / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    done = folder.with_name(f"{folder.name}.done")
    with open(folder.with_name(f"{folder.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and folder.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


@functools.cache
def visible(folder: Path) -> Path:
    """A copy of a cached folder for beds, which cannot see the cache. Do not change it."""
    copy = scratch("visible") / folder.name
    linked = ["--link"] if folder.stat().st_dev == shared().stat().st_dev else []
    subprocess.run(["cp", "--archive", *linked, str(folder), str(copy)], check=True)
    return copy
