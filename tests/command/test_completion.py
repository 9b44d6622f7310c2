"""The installed completion scripts, with Tab pressed in each real shell."""

import os
import pty
import select
import subprocess

import pytest

from testbed import compile_victim

HOSTILE = "zz$(touch ran)"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source /usr/share/bash-completion/bash_completion"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -u -D"),
    "fish": (["fish", "-i"], "set fish_autosuggestion_enabled 0"),
}

# Passes completion on to the real pulsar, and records any other command line.
RECORDER = """#!/bin/sh
[ "$1" = complete ] && PATH=${PATH#*:} exec pulsar "$@"
printf '%s\\n' "$@" >"$HOME/typed"
echo recorded-$((1 + 1))
"""


@pytest.fixture(scope="module")
def crash(module_bed):
    victim = compile_victim("int main(void) { __builtin_trap(); }", name="victim")
    module_bed.write("/home/tester/bin/pulsar", RECORDER)
    module_bed.write("/home/tester/some.core", "")
    module_bed.write("/home/tester/.config/pulsar/config", f"[agent {HOSTILE}]\ncommand = true\n")
    return module_bed.crash(victim)


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, module_bed, crash):
    """Types a line, then Tab and Enter, and returns the arguments that pulsar got."""
    argv, setup = SHELLS[request.param]
    terminal, line = pty.openpty()
    # Without this folder, fish starts by reading every manual page on the machine.
    module_bed.write("/home/tester/.local/share/fish/generated_completions/none", "")
    path = f"/home/tester/bin:{module_bed.environment()['PATH']}"
    env = {"TERM": "dumb", "PATH": path, "XDG_DATA_DIRS": "/usr/local/share:/usr/share"}
    module_bed.spawn("setsid", "--ctty", *argv, env=env, stdin=line, stdout=line,
                     stderr=subprocess.STDOUT)
    os.close(line)

    def enter(keys):
        os.write(terminal, f"{keys}\n".encode())
        screen = b""
        while b"recorded-2" not in screen:
            assert select.select([terminal], [], [], 30)[0], screen
            screen += os.read(terminal, 4096)
        return module_bed.path("/home/tester/typed").read_text().splitlines()

    enter(f"{setup}; pulsar")
    yield lambda typed: enter(f"pulsar {typed}\t")
    os.close(terminal)


@pytest.mark.parametrize("typed, expected", [
    ("agent run openc", "agent run opencode"),
    ("agent sandbox allow som", "agent sandbox allow some.core"),
    ("rep", "report"),
    ("doctor crashes --js", "doctor crashes --json"),
    ("agent default clau", "agent default claude"),
    ("report --crash vict", "report --crash victim"),
    ("report --crash lat", "report --crash latest"),
    ("report --text --crash=lat", "report --text --crash=latest"),
    ("report --core some.", "report --core some.core"),
    ("catch -- systemd-socket-act", "catch -- systemd-socket-activate"),
    ("catch cat some.", "catch cat some.core"),
])
def test_tab_finishes_the_word(complete, typed, expected):
    assert complete(typed) == expected.split()


def test_tab_offers_the_pid_of_a_crash(complete, crash):
    pid = str(crash.pid)
    assert complete(f"report --crash {pid[:-1]}")[-1] == pid


def test_candidate_stays_text(complete, module_bed):
    assert complete("agent default zz")[-1] == HOSTILE
    assert not module_bed.path("/home/tester/ran").exists()
