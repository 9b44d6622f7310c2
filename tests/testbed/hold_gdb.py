"""The second half of hold.py where the kernel leaves no core file. It runs inside gdb."""

import json
import os
import signal

import gdb

DUMPING = {signal.SIGQUIT, signal.SIGILL, signal.SIGTRAP, signal.SIGABRT, signal.SIGBUS,
           signal.SIGFPE, signal.SIGSEGV, signal.SIGXCPU, signal.SIGXFSZ, signal.SIGSYS}


def is_fatal(pid: int, number: int) -> bool:
    with open(f"/proc/{pid}/status", errors="replace") as status:
        masks = [int(line.split()[1], 16) for line in status if line[:6] in ("SigCgt", "SigIgn")]
    return number in DUMPING and not any(mask >> (number - 1) & 1 for mask in masks)


def wait_for_death() -> int:
    gdb.execute("handle all nostop noprint pass")
    for dumping in DUMPING - {signal.SIGTRAP}:
        gdb.execute(f"handle {dumping.name} stop")
    while True:
        gdb.execute("continue")
        if not (pid := gdb.selected_inferior().pid):
            return 0
        number = int(gdb.parse_and_eval("$_siginfo.si_signo"))
        if is_fatal(pid, number):
            return number


opener, answers, core = json.loads(os.environ["HOLD"])
os.write(opener, b"\n")
fatal = wait_for_death()
if fatal and core:
    gdb.execute(f"generate-core-file {core}")
os.write(answers, f"{fatal}\n".encode())
os.read(0, 1)
if fatal:
    gdb.execute("kill")
