"""What gdb makes of a core, to check Pulsar's frames against."""

import json
from pathlib import Path
from typing import Any

from testbed import Bed

# Frames that gdb infers for tail calls were never on the stack, so they are left out.
LIST_FRAMES = """
import json
frames, frame = [], gdb.newest_frame()
while frame and len(frames) < 200:
    place = frame.find_sal()
    if frame.type() != gdb.TAILCALL_FRAME:
        frames.append({"function": frame.name(), "line": place.line or None, "pc": frame.pc()})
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


def same_frame(ours: Frame, theirs: Frame) -> bool:
    """The same address within its page, and the same name and line wherever gdb has them."""
    if ours["offset"] and int(ours["offset"], 16) % 4096 != theirs["pc"] % 4096:
        return False
    if theirs["line"] and ours["line"] != theirs["line"]:
        return False
    return not theirs["function"] or last_name(ours["function"] or "") == last_name(
        theirs["function"])


def disagreement(stack: list[Frame], theirs: list[Frame]) -> str | None:
    """Pulsar's unfolded frames, up to the end of any recursion's first round, must be a run of
    gdb's."""
    ours: list[Frame] = []
    for index, frame in enumerate(stack):
        if frame.get("repeats"):
            ours += stack[index:index + frame["cycle"]]
            break
        if not frame.get("folded"):
            ours.append(frame)
        elif ours:
            break
    ours = ours[:100]
    for start in range(len(theirs) - len(ours) + 1):
        if ours and all(map(same_frame, ours, theirs[start:])):
            return None
    return f"Pulsar: {json.dumps(ours[:12], indent=1)}\ngdb: {json.dumps(theirs[:24], indent=1)}"


def place_of(frame: Frame | None) -> str | None:
    return f"{Path(frame['file']).name}:{frame['line']}" if frame and frame["file"] else None
