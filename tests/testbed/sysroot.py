"""A real ostree sysroot in a folder, with a remote."""

import os
import struct
from pathlib import Path

from .bed import Bed
from .process import Word, run

BRANCH = "demo/stable"


class Sysroot:
    def __init__(self, folder: Path) -> None:
        self.path, self.remote, self.tree = folder / "sysroot", folder / "remote", folder / "tree"
        for name in ("usr/lib/modules/6.1/vmlinuz", "usr/etc/motd", "usr/lib/os-release"):
            (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / name).write_text("ID=demo\nPRETTY_NAME=Demo\n")
        self.path.mkdir()
        self.repo = f"--repo={self.path}/ostree/repo"
        self.env = {"PATH": os.environ["PATH"], "OSTREE_SYSROOT": str(self.path),
                    "OSTREE_SYSROOT_DEBUG": "mutable-deployments,no-xattrs"}
        self.ostree("init", f"--repo={self.remote}", "--mode=archive")
        self.ostree("admin", "init-fs", self.path)
        self.ostree("admin", "os-init", "demo")
        self.ostree("config", self.repo, "set", "core.fsync", "false")
        self.ostree("remote", "add", self.repo, "--no-gpg-verify", "up", f"file://{self.remote}")

    def ostree(self, *argv: Word) -> str:
        return run("ostree", *argv, env=self.env).stdout

    def publish(self, version: int) -> str:
        (self.tree / "usr/version").write_text(str(version))
        checksum = self.ostree("commit", f"--repo={self.remote}", "-b", BRANCH, self.tree,
                               f"--add-metadata-string=version={version}", "--no-xattrs",
                               f"--timestamp=2024-01-{version:02} 00:00:00 +0000")
        self.ostree("summary", f"--repo={self.remote}", "-u")
        return checksum.strip()

    def deploy(self, version: int) -> str:
        checksum = self.publish(version)
        self.ostree("pull", self.repo, "up", BRANCH)
        self.ostree("admin", "deploy", "--os=demo", "--retain", f"up:{BRANCH}")
        return checksum

    def mark_booted(self, bed: Bed, checksum: str) -> None:
        # What ostree's initramfs leaves: a GVariant a{sv} that names the root's folder.
        root = (self.path / f"ostree/deploy/demo/deploy/{checksum}.0").stat()
        key = b"backing-root-device-inode\0"
        entry = key.ljust(32, b"\0") + struct.pack("=QQ", root.st_dev, root.st_ino) + b"\0(tt)"
        bed.write("/run/ostree-booted", entry + bytes([len(key), len(entry) + 1]))
