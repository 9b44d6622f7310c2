"""Freshly bootstrapped Debian systems, for tests that this machine's leftovers would spoil."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from .places import cached
from .process import PATH, Word, run, words

# Writes go to a layer that is thrown away. /proc/sys is read-only, so that a package's
# scripts cannot set the host's core_pattern.
ENTER = """
root=$1 layer=$2
shift 2
if [ "$layer" ]; then
    mkdir -p "$layer/upper" "$layer/work" "$layer/root"
    cd "$layer"
    mount -t overlay root -o "lowerdir=$root,upperdir=upper,workdir=work" root
    cd root
else
    mount --bind "$root" "$root"
    cd "$root"
fi
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount --rbind /dev dev
mount --rbind /sys sys
mount -t tmpfs -o mode=755 run run
mount -t tmpfs tmp tmp
while [ "$1" != -- ]; do
    mkdir -p ".$2"
    mount --bind "$1" ".$2"
    shift 2
done
shift
mount --move . /
exec chroot . "$@"
"""


def mirror() -> str:
    """The Debian mirror that this machine's apt uses."""
    listed = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").stdout
    assert listed, "apt knows no Debian mirror; run apt-get update"
    return listed.split()[0]


def debian_root(suite: str, packages: Sequence[str] = (), options: Sequence[str] = ()) -> Path:
    """A cached root with apt and `packages`; `options` go to mmdebstrap. Do not change it."""
    key = hashlib.sha256(repr((sorted(packages), list(options))).encode()).hexdigest()[:12]

    def bootstrap(folder: Path) -> None:
        run("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
            "mmdebstrap", "--variant=apt", f"--include={','.join(['apt', *packages])}",
            "--dpkgopt=force-unsafe-io", *options, suite, folder / "root", mirror(), timeout=3600)

    return cached(f"roots/{suite}-{key}", bootstrap) / "root"


def in_root(root: Path, layer: Path | None, *argv: Word, binds: dict[Path, str] | None = None,
            network: bool = False) -> list[str]:
    """The command line that runs `argv` as root in `root`, with an almost empty environment.

    Changes are kept in the folder `layer` (as layer/upper/...), where a later call finds them.
    With no layer they are made in `root`, which must then be a copy.
    `binds` maps the host's folders to paths inside.
    """
    pairs = [str(path) for pair in (binds or {}).items() for path in pair]
    return words("env", "-i", f"PATH={PATH}", "HOME=/root", "LANG=C.UTF-8",
                 "unshare", "--mount", "--pid", "--uts", "--ipc", *([] if network else ["--net"]),
                 "--fork", "--kill-child", "sh", "-ec", ENTER, "sh", root, layer or "", *pairs,
                 "--", *argv)
