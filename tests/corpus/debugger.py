"""What gdb makes of a core, to check Pulsar's frames against."""

import json
from pathlib import Path
from typing import Any

from testbed import Bed

# Frames inferred for tail calls are not on the stack, and are left out on both sides. Where a call
# is followed by inlined code, gdb 13 may give that code's line: a line that is not in the frame's
# own function is dropped.
LIST_FRAMES = """
import json
gdb.execute("set backtrace past-main on")
frames, frame = [], gdb.newest_frame()
while frame and len(frames) < 200:
    place, function = frame.find_sal(), frame.function()
    own = (function and place.symtab and function.symtab.filename == place.symtab.filename
           and function.line <= place.line)
    if frame.type() != gdb.TAILCALL_FRAME:
        frames.append({"function": frame.name(), "line": place.line if own else None,
                       "pc": frame.pc(), "inlined": frame.type() == gdb.INLINE_FRAME})
    try:
        frame = frame.older()
    except gdb.error:
        break
print("FRAMES", json.dumps(frames))
"""

Frame = dict[str, Any]


def gdb_frames(bed: Bed, pid: int) -> list[Frame]:
    script = bed.write("/tmp/list-frames.py", LIST_FRAMES)
    output = bed.run("coredumpctl", "debug", pid, "--debugger-arguments",
                     f"-batch -nx -x {script}", timeout=300).stdout
    frames: list[Frame] = json.loads(output.partition("FRAMES ")[2].splitlines()[0])
    return frames


def last_name(function: str) -> str:
    """gdb and Pulsar differ on aliases, namespaces, templates and parameters, but not on this."""
    name = function.replace("(anonymous namespace)", "").partition("(")[0].partition("<")[0]
    return name.rpartition("::")[2].removeprefix("__GI_").removeprefix("__libc_").strip("_")


def by_symbol(frame: Frame) -> bool:
    """Pulsar reads no DWARF for these: they have no line, and nothing inlined."""
    return bool(frame.get("folded") or frame["module"] == "libc.so.6") and not frame["line"]


def same_frame(ours: Frame, theirs: Frame) -> bool:
    """The same address within its page, and the same name and line wherever gdb has them."""
    if ours["offset"] and int(ours["offset"], 16) % 4096 != theirs["pc"] % 4096:
        return False
    if by_symbol(ours):
        return True
    # Where the compiler gave an instruction line 0, gdb lends it the line before; Pulsar does not.
    lineless = ours["file"] and not ours["line"]
    if theirs["line"] and not lineless and ours["line"] != theirs["line"]:
        return False
    return not theirs["function"] or last_name(ours["function"] or "") == last_name(
        theirs["function"])


def disagreement(stack: list[Frame], theirs: list[Frame]) -> str | None:
    """Both must have the same frames from the top to the end of any recursion's first round, or to
    where gdb loses its way: in code that a JIT compiler wrote, and in Go's signal frames."""
    rest = iter(theirs)
    end = len(stack)
    for index, frame in enumerate(stack):
        if frame.get("tail_call"):
            continue
        other = next((each for each in rest if not (by_symbol(frame) and each["inlined"])), None)
        in_jit_code = index > 0 and not frame["module"]
        if in_jit_code and other and not other["function"]:
            return None
        if not other or not same_frame(frame, other):
            return f"frame {index}\nPulsar: {json.dumps(frame)}\ngdb: {json.dumps(other)}"
        if frame.get("repeats"):
            end = min(end, index + frame["cycle"])
        in_go_signal = not frame["function"] and stack[index - 1]["function"] == "runtime.sigtramp"
        if index + 1 == end or in_go_signal:
            return None
    return "Pulsar has no frames"


def place_of(frame: Frame | None) -> str | None:
    return f"{Path(frame['file']).name}:{frame['line']}" if frame and frame["file"] else None
