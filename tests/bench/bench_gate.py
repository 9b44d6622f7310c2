"""git through the gate beside plain git, each timed within a session that is already running."""

import subprocess
from collections.abc import Callable, Iterator

from testbed import Bed
from testbed.forge import EXEC, Checkout, Forge

from .comparison import Comparison, benchmark

# Runs each line as a command, and prints its time and status.
TIMER = """
import subprocess, sys, time
for line in sys.stdin:
    start = time.perf_counter()
    status = subprocess.call(line.split(), stdout=sys.stderr)
    print(time.perf_counter() - start, status, flush=True)
"""


def start_timer(project: Checkout, *wrapper: str) -> Callable[[str], float]:
    shell = project.bed.spawn(*wrapper, "/usr/bin/python3", "-IS", "-c", TIMER, cwd=project.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL)

    def timed(command: str) -> float:
        assert shell.stdin and shell.stdout
        shell.stdin.write(f"{command}\n".encode())
        shell.stdin.flush()
        seconds, status = shell.stdout.readline().split()
        assert status == b"0", command
        return float(seconds)
    return timed


def add_history(project: Checkout, count: int) -> None:
    commits = "".join(
        f"commit refs/heads/history\ncommitter T <t@example.org> {1700000000 + n} +0000\n"
        f"data 6\nChange\nM 644 inline src/{n % 31}/{n % 997}.c\ndata <<END\nint n = {n};\nEND\n\n"
        for n in range(count))
    project.outside(f"""git fast-import --quiet; git reset -q --hard history
        git push -qf {project.remote} main; git fetch -q; git switch -qc fix""", input=commits,
                    timeout=600)


def contenders(project: Checkout, *wrapper: str) -> dict[str, Callable[[], float]]:
    timed = start_timer(project, *wrapper)

    def push() -> float:
        project.outside('commit "$(date +%N)"')
        return timed("git push -q origin fix")

    def fetch() -> float:
        project.outside(f"""cd {project.remote}
            git update-ref refs/heads/main $(git commit-tree -p main -m More main^{{tree}})""")
        return timed("git fetch -q origin")
    return {"Push": push, "Fetch": fetch}


@benchmark
def gate(bed: Bed) -> Iterator[Comparison]:
    forge = Forge(bed, on_disk=True)
    for count in (20, 50_000):
        for transport in ("ssh", "http", "path"):
            gated, plain = forge.checkout(transport), forge.checkout(transport)
            for project in (gated, plain):
                add_history(project, count)
            peers = contenders(plain)
            for verb, contender in contenders(gated, *EXEC, "--").items():
                yield Comparison(f"{verb} one commit through the gate by {transport}, "
                                 f"{count:,} commits", contender, {"plain git": peers[verb]},
                                 target=1 / 1.5)
