"""A user with a project, for the sandbox's tests."""

import itertools
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from testbed import TESTER, Bed, Result
from testbed.process import Environment, Word

Session = subprocess.Popen[bytes]

EXEC = ["pulsar", "agent", "sandbox", "exec"]
GIT_CONFIG = """[user]
name = Test "\\"T\\"" User
email = tester@example.org
[protocol "file"]
allow = always
[init]
defaultBranch = main
"""
counter = itertools.count()


class Workspace:
    """A new home folder in `bed`, with a repository in it and the network off."""

    def __init__(self, bed: Bed) -> None:
        self.bed = bed
        self.home = f"{TESTER.home}/{next(counter)}"
        self.root = f"{self.home}/src/my project"
        self.env = {"HOME": self.home}
        self.write("~/.gitconfig", GIT_CONFIG)
        self.write("~/.config/pulsar/config", "[sandbox]\nnetwork = off\n")
        self.write("README", "hello\n")
        self.host("git init -q; git add .; git commit -qm first")

    def absolute(self, name: str) -> str:
        return self.home + name[1:] if name.startswith("~") else f"{self.root}/{name}"

    def path(self, name: str) -> Path:
        return self.bed.path(self.absolute(name))

    def write(self, name: str, content: str | Path) -> str:
        return self.bed.write(self.absolute(name), content)

    def run(self, *argv: Word, env: Environment | None = None, cwd: str = ".",
            **options: Any) -> Result:
        return self.bed.run(*argv, env={**self.env, **(env or {})}, cwd=self.absolute(cwd),
                            **options)

    def host(self, script: str, **options: Any) -> Result:
        return self.run("sh", "-ec", script, **options)

    def sandbox(self, *argv: Word, **options: Any) -> Result:
        return self.run("pulsar", "agent", "sandbox", *argv, **options)

    def inside(self, script: str, *flags: str, **options: Any) -> Result:
        return self.run(*EXEC, *flags, "--", "sh", "-ec", script, **options)

    def refused(self, *scripts: str, flags: Sequence[str] = ()) -> None:
        """Each must fail inside."""
        tries = 'for try; do sh -ec "$try" 2>/dev/null && echo "$try"; done; echo tried'
        assert self.run(*EXEC, *flags, "--", "sh", "-c", tries, "sh", *scripts).stdout == "tried\n"

    def start(self, first: str, then: str = "",
              command: Sequence[str] = (*EXEC, "--", "sh")) -> Session:
        """A session that has run `first`, and runs `then` when `finish` is called."""
        session = self.bed.spawn(*command, "-ec", f"{first}\necho ready; read -r _\n{then}",
                                 env=self.env, cwd=self.root, stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert session.stdout and session.stdout.readline() == b"ready\n", session.communicate()
        return session

    def finish(self, session: Session) -> str:
        output, notes = session.communicate(b"\n", timeout=60)
        assert session.returncode == 0, notes
        return (output + notes).decode()

    def kill(self, session: Session) -> None:
        self.bed.signal(session, 9)
        session.communicate(timeout=60)  # its output stays open while anything runs inside

    def listing(self) -> str:
        return self.host("find . | sort").stdout
