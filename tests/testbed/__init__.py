"""Real journald, systemd-coredump, user managers and dunst, without touching the host.

docs/contributing.md shows how to use it.
"""

from .bed import NEIGHBOUR, ROOT, TESTER, Bed, Crash, User
from .cores import dump_core
from .desktop import Desktop, Notification
from .places import BUILD, CACHE, SOURCE, scratch
from .process import Result, run, wait_for
from .victims import compile_victim

__all__ = [
    "BUILD", "CACHE", "NEIGHBOUR", "ROOT", "SOURCE", "TESTER",
    "Bed", "Crash", "Desktop", "Notification", "Result", "User",
    "compile_victim", "dump_core", "run", "scratch", "wait_for",
]
