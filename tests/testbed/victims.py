"""Programs compiled to crash."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from .places import cached, shared
from .process import run

SUFFIXES = {"g++": ".cc", "clang++": ".cc", "rustc": ".rs"}


def compile_victim(source: str | Path, name: str | None = None, compiler: str = "gcc",
                   flags: Sequence[str] = ("-g", "-O0")) -> Path:
    """Compiles a file, or source text as NAME.c, to a path that is valid in every bed too.

    The result is shared: copy it before changing it. Headers are not part of the cache key.
    """
    if isinstance(source, Path):
        text, file, name = source.read_text(), source.name, name or source.stem
    else:
        name = name or "victim"
        text, file = source, name + SUFFIXES.get(compiler, ".c")
    program = name
    key = hashlib.sha256(repr((text, file, program, compiler, *flags)).encode()).hexdigest()[:12]

    def build(folder: Path) -> None:
        (folder / file).write_text(text)
        run(compiler, file, "-o", program, *flags, cwd=folder, timeout=300)

    copy = shared() / "victims" / key
    if not copy.exists():
        shutil.copytree(cached(f"victims/{key}", build), copy)
    return copy / program
