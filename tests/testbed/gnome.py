"""GNOME Shell 48 on a virtual screen, in a bed made with `system=debian13()`."""

import os
import signal
import subprocess
import time

from .bed import ROOT, TESTER, Bed
from .desktop import Desktop, Notification
from .places import BUILD, scratch
from .process import run, wait_for
from .session import Session

WIDTH, HEIGHT = 1280, 800
PATIENCE = 120.0
IDLE_MS = 1000  # a banner waits for a user who has done nothing for this long

# Places on the screen, for a banner with one line of text.
Point = tuple[int, int]
CORNERS = (5, 40), (5, 795)
BANNER = (800, 90)
BODY = (840, 100)  # for the pointer, which would cover BANNER
FIRST_BUTTON = (410, 147)
BELOW_BUTTONS = (640, 170)
AWAY = (100, 400)
LIST = (500, 300)
FIRST_IN_LIST = (520, 102)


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
        wait_for(lambda: "Shell started" in log.read_text(), "GNOME Shell", PATIENCE)
        wait_for(self._has_server, "its notification service", PATIENCE)

        # Not with Escape, which closes the banner if the shell gets to the key late.
        def leave_overview() -> bool:
            self._run("busctl", "--user", "set-property", "org.gnome.Shell", "/org/gnome/Shell",
                      "org.gnome.Shell", "OverviewActive", "b", "false")
            return not any(map(self._is_grey, CORNERS))

        wait_for(leave_overview, "the desktop", PATIENCE)
        self.step_away()

    def kill_shell(self) -> None:
        self._bed.signal(self._shell, signal.SIGKILL)
        self._shell.wait()

    def notifications(self) -> list[Notification]:
        """Each crosses the bus twice: a relay adds the sender's name and passes it to the shell."""
        return [each for each in super().notifications() if "x-shell-sender" in each.hints]

    def _colour(self, point: Point) -> tuple[int, ...]:
        x, y = point
        with self._screen.open("rb") as screen:
            screen.seek(-4 * (WIDTH * HEIGHT - (y * WIDTH + x)), os.SEEK_END)
            return tuple(screen.read(3))

    def _is_grey(self, point: Point) -> bool:
        """The desktop is blue; banners and the overview are grey."""
        colour = self._colour(point)
        return max(colour) - min(colour) < 10

    def has_banner(self) -> bool:
        return self._is_grey(BANNER)

    def point_at(self, point: Point) -> None:
        """The shell takes notice only of a pointer that moves."""
        x, y = point
        self._run("xdotool", "mousemove", x - 2, y - 2, "sleep", "0.1", "mousemove", x, y)

    def step_away(self) -> None:
        """The next banner then stays until the pointer moves, and does not appear under it."""
        self.point_at(AWAY)

        def idle() -> bool:
            reply = self._run("busctl", "--user", "call", "org.gnome.Mutter.IdleMonitor",
                              "/org/gnome/Mutter/IdleMonitor/Core",
                              "org.gnome.Mutter.IdleMonitor", "GetIdletime")
            return int(reply.stdout.split()[1]) > IDLE_MS

        wait_for(idle, "the user to count as idle", PATIENCE)

    def expand_banner(self) -> None:
        """Points at the banner until it shows its buttons."""
        wait_for(self.has_banner, "a banner", PATIENCE)

        def expanded() -> bool:
            self.point_at(BODY)
            return (self._is_grey(BELOW_BUTTONS)
                    and self._colour(FIRST_BUTTON) > self._colour(BANNER))

        wait_for(expanded, "the banner's buttons", PATIENCE)

    def open_message_list(self) -> None:
        """Lets the banner go first."""
        self.point_at(AWAY)
        wait_for(lambda: not self.has_banner(), "the banner to go", PATIENCE)
        self._run("xdotool", "key", "super+v")
        wait_for(lambda: self._is_grey(LIST), "the message list", PATIENCE)
        self._settle()

    def click_at(self, point: Point) -> None:
        self.point_at(point)
        self._run("xdotool", "click", 1)

    def focused_program(self) -> str:
        pid = self._bed.run("xdotool", "getactivewindow", "getwindowpid", env=self.env,
                            check=False).stdout.strip()
        return self._bed.path(f"/proc/{pid}/exe").readlink().name if pid else ""

    def _settle(self) -> None:
        def still() -> bool:
            before = self._screen.read_bytes()
            time.sleep(0.3)
            return self._screen.read_bytes() == before

        wait_for(still, "the screen to settle", PATIENCE)

    def screenshot(self, name: str, area: tuple[int, int, int, int]) -> None:
        """Saves left, top, width and height of the screen in the build folder."""
        self._settle()
        run("sh", "-c", 'file=$1; shift; xwdtopnm "$0" | pamcut "$@" | pnmtopng >"$file"',
            self._screen, BUILD / f"{name}.png", *area)


class GnomeSession(Session):
    desktop: Gnome

    def log_in(self, dunst: bool = False) -> None:
        self.bed.start_manager()
        self.desktop = Gnome(self.bed)
