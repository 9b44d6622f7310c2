"""Debian 13 under QEMU: its own kernel and core pipe, systemd as PID 1, logins and reboots."""

import base64
import contextlib
import io
import json
import os
import re
import shutil
import socket
import subprocess
import tarfile
import time
from pathlib import Path
from typing import Any

from . import layers
from .bed import NEIGHBOUR, ROOT, TESTER, User
from .debian13 import debian13
from .places import cached, scratch
from .process import (PATH, Environment, Result, Word, merge, run, sanitizer_environment,
                      sanitizer_folder, wait_for, words)

TIMEOUT = 600.0
MASKED = ["getty.target", "timers.target", "e2scrub_reap.service", "ldconfig.service",
          "systemd-hwdb-update.service", "systemd-journal-catalog-update.service"]
KERNEL_OPTIONS = ["root=/dev/vda", "rw", "console=ttyS0", "quiet", "mitigations=off",
                  "fsck.mode=skip", "systemd.unit=multi-user.target", "systemd.firstboot=no",
                  "systemd.hostname=testvm", "systemd.default_timeout_start_sec=600",
                  "systemd.default_device_timeout_sec=600",
                  *(f"systemd.mask={unit}" for unit in MASKED)]


def disk_image() -> Path:
    root = debian13()

    def make(folder: Path) -> None:
        run("mkfs.ext4", "-q", "-d", root, folder / "disk", "4G", timeout=TIMEOUT)

    return cached(f"vm-{root.parent.name}", make) / "disk"


