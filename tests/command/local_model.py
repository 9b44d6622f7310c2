"""A user with a real llama-server, in a bed."""

import json
from pathlib import Path
from typing import Any

import pytest

from testbed import TESTER, Bed, conda, llama
from testbed.places import visible
from testbed.process import Environment, Result, Word

UNIT = "pulsar-model.service"
KEY = f"{TESTER.home}/.config/pulsar/model-key"
MODELS = f"{TESTER.home}/.local/share/pulsar/models"
BIN = f"{TESTER.home}/.local/bin"
PORT = 18080


def programs(prefix: Path | None) -> Path:
    if not prefix:
        pytest.skip("llama.cpp and podman are fetched with micromamba, which is not installed")
    assert prefix
    return visible(prefix) / "bin"


def llama_programs() -> Path:
    return programs(conda.llama_cpp())


class Owner:
    def __init__(self, bed: Bed, manager: Environment | None = None) -> None:
        self.bed = bed
        self.env: dict[str, str] = {}
        # Its threads would spin while they wait for each other.
        bed.start_manager(env={"LLAMA_ARG_THREADS": "1", **(manager or {})})
        self.link("llama-server", llama_programs() / "llama-server")
        self.tiny = bed.write(f"{TESTER.home}/tiny.gguf", llama.tiny_model())

    def link(self, name: str, target: Path) -> None:
        self.bed.run("mkdir", "-p", BIN)
        self.bed.run("ln", "-sf", target, f"{BIN}/{name}")

    def model(self, *argv: Word, **options: Any) -> Result:
        return self.bed.pulsar("agent", "model", *argv, env=self.env, timeout=180, **options)

    def refused(self, *argv: Word) -> str:
        result = self.model(*argv, check=False)
        assert result.returncode == 1, result.stdout
        return result.stderr

    def status(self) -> Any:
        return self.model("--json").json()

    def key(self) -> str:
        return self.bed.path(KEY).read_text().strip()

    def chat(self, key: str | None, port: int = PORT) -> tuple[int, Any]:
        """The HTTP status, which is 0 for no connection, and what the model said."""
        lines = self.bed.run(
            "curl", "-s", "-w", "\n%{http_code}", f"http://127.0.0.1:{port}/v1/chat/completions",
            *(["-H", f"Authorization: Bearer {key}"] if key else []), "-d",
            json.dumps({"model": "local", "messages": [{"role": "user", "content": "hello"}]}),
            check=False).stdout.split("\n")
        status = int(lines[-1])
        return status, status == 200 and json.loads(lines[0])["choices"][0]["message"]["content"]

    def drop_in(self, text: str) -> None:
        self.bed.write(f"{TESTER.home}/.config/systemd/user/{UNIT}.d/mine.conf",
                       f"[Service]\n{text}\n")

    def files(self) -> list[str]:
        """What the home holds, apart from folders."""
        return sorted(self.bed.run("find", "!", "-type", "d").stdout.splitlines())
