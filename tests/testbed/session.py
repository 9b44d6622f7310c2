"""A logged-in user with the watcher turned on, a stand-in agent and a desktop."""

import json
import re
import signal
from pathlib import Path
from typing import Any

from .bed import TESTER, Bed, Crash
from .desktop import Desktop
from .process import Word, wait_for
from .victims import compile_victim

PATH_UNIT = "pulsar-crash-watch.path"
SERVICE = "pulsar-crash-watch.service"
AGENT_PATH = f"{TESTER.home}/.local/bin/claude"
LEDGERS = f"{TESTER.home}/.local/state/pulsar/announced"
NULL_WRITE = "int main(void) { *(volatile int *)0 = 1; }"
# LeakSanitizer hangs at exit if the SIGCONT that systemd sends after SIGTERM comes late.
NO_LEAK_CHECK = "LSAN_OPTIONS=detect_leaks=0"

# Notes what it was given, shows the report's start, and stays as an agent would.
AGENT = r"""#!/usr/bin/python3 -IS
import json, os, re, sys, time
path = re.search(r"/run/user/\S+\.txt", " ".join(sys.argv))[0]
report = open(path).read()
with open(os.path.expanduser("~/asked"), "a") as asked:
    print(json.dumps({"argv": sys.argv[1:], "cwd": os.getcwd(), "path": path, "report": report,
                      "mode": os.stat(path).st_mode & 0o777, "tty": os.isatty(0),
                      "cgroup": open("/proc/self/cgroup").read()}), file=asked)
print(*report.splitlines()[:17], sep="\n", flush=True)
time.sleep(600)
"""


class Session:
    def __init__(self, bed: Bed, agent: bool = True, dunst: bool = True) -> None:
        self.bed = bed
        if agent:
            bed.write(AGENT_PATH, AGENT)
        self.log_in(dunst)
        bed.pulsar("setup")

    def log_in(self, dunst: bool = True) -> None:
        self.bed.start_manager()
        self.desktop = Desktop(self.bed, dunst=dunst)

    def log_out(self) -> None:
        """Ends the user manager and empties the runtime folder, as logind does."""
        self.bed.systemctl("exit", check=False)
        wait_for(lambda: self.bed.run("pgrep", "-xu", TESTER.uid, "systemd",
                                      check=False).returncode, "the user manager to end")
        self.bed.run("sh", "-c", 'chmod -R u+rwx "$0"; find "$0" -mindepth 1 -delete',
                     TESTER.runtime)

    def configure(self, text: str) -> None:
        self.bed.write(f"{TESTER.home}/.config/pulsar/config", text)

    def install(self, name: str, source: str = NULL_WRITE) -> str:
        path = f"/usr/local/bin/{name}"
        if not self.bed.path(path).exists():
            self.bed.write(path, compile_victim(source))
        return path

    def crash(self, name: str, *argv: Word, source: str = NULL_WRITE, **options: Any) -> Crash:
        """Crashes a program of that name, with the options of `Bed.crash`."""
        return self.bed.crash(self.install(name, source), *argv, **options)

    def titles(self, count: int = 0) -> list[str]:
        """Those of all notifications so far, once there are at least `count`."""
        return [each.summary for each in self.desktop.wait_for_notifications(count)]

    def announced(self) -> list[str]:
        """The titles so far. Crashes are judged in order, so one more shows that all were."""
        name = f"marker{len(self.titles())}"
        self.crash(name)
        wait_for(lambda: f"{name} crashed" in self.titles(), "the marker's notification")
        return [title for title in self.titles() if not title.startswith("marker")]

    def displayed(self) -> int:
        return int(self.bed.run("dunstctl", "count", "displayed").stdout)

    def asked(self) -> list[dict[str, Any]]:
        """What the agent was given, each time it was started."""
        file = self.bed.path(f"{TESTER.home}/asked")
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in lines]

    def show(self, name: str, unit: str = SERVICE) -> str:
        return self.bed.systemctl("show", "--value", "-p", name, unit).stdout.strip()

    def watcher(self, other_than: int = 0) -> int:
        """The watcher's PID, once there is one."""
        def running() -> int:
            pid = int(self.show("MainPID"))
            return pid if pid != other_than else 0
        return wait_for(running, "the watcher")

    def kill_watcher(self, number: int = signal.SIGKILL) -> None:
        self.bed.run("kill", f"-{number}", self.watcher())

    def reasons(self) -> dict[str, str]:
        """Why each program was or was not announced."""
        listed = self.bed.pulsar("doctor", "crashes", "--json").json()["crashes"]
        return {each["program"]: each["reason"] for each in listed}

    def wait_for_reason(self, program: str, reason: str) -> None:
        wait_for(lambda: self.reasons().get(program) == reason, f"{program}: {reason}")

    def ledger(self) -> Path:
        return self.bed.path(f"{LEDGERS}/{self.bed.boot_id}")

    def wait_for_ledger(self, text: str) -> None:
        wait_for(lambda: self.ledger().exists() and text in self.ledger().read_text("latin-1"),
                 f"{text!r} in the ledger")

    def wakeups(self, pid: int) -> int:
        """How often any thread of the process has been given a processor."""
        statuses = self.bed.run("sh", "-c", f"cat /proc/{pid}/task/*/status || true").stdout
        return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", statuses)))