def pack_build(archive: Path) -> None:
    """The installed build, and the libraries it was linked with that Debian 13 lacks."""
    staged = layers.staged_install()
    programs = [file for file in staged.rglob("pulsar*")
                if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
    linked = set(re.findall(r"(\S+) => (/\S+)", run("ldd", *programs).stdout))
    # Loaded only when needed, so ldd does not name it.
    linked |= set(re.findall(r"(libcapstone\S+) .* => (/\S+)", run("ldconfig", "-p").stdout))
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(staged / "usr", "usr")
        for name, file in linked:
            if not any(debian13().glob(f"usr/lib/*-linux-gnu/{name}")):
                tar.add(file, f"usr/lib/{name}")


class Vm:
    """Has the build installed, the users of a bed, and no network device. Changes are discarded.

    The processor is emulated, since KVM is often missing or broken where tests run: a command
    takes ten to twenty times longer than on the host. Its clock counts instructions while it is
    busy, so that a loaded host trips no time limit inside.
    """

    def __init__(self) -> None:
        self._state = scratch("vm")
        self._console = self._state / "console"
        pack_build(self._state / "build.tar")
        boot = debian13() / "boot"
        self._qemu = subprocess.Popen(words(
            "setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-accel", "tcg",
            "-icount", "shift=0", "-cpu", "Nehalem", "-m", 2048, "-nodefaults", "-display", "none",
            "-serial", f"file:{self._console}", "-kernel", next(boot.glob("vmlinuz-*")),
            "-initrd", next(boot.glob("initrd.img-*")), "-append", " ".join(KERNEL_OPTIONS),
            "-drive", f"file={disk_image()},if=virtio,format=raw,snapshot=on",
            "-drive", f"file={self._state}/build.tar,if=virtio,format=raw,readonly=on",
            "-device", "virtio-rng", "-device", "virtio-serial",
            "-chardev", f"socket,id=agent,path={self._state}/agent,server=on,wait=off",
            "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
            stdin=subprocess.DEVNULL, env={"PATH": PATH})
        self._socket = socket.socket(socket.AF_UNIX)
        wait_for(lambda: self._socket.connect_ex(f"{self._state}/agent") == 0, "QEMU")
        self._await_boot()
        users = [f"useradd -m -u {user.uid} -s /bin/bash {user.name}"
                 for user in (TESTER, NEIGHBOUR)]
        self.shell("; ".join(["tar -xf /dev/vdb -C / --no-overwrite-dir", *users,
                              "install -d -m 777 /var/sanitizer"]), user=ROOT)

    def __enter__(self) -> "Vm":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            reports = self.shell("find /var/sanitizer -type f -exec cat {} +", user=ROOT).stdout
            (sanitizer_folder() / self._state.name).write_text(reports)
        finally:
            self._socket.close()
            self._qemu.kill()
            self._qemu.wait()
            shutil.rmtree(self._state)

    def _send(self, command: str, **arguments: Any) -> None:
        self._socket.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())

    def _call(self, command: str, **arguments: Any) -> Any:
        self._send(command, **arguments)
        reply = json.loads(self._replies.readline())
        assert "return" in reply, f"{command}: {reply}"
        return reply["return"]

    def _await_boot(self) -> None:
        """What is sent before the guest's agent listens may be lost, or answered late."""
        asked, heard = 0, b""

        def answers() -> bool:
            nonlocal asked, heard
            asked += 1
            with contextlib.suppress(TimeoutError):
                self._send("guest-sync", id=asked)  # blocks once a slow boot has filled the socket
                while not heard.endswith(b" %d}\n" % asked):
                    assert self._qemu.poll() is None, "QEMU has ended"
                    heard += self._socket.recv(4096)
                return True
            return False

        self._socket.settimeout(1)
        try:
            wait_for(answers, "the machine to boot", TIMEOUT)
        except TimeoutError as error:
            raise TimeoutError(self._console.read_text(errors="replace")) from error
        self._socket.settimeout(TIMEOUT)
        self._replies: io.BufferedReader = self._socket.makefile("rb")
        self.boot_id = self.shell("systemctl is-system-running --wait >/dev/null || true\n"
                                  "tr -d '\\n-' </proc/sys/kernel/random/boot_id", user=ROOT).stdout

    def environment(self, user: User = TESTER) -> dict[str, str]:
        sanitizers = {name: value.replace(str(sanitizer_folder()), "/var/sanitizer")
                      for name, value in sanitizer_environment().items()}
        return {"PATH": PATH, "HOME": user.home, "USER": user.name, "LOGNAME": user.name,
                "SHELL": "/bin/bash", "LANG": "C.UTF-8", "XDG_RUNTIME_DIR": user.runtime,
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={user.runtime}/bus", **sanitizers}

    def run(self, *argv: Word, user: User = TESTER, env: Environment | None = None,
            cwd: str | None = None, input: str | bytes = b"", check: bool = True) -> Result:
        """Runs a command until it and all that holds its output have ended."""
        variables = merge(self.environment(user), env)
        become = ["setpriv", "--reuid", user.name, "--regid", user.name, "--init-groups"]
        command = words(*(become if user.uid else []), "env", "-i", "--chdir", cwd or user.home,
                        *(f"{name}={value}" for name, value in variables.items()), *argv)
        pid = self._call("guest-exec", path=command[0], arg=command[1:], **{
            "capture-output": True, "input-data": base64.b64encode(os.fsencode(input)).decode()})

        def ended() -> Any:
            time.sleep(0.2)  # the guest logs each question, at the command's cost
            status = self._call("guest-exec-status", **pid)
            return status if status["exited"] else None

        status: Any = wait_for(ended, " ".join(words(*argv)), TIMEOUT)
        result = Result(status.get("exitcode", -status.get("signal", 0)),
                        *(os.fsdecode(base64.b64decode(status.get(stream, "")))
                          for stream in ("out-data", "err-data")))
        assert not check or result.returncode == 0, f"{words(*argv)}: {result}"
        return result

    def shell(self, script: str, **options: Any) -> Result:
        """Runs a script with `sh -e` and the options of `run`."""
        return self.run("sh", "-ec", script, **options)

    def pulsar(self, *argv: Word, **options: Any) -> Result:
        return self.run(layers.prefix() / "bin/pulsar", *argv, **options)

    def write(self, path: str, content: str | bytes | Path, user: User = ROOT) -> str:
        """Writes or copies a file, and makes its folders. Scripts and programs can be run."""
        data = content.read_bytes() if isinstance(content, Path) else os.fsencode(content)
        mode = "755" if data.startswith((b"#!", b"\x7fELF")) else "644"
        self.run("sh", "-ec", 'mkdir -p "${0%/*}"; cat >"$0"; chmod "$1" "$0"', path, mode,
                 user=user, input=data)
        return path

    def login(self, user: User = TESTER) -> None:
        """Opens a session through PAM and logind, which starts the user's manager."""
        self.run("systemd-run", f"--unit=login-{user.name}", "--service-type=exec", "--collect",
                 f"--uid={user.name}", "--property=PAMName=login", "sleep", "infinity", user=ROOT)
        self.shell("until systemctl --user start default.target; do sleep 1; done", user=user)

    def reboot(self) -> None:
        before = self.boot_id
        restarts = self._console.read_bytes().count(b"reboot: Restarting")
        self._call("guest-exec", path="systemctl", arg=["reboot"])
        wait_for(lambda: self._console.read_bytes().count(b"reboot: Restarting") > restarts,
                 "the machine to shut down", TIMEOUT)
        self._await_boot()
        assert self.boot_id != before
