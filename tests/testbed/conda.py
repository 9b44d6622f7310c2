"""Programs that Debian 12 lacks, from conda-forge. Each is a prefix, or None with no micromamba."""

import shutil
from pathlib import Path

from .places import cached
from .process import run


def _prefix(name: str, package: str) -> Path | None:
    def install(folder: Path) -> None:
        run("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "prefix",
            "--override-channels", "--channel", "conda-forge", package, timeout=900)
    return cached(name, install) / "prefix" if shutil.which("micromamba") else None


def llama_cpp() -> Path | None:
    return _prefix("llama.cpp-9222", "llama.cpp=9222=cpu*")


def podman() -> Path | None:
    """New enough to have Quadlet."""
    return _prefix("podman-5.8.2", "podman=5.8.2")
