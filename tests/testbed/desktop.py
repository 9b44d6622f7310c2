"""dunst on a virtual screen, with a mouse."""

import json
import signal
import subprocess
from dataclasses import dataclass
from typing import Any

from .bed import TESTER, Bed, User
from .places import scratch
from .process import Result, wait_for

SERVICE = "org.freedesktop.Notifications"
CONFIG = """[global]
origin = top-left
offset = 0x0
width = 600
font = DejaVu Sans 10
markup = full
dmenu = {menu}
mouse_left_click = do_action
mouse_middle_click = close_current
mouse_right_click = context
"""


@dataclass(frozen=True)
class Notification:
    """The arguments of one Notify call."""

    app: str
    replaces: int
    icon: str
    summary: str
    body: str
    actions: dict[str, str]
    hints: dict[str, Any]
    timeout: int
    time: float  # when the bus carried it, in seconds since the epoch


class Desktop:
    """Uses the user manager's bus if that was started first, and a plain session bus if not."""

    def __init__(self, bed: Bed, user: User = TESTER, dunst: bool = True) -> None:
        self._bed, self._user = bed, user
        self._folder = scratch("desktop")
        self._calls = self._folder / "calls"

        screen = bed.spawn("Xvfb", "-displayfd", 1, "-screen", 0, "1024x768x24", "-noreset",
                           "-extension", "GLX", user=user, stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL)
        assert screen.stdout
        self.env = {"DISPLAY": f":{int(screen.stdout.readline())}"}

        bus = bed.path(f"{user.runtime}/bus")
        if bed.path(f"{user.runtime}/systemd/private").exists():
            bed.systemctl("import-environment", "DISPLAY", user=user, env=self.env)
        elif not bus.exists():
            bed.spawn("dbus-daemon", "--session", f"--address=unix:path={user.runtime}/bus",
                      user=user, stderr=subprocess.DEVNULL)
            bed.wait_for_listener(f"{user.runtime}/bus")

        with self._calls.open("w") as calls:
            bed.spawn("busctl", "--user", "--json=short", "monitor", user=user, stdout=calls,
                      stderr=subprocess.DEVNULL)
        wait_for(lambda: not self._has_server() and self._calls.stat().st_size, "the bus monitor")
        if dunst:
            self.start_dunst()

    def _run(self, *argv: str | int) -> Result:
        return self._bed.run(*argv, user=self._user, env=self.env)

    def _has_server(self) -> bool:
        return "true" in self._run("busctl", "--user", "call", "org.freedesktop.DBus", "/",
                                   "org.freedesktop.DBus", "NameHasOwner", "s", SERVICE).stdout

    def start_dunst(self) -> None:
        menu = self._bed.write(f"{self._folder}/menu",
                               f"#!/bin/sh\nexec grep -m1 -Ff {self._folder}/label\n")
        config = self._bed.write(f"{self._folder}/dunstrc", CONFIG.format(menu=menu))
        self._dunst = self._bed.spawn("dunst", "-config", config, user=self._user,
                                      env={**self.env, "G_DEBUG": None}, stderr=subprocess.DEVNULL)
        wait_for(self._has_server, "dunst")

    def stop_dunst(self) -> None:
        self._bed.signal(self._dunst, signal.SIGKILL)
        wait_for(lambda: not self._has_server(), "dunst to leave the bus")

    def notifications(self) -> list[Notification]:
        """Every notification that was sent so far, oldest first."""
        sent = []
        for line in self._calls.read_text().split("\n")[:-1]:
            message = json.loads(line)
            if (message.get("interface"), message.get("member")) == (SERVICE, "Notify"):
                app, replaces, icon, summary, body, actions, hints, timeout = (
                    message["payload"]["data"])
                sent.append(Notification(
                    app, replaces, icon, summary, body, dict(zip(actions[::2], actions[1::2])),
                    {name: hint["data"] for name, hint in hints.items()}, timeout,
                    message["timestamp-realtime"] / 1e6))
        return sent

    def wait_for_notifications(self, count: int = 1) -> list[Notification]:
        wait_for(lambda: len(self.notifications()) >= count, f"{count} notifications")
        return self.notifications()

    def _press(self, button: int) -> None:
        self._run("xdotool", "search", "--sync", "--onlyvisible", "--class", "dunst",
                  "mousemove", 300, 12, "click", button)

    def click(self, label: str | None = None) -> None:
        """Clicks the top notification's body, or picks the action with `label` from its menu."""
        (self._folder / "label").write_text(label or "")
        self._press(3 if label else 1)

    def dismiss(self) -> None:
        self._press(2)
