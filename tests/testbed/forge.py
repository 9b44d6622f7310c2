"""Remotes for the gate, in a bed: by path, by SSH and by HTTP with a password."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import Any

from .bed import ROOT, TESTER, Bed
from .process import Result, Word, wait_for

CANARY = "canary-4f1d9c27b3e85a60"
SSH_PORT = 2222
REMOTES = f"{TESTER.home}/remotes"
EXEC = ("pulsar", "agent", "sandbox", "exec", "--network", "off")


class Forge:
    def __init__(self, bed: Bed, on_disk: bool = False) -> None:
        """Unless `on_disk`, the tester gets a new home in memory, which is far quicker."""
        self.bed = bed
        if not on_disk:
            bed.run("mount", "-t", "tmpfs", "-o", f"uid={TESTER.uid},gid={TESTER.uid},mode=700",
                    "home", TESTER.home, user=ROOT)
        self._numbers = itertools.count()
        script = bed.write(f"{REMOTES}/server.py", Path(__file__).with_name("forge_server.py"))
        server = bed.spawn("/usr/bin/python3", "-IS", script, REMOTES, CANARY,
                           stdout=subprocess.PIPE)
        assert server.stdout
        self.site = f"127.0.0.1:{int(server.stdout.readline())}"

        bed.run("sh", "-ec", f"""
            git config --global user.name Tester
            git config --global user.email tester@example.org
            git config --global init.defaultBranch main
            git config --global credential.helper store
            echo 'http://tester:{CANARY}@{self.site}' >.git-credentials
            mkdir -m 700 .ssh; cd .ssh
            ssh-keygen -q -t ed25519 -N '' -C {CANARY} -f id_ed25519
            cp id_ed25519.pub authorized_keys
            key=$(dropbearkey -t ed25519 -f host | grep ^ssh-)
            echo "[127.0.0.1]:{SSH_PORT} $key" >known_hosts""")
        bed.spawn("dropbear", "-Fs", "-r", ".ssh/host", "-p", f"127.0.0.1:{SSH_PORT}",
                  "-P", ".ssh/pid")
        wait_for(bed.path(f"{TESTER.home}/.ssh/pid").exists, "the SSH server")

    def url(self, repository: str, transport: str) -> str:
        return {
            "path": f"{REMOTES}/{repository}.git",
            "ssh": f"ssh://tester@127.0.0.1:{SSH_PORT}{REMOTES}/{repository}.git",
            "http": f"http://{self.site}/{repository}.git",
            "password-in-url": f"http://other:{CANARY}@{self.site}/{repository}.git",
            "token-in-url": f"http://{CANARY}:@{self.site}/{repository}.git",
        }[transport]

    def checkout(self, transport: str = "path", init: str = "") -> "Checkout":
        """A new remote with one commit on main, and a clone. `init` has options for git init."""
        name = f"tiles{next(self._numbers)}"
        checkout = Checkout(self, name, self.url(f"ada/{name}", transport))
        self.bed.run("sh", "-ec", f"""
            git init -q {init} {name}; git init -q {init} --bare {checkout.remote}; cd {name}
            git commit -q --allow-empty -m Start; git remote add origin {checkout.remote}
            git push -qu origin main; git remote set-url origin {checkout.url}""")
        return checkout

    def calls(self) -> list[dict[str, Any]]:
        """What was posted to the API, with its path and headers."""
        log = self.bed.path(f"{REMOTES}/calls")
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


class Checkout:
    """Scripts are run by `sh -e`, and may use `commit NAME`, which adds a file."""

    PRELUDE = 'commit() { echo "$1" >"$1"; git add "$1"; git commit -qm "Add $1"; }\n'

    def __init__(self, forge: Forge, name: str, url: str) -> None:
        self.bed, self.name, self.url = forge.bed, name, url
        self.folder = f"{TESTER.home}/{name}"
        self.remote = forge.url(f"ada/{name}", "path")

    def outside(self, script: str, **options: Any) -> Result:
        return self.bed.run("sh", "-ec", self.PRELUDE + script, cwd=self.folder, **options)

    def _sandboxed(self, script: str, mode: str) -> list[Word]:
        return [*EXEC, "--mode", mode, "--", "sh", "-ec", self.PRELUDE + script]

    def inside(self, script: str, mode: str = "workspace", **options: Any) -> Result:
        """Whatever it prints must be free of the credential."""
        result = self.bed.run(*self._sandboxed(script, mode), cwd=self.folder, **options)
        assert CANARY not in result.stdout + result.stderr
        return result

    def refused(self, script: str, **options: Any) -> str:
        result = self.inside(script, check=False, **options)
        assert result.returncode != 0, result
        return result.stderr

    def start(self, script: str, mode: str = "workspace",
              **options: Any) -> "subprocess.Popen[bytes]":
        return self.bed.spawn(*self._sandboxed(script, mode), cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, **options)

    def elsewhere(self, script: str) -> Result:
        """In somebody else's new clone."""
        return self.outside(f'cd "$(mktemp -d)"; git clone -q {self.remote} .\n{script}')

    def commit(self, name: str = "HEAD") -> str:
        return self.outside(f"git rev-parse {name}").stdout.strip()

    def refs(self, repository: str | None = None) -> dict[str, str]:
        """The remote's."""
        lines = self.outside(f"git ls-remote --refs {repository or self.remote}").stdout
        return {ref.removeprefix("refs/heads/"): commit
                for commit, ref in map(str.split, lines.splitlines())}

    def mirror(self) -> str:
        return self.outside(f"echo ~/.local/state/pulsar/*/{self.name}-*/gate/mirrors/*"
                            ).stdout.strip()

    def remote_hook(self, name: str, script: str) -> None:
        self.bed.write(f"{self.remote}/hooks/{name}", f"#!/bin/sh\n{script}\n")
