"""Usage: seed_core.py FOLDER. Writes cores that are small enough to mutate well.

Each has two threads, code, and a stack with frame pointers and a signal frame.
"""

import itertools
import lzma
import struct
import subprocess
import sys
from pathlib import Path

CODE, STACK, FILE = 0x10000, 0x20000, 0x30000
X86_64, AARCH64 = 62, 183
SIGRETURN = {X86_64: "48c7c00f0000000f05", AARCH64: "681180d2010000d4"}
STORE = {X86_64: "48895018ffd0f7f9", AARCH64: "000c00f900003fd6"}


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def note(kind: int, contents: bytes) -> bytes:
    return (struct.pack("<III8s", 5, len(contents), kind, b"CORE") + contents
            + bytes(-len(contents) % 4))


def thread(machine: int, tid: int, signal: int) -> bytes:
    registers = [0] * 34
    fp, sp, pc = (4, 19, 16) if machine == X86_64 else (29, 31, 32)
    registers[fp], registers[sp], registers[pc] = STACK + 16, STACK, CODE
    return note(1, struct.pack("<12xI16xI76x", signal, tid) + words(*registers))


def core(machine: int, signal: int, code: int, notes_first: bool) -> bytes:
    notes = b"".join([
        thread(machine, 7, signal),
        note(3, struct.pack("<24xI12x16s80s", 7, b"tiles", b"tiles --jobs 4")),
        note(0x53494749, struct.pack("<iii4xQ8x", signal, 0, code, 7)),
        note(6, words(33, CODE, 3, FILE, 9, FILE, 25, STACK + 960, 31, STACK + 990, 0, 0)),
        note(0x46494C45, words(1, 4096, FILE, FILE + 4096, 0) + b"/bin/true\0"),
        thread(machine, 8, 0),
    ])
    text = bytes.fromhex(STORE[machine]).ljust(32, b"\0") + bytes.fromhex(SIGRETURN[machine])
    frames = words(0, 0, STACK + 32, CODE + 8, STACK + 48, CODE + 32, *[CODE, STACK + 8] * 45)
    start = words(1, STACK + 976, 0, STACK + 982, 0, 33, CODE)
    stack = (frames + start).ljust(976, b"\0") + b"tiles\0A=value\0/bin/true\0"
    parts = [(1, 5, CODE, text), (1, 6, STACK, stack), (1, 4, FILE, b"")]
    parts.insert(0 if notes_first else len(parts), (4, 0, 0, notes))

    head = struct.pack("<16sHHI8xQ12xHHH6x", b"\x7fELF\2\1\1", 4, machine, 1, 64, 64, 56,
                       len(parts))
    offset = 64 + 56 * len(parts)
    for kind, flags, address, contents in parts:
        head += struct.pack("<II", kind, flags) + words(offset, address, 0, len(contents), 4096, 0)
        offset += len(contents)
    return head + b"".join(part[3] for part in parts)


def main(folder: Path) -> None:
    kinds = itertools.product([X86_64, AARCH64], [(11, 1), (11, -6), (6, -6)], [True, False])
    for number, (machine, (signal, code), notes_first) in enumerate(kinds):
        (folder / f"plain-{number}").write_bytes(core(machine, signal, code, notes_first))
    plain = core(X86_64, 6, -6, True)
    (folder / "xz").write_bytes(lzma.compress(plain, preset=0))
    for packer in (["zstd", "--fast=1000"], ["lz4"]):
        (folder / packer[0]).write_bytes(subprocess.check_output(packer, input=plain))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
