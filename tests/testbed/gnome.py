"""GNOME Shell 48 on a virtual screen, in a bed made with `system=debian13()`."""

import signal
import struct
import subprocess
from pathlib import Path

from .bed import ROOT, TESTER, Bed
from .desktop import Desktop
from .places import scratch
from .process import run, wait_for

WIDTH, HEIGHT = 1280, 800


class Gnome(Desktop):
    """Start the user manager first."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed, dunst=False)
        self._screen = scratch("screen") / "Xvfb_screen0"
        bed.run("sh", "-c", "mkdir -p /run/dbus; dbus-daemon --system --fork >/dev/null 2>&1",
                user=ROOT)
        # Or a warning that the screen cannot be locked takes the first banner.
        bed.write(f"{TESTER.home}/.local/share/gnome-shell/lock-warning-shown", "")

        server = bed.spawn("Xvfb", "-displayfd", 1, "-screen", 0, f"{WIDTH}x{HEIGHT}x24",
                           "-noreset", "-fbdir", self._screen.parent, stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL)
        assert server.stdout
        self.env = {"DISPLAY": f":{int(server.stdout.readline())}", "XDG_SESSION_TYPE": "x11",
                    "XDG_CURRENT_DESKTOP": "GNOME", "G_DEBUG": "", "NO_AT_BRIDGE": "1"}
        bed.systemctl("import-environment", *self.env, env=self.env)

    def start_shell(self) -> None:
        log = self._screen.with_name("log")
        with log.open("w") as output:
            # Without animations, banners that had to queue never appear.
            self._shell = self._bed.spawn("gnome-shell", "--x11", "--force-animations",
                                          env=self.env, stdout=output, stderr=output)
        wait_for(lambda: "Shell started" in log.read_text(), "GNOME Shell", timeout=120)
        wait_for(self._has_server, "its notification service", timeout=120)
        self._run("xdotool", "key", "Escape")

    def kill_shell(self) -> None:
        self._bed.signal(self._shell, signal.SIGKILL)
        self._shell.wait()

    def point(self, x: int, y: int) -> None:
        """The shell takes notice only of a pointer that moves."""
        self._run("xdotool", "mousemove", x - 2, y - 2, "sleep", "0.1", "mousemove", x, y)

    def press(self) -> None:
        self._run("xdotool", "click", 1)

    def colour(self, x: int, y: int) -> tuple[int, int, int]:
        with self._screen.open("rb") as screen:
            screen.seek(-4 * (WIDTH * HEIGHT - (y * WIDTH + x)), 2)
            blue, green, red = struct.unpack("3B", screen.read(3))
        return red, green, blue

    def screenshot(self, file: Path, area: tuple[int, int, int, int] = (0, 0, WIDTH, HEIGHT)) -> None:
        """Saves left, top, width and height of the screen as PNG."""
        run("sh", "-c", 'file=$1; shift; xwdtopnm "$0" | pamcut "$@" | pnmtopng >"$file"',
            self._screen, file, *area)
