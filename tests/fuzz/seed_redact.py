"""Writes a sample of the development sets to a folder, without their marks.

Seeds are few and short: a run's time goes by the patterns it meets, which are compiled anew.
"""

import random
import re
import string
import sys
from pathlib import Path

LINES = 3
STRIDE = 12


def fill(filler: re.Match[str]) -> str:
    return "".join(random.choices(string.ascii_letters + string.digits, k=int(filler[1])))


random.seed(1)
for source in sorted((Path(__file__).parents[1] / "redaction").glob("development-*.txt")):
    text = re.sub(r"⟪(\d+).*?⟫", fill, source.read_text("utf-8"))
    lines = re.sub("⟦.:|⟧", "", text).replace("⟪ESC⟫", "\x1b").splitlines(keepends=True)
    for start in range(0, len(lines), STRIDE):
        Path(sys.argv[1], f"{source.stem}-{start}").write_bytes(
            "".join(lines[start:start + LINES]).encode())
