"""A user with a real llama-server, in a bed."""

import json

import pytest

from testbed import TESTER, conda, llama
from testbed.places import visible

UNIT = "pulsar-model.service"
KEY = f"{TESTER.home}/.config/pulsar/model-key"
MODELS = f"{TESTER.home}/.local/share/pulsar/models"
BIN = f"{TESTER.home}/.local/bin"
PORT = 18080


def programs(prefix):
    if not prefix:
        pytest.skip("llama.cpp and podman are fetched with micromamba, which is not installed")
    return visible(prefix) / "bin"


def llama_programs():
    return programs(conda.llama_cpp())


class Owner:
    def __init__(self, bed, manager=None):
        self.bed = bed
        self.env = {}
        bed.start_manager(env=manager)
        self.link("llama-server", llama_programs() / "llama-server")
        self.tiny = bed.write(f"{TESTER.home}/tiny.gguf", llama.tiny_model())

    def link(self, name, target):
        self.bed.run("mkdir", "-p", BIN)
        self.bed.run("ln", "-sf", target, f"{BIN}/{name}")

    def model(self, *argv, **options):
        return self.bed.pulsar("agent", "model", *argv, env=self.env, timeout=180, **options)

    def refused(self, *argv):
        result = self.model(*argv, check=False)
        assert result.returncode == 1, result.stdout
        return result.stderr

    def status(self):
        return self.model("--json").json()

    def key(self):
        return self.bed.path(KEY).read_text().strip()

    def chat(self, key, *options, port=PORT):
        """The HTTP status, which is 0 for no connection, and what the model said."""
        lines = self.bed.run(
            "curl", "-s", "-w", "\n%{http_code}", f"http://127.0.0.1:{port}/v1/chat/completions",
            *(["-H", f"Authorization: Bearer {key}"] if key else []), *options, "-d",
            json.dumps({"model": "local", "messages": [{"role": "user", "content": "hello"}]}),
            check=False).stdout.split("\n")
        status = int(lines[-1])
        return status, status == 200 and json.loads(lines[0])["choices"][0]["message"]["content"]

    def drop_in(self, text):
        self.bed.write(f"{TESTER.home}/.config/systemd/user/{UNIT}.d/mine.conf",
                       f"[Service]\n{text}\n")

    def files(self):
        """What the home holds, apart from folders."""
        return sorted(self.bed.run("find", "!", "-type", "d").stdout.splitlines())
