"""The Debian 13 system that both the virtual machine and GNOME Shell run from."""

from pathlib import Path

from .roots import debian_root

PACKAGES = """
    linux-image-cloud-amd64 qemu-guest-agent udev zstd
    systemd systemd-sysv systemd-coredump dbus dbus-user-session libpam-systemd passwd procps
    gnome-shell gnome-terminal libgl1-mesa-dri librsvg2-common fonts-cantarell fonts-dejavu-core
    dunst xvfb libnotify4 libjansson4 libdw1t64
    bubblewrap passt git curl iproute2 polkitd
""".split()
UNUSED = ["doc", "help", "info", "locale", "man"]


def debian13() -> Path:
    return debian_root("trixie", PACKAGES,
                       [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in UNUSED])
