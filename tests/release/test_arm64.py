"""A cross build: its unit tests under qemu-user, and real crashes on an emulated machine."""

import json
import re
import shutil
import zlib

import pytest

from testbed import SOURCE, run, scratch
from testbed.places import cached
from testbed.roots import mirror

PATIENCE = 1800
LIBRARIES = "usr/lib/aarch64-linux-gnu"
CROSS_FILE = """
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot={root}', '-B{root}/{libraries}', '-L{root}/{libraries}',
     '-Wl,-rpath-link={root}/{libraries}:{root}/lib/aarch64-linux-gnu']
ar = 'aarch64-linux-gnu-ar'
pkgconfig = 'pkgconf'
exe_wrapper = ['qemu-aarch64', '-L', '{root}']

[properties]
sys_root = '{root}'
pkg_config_libdir = ['{root}/{libraries}/pkgconfig', '{root}/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""
INIT = """#!/bin/busybox sh
/bin/busybox mkdir -p /proc /tmp /sbin /usr/sbin
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
mount -t devtmpfs dev /dev
cd /tmp
ulimit -c unlimited
/usr/libexec/pulsar/pulsar-demo
echo "<core>$(pulsar report --core core)</core>"
echo "<catch>$(pulsar catch -- /usr/libexec/pulsar/pulsar-demo 2>&1)</catch>"
poweroff -f
"""


@pytest.fixture(scope="module")
def root():
    """Debian 12's arm64 libraries and kernel, unpacked only."""
    listed = re.findall(r"^\S+-dev\b", (SOURCE / "scripts/packages/build.txt").read_text(), re.M)
    packages = ",".join([*listed, "busybox-static", "linux-image-cloud-arm64"])

    def unpack(folder):
        run("mmdebstrap", "--variant=extract", "--architectures=arm64", "--skip=check/qemu",
            f"--include={packages}", "bookworm", folder / "root", mirror(), timeout=PATIENCE)
        for link in (folder / "root").rglob("*.so*"):
            if link.is_symlink() and link.readlink().is_absolute():
                run("ln", "-sfr", f"{folder}/root{link.readlink()}", link)

    return cached(f"roots/arm64-{zlib.crc32(packages.encode()):x}", unpack) / "root"


@pytest.fixture(scope="module")
def build(root, checkout):
    folder = checkout / "build"
    cross = scratch() / "cross.ini"
    cross.write_text(CROSS_FILE.format(root=root, libraries=LIBRARIES))
    run("meson", "setup", "--cross-file", cross, "--prefix=/usr", "-Dwatcher=disabled",
        folder, checkout, timeout=PATIENCE)
    run("ninja", "-C", folder, "all", "meson-test-prereq", timeout=PATIENCE)
    return folder


@pytest.fixture(scope="module")
def console(root, build):
    """What INIT printed. qemu-user has no seccomp, no ptrace, and no cores like the kernel's."""
    system = scratch()
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", system)
    for folder in ("lib/aarch64-linux-gnu", LIBRARIES):
        shutil.copytree(root / folder, system / folder, symlinks=True,
                        ignore=shutil.ignore_patterns("*.a", "perl*", "gconv"))
    run("cp", "--parents", "--no-dereference", "bin/busybox", "lib/ld-linux-aarch64.so.1", system,
        cwd=root)
    (system / "init").write_text(INIT)
    (system / "init").chmod(0o755)
    initrd = scratch() / "initrd"
    run("sh", "-c", 'find . | cpio --create --format=newc >"$0"', initrd, cwd=system)
    return run("qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on", "-m", 2048,
               "-nographic", "-nic", "none", "-no-reboot", "-initrd", initrd, "-kernel",
               next(root.glob("boot/vmlinuz-*")), "-append", "quiet panic=-1",
               timeout=PATIENCE).stdout


def printed(console, name):
    return console.partition(f"<{name}>")[2].partition(f"</{name}>")[0] or console


def test_unit_tests_pass(build, environment):
    output = run("meson", "test", "-C", build, "--print-errorlogs", "--timeout-multiplier=20",
                 env=environment, timeout=PATIENCE).stdout
    assert re.search(r"^Ok: +[1-9]", output, re.M)


def test_kernel_core_is_unwound(console):
    crash = json.loads(printed(console, "core"))["crash"]
    assert crash["cause"]["kind"] == "null-pointer"
    assert len([frame for frame in crash["stack"] if "tiles.c" in (frame.get("file") or "")]) >= 3


def test_live_process_is_unwound(console):
    assert re.search(r"crashed: .*null pointer.*tiles\.c:\d+", printed(console, "catch"))
