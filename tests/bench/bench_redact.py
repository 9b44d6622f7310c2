"""`pulsar redact` on logs, on hostile lines, and on as little as a small report holds.

gitleaks is timed too if it is on the PATH. Debian has it from release 13.
"""

import base64
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench import Command, Comparison, benchmark
from bench.comparison import Contender
from testbed import Bed, scratch

MEGABYTE = 1_000_000

# The least that a pattern tool could do: one pass, three branches, nothing replaced.
GREP_NAME = "one `grep -oiP` pass"
GREP = ("grep", "-aoiP",
        r"(password|token|secret)\s*[=:]\s*\S+|[\w.]+@[\w.]+\.\w+|\b\d+\.\d+\.\d+\.\d+\b")

ORDINARY = [
    "systemd[1]: Started session-{n}.scope - Session {n}.",
    "systemd[{n}]: app-gnome-org.gnome.Nautilus-{n}.scope: Consumed 1.{n}s CPU time.",
    "kernel: usb 1-2.4: new high-speed USB device number {n} using xhci_hcd",
    "kernel: tiles[{n}]: segfault at 18 ip 000055d0{x} sp 00007ffc{x} error 6 in tiles",
    "gnome-shell[{n}]: Window manager warning: Buggy client sent a _NET_ACTIVE_WINDOW message",
    "tiles[{n}]: #4  0x00007f3a{x} g_main_context_dispatch (libglib-2.0.so.0 + 0x5{n})",
    "tiles[{n}]: cache is full, evicting {n} entries from /var/cache/tiles/{x}.bin",
    "dbus-daemon[{n}]: [system] Successfully activated service 'org.freedesktop.hostname1'",
    'api[{n}]: {{"level":"info","request":"{x}","path":"/v1/tiles/{n}","status":200}}',
]
SENSITIVE = [
    "sshd[{n}]: Accepted publickey for ada from 192.168.4.{byte} port {n} ssh2",
    "api[{n}]: connecting to postgres://app:Pw{x}@db.example:5432/tiles",
    "api[{n}]: retrying for ada{n}@example.org with token={x}Zq{x}",
]
HOSTILE = {"labels": "password: key=token ", "quotes": 'secret=\\"%22', "addresses": "a@1.2:f::"}


def write_log(path: Path, size: int) -> Path:
    """Journal lines, of which one in ten holds something to remove."""
    generator = random.Random(1)
    with path.open("w") as file:
        while size > 0:
            line = generator.choice(SENSITIVE if generator.random() < 0.1 else ORDINARY)
            size -= file.write("Jan 04 09:14:07 adas-x1 " + line.format(
                n=generator.randrange(1000, 60000), x=generator.randbytes(4).hex(),
                byte=generator.randrange(1, 255)) + "\n")
    return path


def write_tokens(path: Path, size: int) -> Path:
    """A new web token of one issuer on every line, so that learnt secrets begin alike."""
    generator = random.Random(1)
    with path.open("wb") as file:
        while size > 0:
            parts = (b'{"alg":"HS256","typ":"JWT"}',
                     b'{"iss":"https://auth.example","sub":"%d"}' % generator.getrandbits(40),
                     generator.randbytes(32))
            token = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in parts)
            size -= file.write(b"api[7]: GET /v1/tiles token=%s 200\n" % token)
    return path


def compare(name: str, log: Path, has_targets: bool) -> Comparison:
    peers: dict[str, Contender] = {GREP_NAME: Command(*GREP, stdin=log, expect="token=")}
    if installed := shutil.which("gitleaks"):
        peers["gitleaks"] = Command(shutil.copy(installed, log.parent), "detect", "--pipe",
                                    "--exit-code=0", stdin=log, expect="scan completed")
    return Comparison(name, Command("pulsar", "redact", stdin=log, expect="<secret-1>"), peers,
                      target={GREP_NAME: 0.25, "gitleaks": 10} if has_targets else None,
                      size=log.stat().st_size)


@benchmark
def redact(bed: Bed) -> Iterator[Comparison]:
    folder = scratch("redact")
    yield compare("Redact a 20 MB log", write_log(folder / "log", 20 * MEGABYTE), True)
    yield compare("Redact 2 MB with a web token on every line",
                  write_tokens(folder / "log", 2 * MEGABYTE), False)

    small = write_log(folder / "small", 5000)
    yield Comparison("Redact 5 kB", Command("pulsar", "redact", stdin=small, expect="<host-1>"),
                     {"`pulsar --version`": Command("pulsar", "--version")}, target=None)

    for name, piece in HOSTILE.items():
        for megabytes in (1, 4):
            line = folder / "line"
            line.write_text(piece * (megabytes * MEGABYTE // len(piece)) + "\nthe end\n")
            yield Comparison(f"Redact one {megabytes} MB line of {name}",
                             Command("pulsar", "redact", stdin=line, expect="the end"),
                             target=None, size=line.stat().st_size)
