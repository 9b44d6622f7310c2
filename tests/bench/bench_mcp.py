"""A call to a running MCP server, beside the command that gives the same answer."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench import Command, Comparison, benchmark
from testbed import Bed, compile_victim

VICTIM = "int main(void) { return *(volatile int *)0; }"
CALLS = 10_000
MOST_GROWTH_KIB = 512
MIX = ["report", "doctor", "agent_status", *["crashes", "status", "manifest"] * 32]


class Server:
    def __init__(self, bed: Bed) -> None:
        self.child = bed.spawn("pulsar", "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, tool: str, **arguments: str) -> float:
        """The seconds from the request to the end of its answer."""
        assert self.child.stdin and self.child.stdout
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                              "params": {"name": tool, "arguments": arguments}})
        start = time.perf_counter()
        self.child.stdin.write(f"{request}\n".encode())
        self.child.stdin.flush()
        reply = self.child.stdout.readline()
        seconds = time.perf_counter() - start
        assert not json.loads(reply)["result"]["isError"], reply
        return seconds

    def heap_kib(self) -> int:
        pid = int(Path(f"/proc/{self.child.pid}/task/{self.child.pid}/children").read_text())
        status = Path(f"/proc/{pid}/status").read_text()
        assert status.startswith("Name:\tpulsar\n")
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


@benchmark
def mcp(bed: Bed) -> Iterator[Comparison]:
    bed.start_manager()
    pid = str(bed.crash(compile_victim(VICTIM, name="tiles")).pid)
    server = Server(bed)

    def beside(tool: str, words: str, expect: str, note: str = "",
               **arguments: str) -> Comparison:
        command = Command("pulsar", *words.split(), "--json", expect=expect)
        given = "".join(f" with `{name}`" for name in arguments)
        return Comparison(f"MCP `{tool}`{given}{note}",
                          lambda: server.call(tool, **arguments), {"The command": command}, 1.0)

    yield beside("report", f"report --crash {pid}", "tiles", crash=pid)
    yield beside("report", "report", "doctor")
    yield beside("crashes", "doctor crashes", "tiles")
    yield beside("manifest", "manifest", "systemd")
    yield beside("status", "status", "{")
    yield beside("agent_status", "agent", "claude", note=", once the login shell has answered")


@benchmark
def mcp_memory(bed: Bed) -> Iterator[Comparison]:
    """Fails if the heap grows, and shows whether the server has slowed."""
    bed.start_manager()
    bed.crash(compile_victim(VICTIM, name="tiles"))
    worn = Server(bed)

    def use(calls: int) -> int:
        for _ in range(calls // (1 + len(MIX))):
            worn.call("report", crash="tiles")
            for tool in MIX:
                worn.call(tool)
        return worn.heap_kib()

    early, late = use(500), use(CALLS)
    assert late - early < MOST_GROWTH_KIB, f"the heap grew from {early} to {late} KiB"
    new = Server(bed)
    yield Comparison(f"MCP `crashes` after {CALLS:,} calls (heap from {early} to {late} KiB)",
                     lambda: worn.call("crashes"), {"A new server": lambda: new.call("crashes")},
                     target=None)
