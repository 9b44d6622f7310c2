"""Starting and finishing a sandbox."""

import platform
from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import TESTER, Bed, npm

BARE = Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev",
               "true")
TARGETS = {"bare bubblewrap": 0.25, "`codex sandbox`": 2.0}
FILL = """
import os, sys
for number in range(int(sys.argv[1])):
    folder = f"src/{number // 1000}/{number // 100 % 10}/{number // 10 % 10}"
    os.makedirs(folder, exist_ok=True)
    open(f"{folder}/{number}.c", "w").close()
"""


def project(bed: Bed, files: int) -> str:
    """A repository with ten files to a folder."""
    folder = f"{TESTER.home}/project-{files}"
    bed.run("git", "init", folder)
    bed.run("/usr/bin/python3", "-c", FILL, files, cwd=folder)
    return folder


def sandbox(folder: str, mode: str) -> Command:
    return Command("pulsar", "agent", "sandbox", "exec", "--mode", mode, "--network", "off", "--",
                   "true", cwd=folder)


@benchmark
def sandbox_start(bed: Bed) -> Iterator[Comparison]:
    native = next(npm.agents().glob(f"@openai/codex-linux-*/vendor/{platform.machine()}*/*/codex"))
    codex = bed.write("/usr/local/bin/codex", native)
    small, large = project(bed, 100), project(bed, 100_000)
    for name, folder in ("100 files", small), ("100,000 files", large):
        yield Comparison(f"Run a command in the sandbox, {name}", sandbox(folder, "workspace"),
                         {"bare bubblewrap": BARE,
                          "`codex sandbox`": Command(codex, "sandbox", "true", cwd=folder)},
                         TARGETS if folder == small else None)
    yield Comparison("The same, read-only", sandbox(large, "read-only"), {"bare bubblewrap": BARE},
                     None)
