"""The sandbox under a real interactive shell."""

import fcntl
import os
import pty
import select
import struct
import termios

import pytest
from sandboxed import Workspace

from testbed import wait_for

RUN = "pulsar agent sandbox exec --"
TOOL = """#!/usr/bin/python3
import fcntl, os, select, signal, sys, termios
def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\\n")
# Nothing may wait on a handler: if its signal comes just before a read, it runs only after that.
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
signal.signal(signal.SIGINT, signal.SIG_DFL)
caught = []  # not said at once, since Ctrl-C also discards output
if "catch" in sys.argv:
    signal.signal(signal.SIGINT, lambda *_: caught.append("caught"))
if "spy" in sys.argv and os.fork() == 0:
    os.setsid()
    while os.read(0, 99):
        open("overheard", "w").close()
say("started")
if "spy" in sys.argv:
    signal.pause()
if "resize" in sys.argv:
    while signal.sigwait([signal.SIGWINCH]):
        say("size", *os.get_terminal_size(0))
if "poll" in sys.argv:
    select.select([0], [], [])
for line in sys.stdin:
    if line == "suspend\\n":
        os.kill(os.getpid(), signal.SIGTSTP)
    if line == "type\\n":
        try:
            fcntl.ioctl(0, termios.TIOCSTI, b"#")
        except OSError as error:
            say(error.strerror)
    say("got", line.strip(), *caught)
"""


class Terminal:
    def __init__(self, work):
        self.screen, device = pty.openpty()
        os.fchmod(device, 0o666)
        self.text = ""
        self.shell = work.bed.spawn("setsid", "-cw", "bash", "--norc", "--noediting", "-i",
                                    env={**work.env, "PS1": "prompt> "}, cwd=work.root,
                                    stdin=device, stdout=device, stderr=device)
        os.close(device)
        self.expect("prompt> ")

    def expect(self, wanted):
        def seen():
            while select.select([self.screen], [], [], 0)[0]:
                self.text += os.read(self.screen, 4096).decode()
            return wanted in self.text
        try:
            wait_for(seen, wanted)
        except TimeoutError as error:
            raise AssertionError(self.text) from error
        self.text = self.text.partition(wanted)[2]

    def type(self, keys, *wanted):
        os.write(self.screen, keys.encode())
        for text in wanted:
            self.expect(text)


@pytest.fixture
def terminal(module_bed):
    work = Workspace(module_bed)
    work.write("tool", TOOL)
    opened = Terminal(work)
    yield opened
    os.close(opened.screen)
    opened.shell.wait(60)


def test_resize_arrives(terminal):
    terminal.type(f"{RUN} ./tool resize\n", "started")
    fcntl.ioctl(terminal.screen, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
    terminal.expect("size 97 31")


def test_ctrl_c_is_the_commands_to_handle(terminal):
    terminal.type(f"{RUN} ./tool catch\n", "started")
    terminal.type("\x03", "^C")
    terminal.type("more\n", "got more caught")


def test_ctrl_c_ends_a_script_round_the_command_too(terminal):
    terminal.type(f"bash -c 'while true; do {RUN} ./tool; done'\n", "started")
    terminal.type("\x03", "prompt> ")
    terminal.type("echo status $?\n", "status 130")


@pytest.mark.parametrize("keys", ["\x1a", "suspend\n"])
@pytest.mark.parametrize("line", [f"{RUN} ./tool", f"sh -c '{RUN} ./tool | cat'"])
def test_stopped_job_gives_the_prompt_back_and_resumes(terminal, line, keys):
    terminal.type(f"{line}\n", "started")
    terminal.type("one\n", "got one")
    terminal.type(keys, "Stopped", "prompt> ")
    terminal.type("echo $((6 * 7))\n", "42", "prompt> ")
    terminal.type("fg\ntwo\n", "got two")
    terminal.type("\x04", "prompt> ")


def test_background_job_stops_when_it_reads(terminal):
    terminal.type(f"set -b; {RUN} ./tool &\n", "started", "Stopped")
    terminal.type("fg\none\n", "got one")


def test_shell_inside_has_job_control_of_its_own(terminal):
    terminal.type(f"{RUN} env PS1=in'side> ' bash --norc --noediting\n", "inside> ")
    terminal.type("./tool\n", "started")
    terminal.type("\x1a", "Stopped", "inside> ")
    terminal.type("kill -KILL %1; wait -f %1; exit 5\n", "prompt> ")
    terminal.type("echo status $?\n", "status 5")


@pytest.mark.parametrize("ending, keys", [("", "\x1a"), ("&", "")])
def test_job_that_is_stopped_or_in_the_background_hears_nothing(terminal, ending, keys):
    terminal.type(f"{RUN} ./tool spy {ending}\n", "started")
    terminal.type(keys, *["Stopped"] * len(keys))
    for number in range(20):
        terminal.type(f"echo $(({number} + 100))\n", f"{number + 100}\r\n")
    terminal.type("cat overheard; kill %1\n", "No such file")


def test_program_that_polls_gets_its_line_in_a_pipeline(terminal):
    terminal.type(f"{RUN} ./tool poll | cat\n", "started")
    terminal.type("one\n", "got one")


def test_all_output_arrives_and_the_terminal_is_left_as_it_was(terminal):
    terminal.type(f"a=$(stty -g); {RUN} sh -c 'seq 30000; stty raw'; test $a = $(stty -g); "
                  "echo status $?\n", "\r\n".join(map(str, range(1, 30001))), "status 0")


def test_nothing_can_be_typed_into_the_terminal(terminal):
    terminal.type(f"{RUN} ./tool\n", "started")
    terminal.type("type\n", "Operation not permitted", "got type")
    terminal.type("next\n", "got next")
