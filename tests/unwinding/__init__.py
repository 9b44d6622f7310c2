"""The program that the unwinder's tests and benchmarks crash, and ways to read its reports."""

from pathlib import Path
from typing import Any

from testbed import compile_victim

SCENES = Path(__file__).with_name("scenes.c")
Report = dict[str, Any]


def scenes(*flags: str, compiler: str = "gcc") -> Path:
    return compile_victim(SCENES, compiler=compiler, flags=["-pthread", *(flags or ("-g", "-O2"))])


def linked_scenes() -> Path:
    """With as many libraries as a desktop program, whose maps systemd 252 cuts short."""
    libraries = ("gio-2.0", "gobject-2.0", "glib-2.0", "dw", "systemd", "zstd", "lzma", "jansson")
    return scenes("-g", "-O2", "-Wl,--no-as-needed", *(f"-l{name}" for name in libraries), "-lc")


def marked(name: str) -> tuple[str, int]:
    """The function `name` of scenes.c, with the line that a comment marks in it."""
    lines = SCENES.read_text().splitlines()
    return name, next(n for n, line in enumerate(lines, 1) if line.endswith(f"/* {name} */"))


FAULT_STACK = [marked("store"), marked("fault"), marked("main")]


def shown(crash: Report) -> list[tuple[str | None, int | None]]:
    return [(frame["function"], frame["line"]) for frame in crash["stack"]
            if not frame.get("folded")]


def names(crash: Report) -> list[str | None]:
    return [function for function, _ in shown(crash)]


def gaps(crash: Report) -> str:
    return "\n".join(f"{gap['what']}: {gap['why']}: {gap['remedy']}" for gap in crash["gaps"])
