"""Programs that Debian 12 lacks, from conda-forge. Each is a prefix, or None with no micromamba."""

import shutil
from collections.abc import Callable
from pathlib import Path

from .places import cached
from .process import run


def _prefix(name: str, packages: str,
            finish: Callable[[Path], None] = lambda _: None) -> Path | None:
    """Only the packages named: their other dependencies are a gigabyte that no test uses."""
    def install(folder: Path) -> None:
        run("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "prefix", "--no-deps",
            "--override-channels", "--channel", "conda-forge", *packages.split(), timeout=900)
        finish(folder / "prefix")
    return cached(name, install) / "prefix" if shutil.which("micromamba") else None


def _keep_to_the_cpu(prefix: Path) -> None:
    """Swaps llama.cpp's optional back ends for empty ones, so it needs neither MKL nor Vulkan."""
    for backend, short in (("blas", "blas"), ("vulkan", "vk")):
        library = (prefix / f"lib/libggml-{backend}.so.0").resolve()
        library.unlink()
        run("cc", "-shared", "-fPIC", "-o", library, "-xc", "-",
            input=f"void *ggml_backend_{short}_reg(void) {{ return 0; }}")


def llama_cpp() -> Path | None:
    return _prefix("llama.cpp-9222-cpu", "llama.cpp=9222=cpu* libstdcxx", _keep_to_the_cpu)


def podman() -> Path | None:
    """New enough to have Quadlet."""
    return _prefix("podman-5.8.2-alone",
                   "podman=5.8.2 containers-common netavark gpgme=1.18 libassuan=2 libgpg-error "
                   "libseccomp conmon libglib libiconv pcre2")
