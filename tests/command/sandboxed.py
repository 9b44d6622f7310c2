"""A user with a project, for the sandbox's tests."""

import itertools
import subprocess

from testbed import TESTER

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

    def __init__(self, bed):
        self.bed = bed
        self.home = f"{TESTER.home}/{next(counter)}"
        self.root = f"{self.home}/src/my project"
        self.env = {"HOME": self.home}
        self.write("~/.gitconfig", GIT_CONFIG)
        self.write("~/.config/pulsar/config", "[sandbox]\nnetwork = off\n")
        self.write("README", "hello\n")
        self.host("git init -q; git add .; git commit -qm first")

    def absolute(self, name):
        return self.home + name[1:] if name.startswith("~") else f"{self.root}/{name}"

    def path(self, name):
        return self.bed.path(self.absolute(name))

    def write(self, name, content):
        return self.bed.write(self.absolute(name), content)

    def run(self, *argv, env=None, cwd=".", **options):
        return self.bed.run(*argv, env={**self.env, **(env or {})}, cwd=self.absolute(cwd),
                            **options)

    def host(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def sandbox(self, *argv, **options):
        return self.run("pulsar", "agent", "sandbox", *argv, **options)

    def inside(self, script, *flags, **options):
        return self.run(*EXEC, *flags, "--", "sh", "-ec", script, **options)

    def refused(self, *scripts, flags=()):
        """Each must fail inside."""
        tries = 'for try; do sh -ec "$try" 2>/dev/null && echo "$try"; done; echo tried'
        assert self.run(*EXEC, *flags, "--", "sh", "-c", tries, "sh", *scripts).stdout == "tried\n"

    def start(self, first, then="", command=(*EXEC, "--", "sh")):
        """A session that has run `first`, and runs `then` when `finish` is called."""
        session = self.bed.spawn(*command, "-ec", f"{first}\necho ready; read -r _\n{then}",
                                 env=self.env, cwd=self.root, stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert session.stdout.readline() == b"ready\n", session.communicate()
        return session

    def finish(self, session):
        output, notes = session.communicate(b"\n", timeout=60)
        assert session.returncode == 0, notes
        return (output + notes).decode()

    def kill(self, session):
        self.bed.signal(session, 9)
        session.communicate(timeout=60)  # its output stays open while anything runs inside

    def listing(self):
        return self.host("find . | sort").stdout
