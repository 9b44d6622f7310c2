"""A small machine in namespaces, with a real journald and systemd-coredump."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from signal import SIGCONT
from typing import Any

from . import layers
from .cores import held_crash
from .places import scratch, shared
from .process import (PATH, TIMEOUT, Environment, Result, Word, merge, run,
                      sanitizer_environment, wait_for, words)

HANDLER = "/usr/lib/systemd/systemd-coredump"
CORE_PATTERN = f"|{HANDLER} %P %u %g %s %t 9223372036854775808 %h %d\n"
JOURNALD_CONF = "[Journal]\nStorage=persistent\nReadKMsg=no\nAudit=no\nRateLimitBurst=0\n"
SO_ACCEPTCON = 1 << 16  # among the flags in /proc/net/unix


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    home: str

    @property
    def runtime(self) -> str:
        return f"/run/user/{self.uid}"

    @property
    def slice(self) -> str:
        return f"user.slice/user-{self.uid}.slice"

    @property
    def manager(self) -> str:
        return f"{self.slice}/user@{self.uid}.service"


ROOT = User("root", 0, "/root")
TESTER = User("tester", 1000, "/home/tester")
NEIGHBOUR = User("neighbour", 1001, "/home/neighbour")


@dataclass(frozen=True)
class Crash:
    pid: int
    signal: int


def own_cgroup() -> Path:
    mount = run("findmnt", "--first-only", "-nt", "cgroup2", "-o", "TARGET").stdout.strip()
    return Path(mount + Path("/proc/self/cgroup").read_text().partition("0::")[2].strip())


class Bed:
    """Paths given to its methods are the bed's own; `path` turns one into the host's."""

    hostname = "testbed"

    def __init__(self, system: Path | None = None) -> None:
        """`system` is a root whose /usr covers the host's."""
        self._system = system
        self._state = scratch("bed")
        self._cgroup = own_cgroup() / f"pulsar-{self._state.name}"
        self._children: list[subprocess.Popen[bytes]] = []
        self._handler_lock = threading.Lock()
        self._write_etc()
        self._boot()

    def __enter__(self) -> "Bed":
        return self

    def __exit__(self, *_: object) -> None:
        self._halt()
        shutil.rmtree(self._state)

    def _write_etc(self) -> None:
        etc = self._state / "etc/upper"
        (etc / "systemd").mkdir(parents=True)
        (etc / "systemd/journald.conf").write_text(JOURNALD_CONF)
        (etc / "systemd/coredump.conf").write_text("[Coredump]\n")
        (etc / "machine-id").write_text(f"{uuid.uuid4().hex}\n")
        (etc / "hostname").write_text(f"{self.hostname}\n")
        added = [TESTER, NEIGHBOUR, User("systemd-coredump", 899, "/")]
        for name, entry in [("passwd", "{0.name}:x:{0.uid}:{0.uid}::{0.home}:/bin/bash"),
                            ("group", "{0.name}:x:{0.uid}:")]:
            system = [line for line in Path("/etc", name).read_text().splitlines()
                      if not 1000 <= int(line.split(":")[2]) < 65534
                      and not line.startswith("systemd-coredump:")]
            (etc / name).write_text("\n".join([*system, *map(entry.format, added), ""]))

    def _boot(self) -> None:
        boot_id = uuid.uuid4()
        self.boot_id = boot_id.hex
        self._paused = False
        (self._state / "boot_id").write_text(f"{boot_id}\n")
        (self._state / "core_pattern").write_text(CORE_PATTERN)
        usr = f"{layers.staged_install()}/usr:{self._system or layers.coredump_package()}/usr"
        log = self._state / "boot.log"
        with log.open("w") as errors:
            self._keeper = subprocess.Popen(
                words("sh", Path(__file__).with_name("boot.sh"), self._state, self._cgroup,
                      shared(), usr),
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors,
                env={"PATH": PATH}, start_new_session=True)
        assert self._keeper.stdout
        self._journald = self._keeper.stdout.readline().strip()
        assert self._journald, f"the bed did not start:\n{log.read_text()}"
        # unshare is alone in the top group. It shares the mounts, but not the PID namespace.
        self._unshare = int((self._cgroup / "cgroup.procs").read_text())

        for user in (ROOT, TESTER, NEIGHBOUR):
            for folder in (user.home, user.runtime):
                self.path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
                os.chown(self.path(folder), user.uid, user.uid)
        for socket in ("coredump", "journal/io.systemd.journal", "journal/stdout"):
            self.wait_for_listener(f"/run/systemd/{socket}")

    def _halt(self) -> None:
        # nsenter stops when its command does, and the bed cannot end until that is reaped.
        for child in self._children:
            child.send_signal(SIGCONT)
        self._keeper.communicate(timeout=TIMEOUT)
        for child in self._children:
            child.kill()
            child.communicate()
        self._children.clear()

    def reboot(self) -> None:
        """Ends every process and starts again with a new boot ID and an empty /run."""
        self.sync_journal()
        self._halt()
        self._boot()

    def path(self, inside: str | Path) -> Path:
        """Where the tests can read and write a file of the bed."""
        return Path(f"/proc/{self._unshare}/root{inside}")

    def wait_for_listener(self, socket: str) -> None:
        """A socket's file appears a moment before it takes connections."""
        table = Path(f"/proc/{self._unshare}/net/unix")
        listening = re.compile(rf" {SO_ACCEPTCON:08X} .* {re.escape(socket)}$", re.M)
        wait_for(lambda: listening.search(table.read_text("latin-1")), socket)

    def write(self, inside: str, content: str | bytes | Path, *, user: User | None = None,
              mode: int | None = None) -> str:
        """Writes or copies a file. In a home, it and its new folders belong to that user."""
        homes = (each for each in (TESTER, NEIGHBOUR) if inside.startswith(f"{each.home}/"))
        owner: User = user if user else next(homes, ROOT)
        file = self.path(inside)
        for folder in reversed(file.parents):
            if not folder.exists():
                folder.mkdir()
                os.chown(folder, owner.uid, owner.uid)
        data = content.read_bytes() if isinstance(content, Path) else os.fsencode(content)
        file.write_bytes(data)
        os.chown(file, owner.uid, owner.uid)
        file.chmod(mode or (0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644))
        return inside

    def environment(self, user: User = TESTER) -> dict[str, str]:
        return {"PATH": PATH, "HOME": user.home, "USER": user.name, "LOGNAME": user.name,
                "SHELL": "/bin/bash", "LANG": "C.UTF-8", "XDG_RUNTIME_DIR": user.runtime,
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={user.runtime}/bus"}

    def _enter(self, cgroup: str | None) -> list[str]:
        spaces = f"/proc/{self._unshare}/ns"
        enter = words("nsenter", "--target", self._unshare, "--mount", "--net", "--uts", "--ipc",
                      "--cgroup", f"--pid={spaces}/pid_for_children")
        if not cgroup:
            return enter
        (self._cgroup / cgroup).mkdir(parents=True, exist_ok=True)
        return ["sh", "-c", 'echo 0 >"$0" && exec "$@"',
                f"{self._cgroup}/{cgroup}/cgroup.procs", *enter]

    def command(self, *argv: Word, user: User = TESTER, env: Environment | None = None,
                cwd: str | Path | None = None, cgroup: str | None = None) -> list[str]:
        """The host's command line that runs `argv` in the bed. `env` changes the user's own."""
        variables = merge(self.environment(user), sanitizer_environment(), env)
        return words(*self._enter(cgroup), "setpriv", "--reuid", user.uid, "--regid", user.uid,
                     "--init-groups", "env", "-i", "--chdir", cwd or user.home,
                     *(f"{name}={value}" for name, value in variables.items()), *argv)

    def run(self, *argv: Word, user: User = TESTER, env: Environment | None = None,
            cwd: str | Path | None = None, input: str | bytes = b"", check: bool = True,
            timeout: float = TIMEOUT, cgroup: str | None = None) -> Result:
        """Runs a command to its end. With `check` it must succeed."""
        return run(*self.command(*argv, user=user, env=env, cwd=cwd, cgroup=cgroup),
                   env={"PATH": PATH}, input=input, check=check, timeout=timeout)

    def pulsar(self, *argv: Word, **options: Any) -> Result:
        """Runs the installed `pulsar`, with the options of `run`."""
        return self.run(layers.prefix() / "bin/pulsar", *argv, **options)

    def spawn(self, *argv: Word, user: User = TESTER, env: Environment | None = None,
              cwd: str | Path | None = None, cgroup: str | None = None,
              **popen: Any) -> "subprocess.Popen[bytes]":
        """Starts a command that ends with the bed at the latest. Signal it with `signal`."""
        popen.setdefault("stdin", subprocess.DEVNULL)
        command = self.command(*argv, user=user, env=env, cwd=cwd, cgroup=cgroup)
        self._children.append(subprocess.Popen(command, env={"PATH": PATH}, **popen))
        return self._children[-1]

    def signal(self, child: "subprocess.Popen[bytes]", number: int) -> None:
        """Signals what `spawn` started; the Popen itself is nsenter, which passes nothing on."""
        children = Path(f"/proc/{child.pid}/task/{child.pid}/children")
        os.kill(int(wait_for(children.read_text, "the command to start")), number)

    def crash(self, *argv: Word, user: User = TESTER, env: Environment | None = None,
              cwd: str | Path | None = None, core: bool = True, gcore: bool = False,
              unit: str | None = None, rlimit: int = 2**63, when: float | None = None,
              meanwhile: Callable[[int], object] | None = None) -> Crash:
        """Runs a program that crashes, with its output in the journal, and waits for the entry.

        core=False stores none; `rlimit` cuts it short. `unit` is a user unit, or a system unit
        for root. `when` is the entry's COREDUMP_TIMESTAMP. `meanwhile` gets the live PID.
        """
        cgroup = f"{user.slice}/session-1.scope"
        if unit:
            cgroup = f"{user.manager}/app.slice/{unit}" if user.uid else f"system.slice/{unit}"
        file = scratch("core") / "victim.core"
        logged = ["systemd-cat", "--level-prefix=no", "-t", Path(words(*argv)[0]).name, "--"]
        with held_crash([*logged, *argv], core=file if core else None, gcore=gcore,
                        env=merge(self.environment(user), env), cwd=cwd or user.home,
                        user=(user.name, user.uid), enter=self._enter(cgroup),
                        meanwhile=meanwhile) as (pid, signal):
            self._hand_over(file if core else Path(os.devnull), pid, user.uid, user.uid, signal,
                            int(when or time.time()), rlimit if core else 0, self.hostname, 1)
        shutil.rmtree(file.parent)
        return Crash(pid, signal)

    def _hand_over(self, core: Path, *arguments: Word) -> None:
        """Does the kernel's part: starts the handler with the core as its input."""
        handled = self.path("/run/testbed/handled")
        with self._handler_lock, core.open("rb") as stream:
            before = handled.stat().st_size
            subprocess.run(words(*self._enter(None), HANDLER, *arguments), stdin=stream,
                           env={"PATH": PATH}, check=True)
            wait_for(lambda: handled.stat().st_size > before, "systemd-coredump", timeout=300)
        self.sync_journal()

    def sync_journal(self) -> None:
        """Returns once all that was logged can be read."""
        if not self._paused:
            run(*self._enter(None), "journalctl", "--sync", env={"PATH": PATH})

    @contextlib.contextmanager
    def journal_paused(self) -> Iterator[None]:
        """Crashes in this block get their core at once, and their entry only when it ends."""
        self.run("sh", "-c", 'kill -STOP "$0"', self._journald, user=ROOT)
        self._paused = True
        try:
            yield
        finally:
            self._paused = False
            self.run("sh", "-c", 'kill -CONT "$0"', self._journald, user=ROOT)
            self.sync_journal()

    def log(self, *entries: dict[str, Word], user: User = TESTER) -> None:
        """Sends entries with any fields, as any program may."""
        sender = ("import json, os, socket, sys\n"
                  "journal = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)\n"
                  "for entry in json.load(sys.stdin):\n"
                  "    journal.sendto(entry.encode('latin-1'), '/run/systemd/journal/socket')\n")

        def field(name: str, value: Word) -> bytes:
            data = os.fsencode(words(value)[0])
            return b"%s\n%s%s\n" % (name.encode(), len(data).to_bytes(8, "little"), data)

        packed = [b"".join(map(field, entry, entry.values())).decode("latin-1")
                  for entry in entries]
        self.run("/usr/bin/python3", "-IS", "-c", sender, user=user, input=json.dumps(packed))
        self.sync_journal()

    def journal(self, *matches: str) -> list[dict[str, Any]]:
        """The entries that match, such as "COREDUMP_PID=42", as root sees them."""
        self.sync_journal()
        output = self.run("journalctl", "--all", "--output=json", *matches, user=ROOT).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def start_manager(self, user: User = TESTER, env: Environment | None = None) -> None:
        """Starts `systemd --user`, which brings a session bus, as a login would."""
        self.path("/run/systemd/system").mkdir(exist_ok=True)
        group = self._cgroup / user.manager
        group.mkdir(parents=True, exist_ok=True)
        for owned in (group, *group.rglob("*")):
            os.chown(owned, user.uid, user.uid)
        self.spawn("/usr/lib/systemd/systemd", "--user", "--log-target=journal", user=user,
                   env=env, cgroup=user.manager)
        self.wait_for_listener(f"{user.runtime}/systemd/private")
        self.systemctl("start", "default.target", "dbus.service", user=user)

    def systemctl(self, *argv: Word, **options: Any) -> Result:
        """Runs `systemctl --user`, with the options of `run`."""
        return self.run("systemctl", "--user", *argv, **options)
