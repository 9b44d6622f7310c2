"""What a bed lays over /usr: the build as installed, and systemd-coredump."""

import functools
import json
import shutil
from pathlib import Path

from .places import BUILD, cached, scratch
from .process import run


@functools.cache
def prefix() -> Path:
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return Path(next(option["value"] for option in options if option["name"] == "prefix"))


@functools.cache
def staged_install() -> Path:
    """The build folder as `meson install --destdir` leaves it."""
    folder = scratch("install")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return folder


@functools.cache
def coredump_package() -> Path:
    """Unpacked, never installed: installing it rewrites core_pattern for the whole machine."""
    layer = scratch("coredump")
    (layer / "usr").mkdir()
    if Path("/usr/lib/systemd/systemd-coredump").exists():
        return layer
    version = run("dpkg-query", "--show", "--showformat=${Version}", "systemd").stdout

    def unpack(folder: Path) -> None:
        run("apt-get", "download", f"systemd-coredump={version}", cwd=folder, timeout=300)
        run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)

    package = cached(f"systemd-coredump-{version}", unpack)
    shutil.copytree(package / "usr", layer / "usr", symlinks=True, dirs_exist_ok=True)
    if (package / "lib").exists():
        shutil.copytree(package / "lib", layer / "usr/lib", symlinks=True, dirs_exist_ok=True)
    return layer
