"""Runs a program and holds it as it dies, with its core written and /proc/PID still whole.

This is a program of its own, started by cores.py with a JSON request. It prints the PID, later
"SIGNAL" (0 if there was no crash), and lets go when its standard input closes.
"""

import contextlib
import ctypes
import json
import os
import resource
import sys
from typing import Any

PTRACE_CONT, PTRACE_GETEVENTMSG, PTRACE_SEIZE, PTRACE_LISTEN = 7, 0x4201, 0x4206, 0x4208
PTRACE_O_TRACEEXIT, PTRACE_O_EXITKILL = 0x40, 0x100000
PTRACE_EVENT_EXIT, PTRACE_EVENT_STOP = 6, 128
PR_SET_PTRACER, PR_SET_PTRACER_ANY = 0x59616D61, -1
SIGTRAP, SIGPIPE, SIGXFSZ = 5, 13, 25

libc = ctypes.CDLL(None, use_errno=True)


def ptrace(request: int, pid: int, data: int) -> None:
    if libc.ptrace(request, pid, None, ctypes.c_void_p(data)) < 0 and request == PTRACE_SEIZE:
        raise OSError(ctypes.get_errno(), "cannot trace the victim")


def become_victim(request: dict[str, Any], gate: int) -> None:
    libc.prctl(PR_SET_PTRACER, ctypes.c_long(PR_SET_PTRACER_ANY), 0, 0, 0)
    os.read(gate, 1)
    for ignored_by_python in (SIGPIPE, SIGXFSZ):
        libc.signal(ignored_by_python, None)
    # A limit of 1 keeps a core away from the host's own handler.
    limit = 1 if request["gcore"] else resource.RLIM_INFINITY if request["core"] else 0
    with contextlib.suppress(ValueError):  # held at 0, where gdb writes the core anyway
        resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))
    if request["user"]:
        name, uid = request["user"]
        os.initgroups(name, uid)
        os.setgid(uid)
        os.setuid(uid)
    os.chdir(request["cwd"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.execvpe(request["argv"][0], request["argv"], request["env"])


def wait_for_death(pid: int) -> int:
    """The kernel writes the core first, and then reports the exit."""
    while True:
        status = os.waitpid(pid, 0)[1]
        if not os.WIFSTOPPED(status):
            return 0
        event, signal = status >> 16, os.WSTOPSIG(status)
        if event == PTRACE_EVENT_EXIT:
            code = ctypes.c_ulong()
            ptrace(PTRACE_GETEVENTMSG, pid, ctypes.addressof(code))
            return code.value & 0x7F
        if event == PTRACE_EVENT_STOP:
            ptrace(PTRACE_CONT if signal == SIGTRAP else PTRACE_LISTEN, pid, 0)
        else:
            ptrace(PTRACE_CONT, pid, signal)


def main() -> None:
    request = json.loads(sys.argv[1])
    gate, opener = os.pipe()
    pid = os.fork()
    if pid == 0:
        become_victim(request, gate)
    print(pid, flush=True)

    if request["gcore"]:
        os.set_inheritable(opener, True)
        answers = os.dup(1)
        os.set_inheritable(answers, True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        script = os.path.join(os.path.dirname(__file__), "hold_gdb.py")
        os.execvpe("gdb", ["gdb", "-nx", "-batch", "-readnever", "-p", str(pid), "-x", script],
                   {"PATH": os.defpath, "HOLD": json.dumps([opener, answers, request["core"]])})

    ptrace(PTRACE_SEIZE, pid, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL)
    os.write(opener, b"\n")
    signal = wait_for_death(pid)
    for name in ("core", f"core.{pid}"):
        if signal and request["core"] and os.path.isfile(file := f"/proc/{pid}/cwd/{name}"):
            os.spawnlp(os.P_WAIT, "mv", "mv", file, request["core"])
    print(signal, flush=True)
    sys.stdin.read()
    ptrace(PTRACE_CONT, pid, 0)
    os.wait()


if __name__ == "__main__":
    main()
