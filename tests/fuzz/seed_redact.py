"""Writes the development sets to a folder, without their marks and twenty lines to a file."""

import re
import sys
from pathlib import Path

FILLER = "x7Kq2mZp9RvB4tLw" * 64

for source in (Path(__file__).parents[1] / "redaction").glob("development-*.txt"):
    text = re.sub(r"⟪(\d+).*?⟫", lambda match: FILLER[:int(match[1])], source.read_text("utf-8"))
    lines = re.sub("⟦.:|⟧", "", text).replace("⟪ESC⟫", "\x1b").splitlines(keepends=True)
    for start in range(0, len(lines), 20):
        Path(sys.argv[1], f"{source.stem}-{start}").write_bytes(
            "".join(lines[start:start + 20]).encode())
