"""The real opencode on a real llama-server, with a model that only ever reads the report."""

import json
import subprocess
from pathlib import Path

import pytest
from local_model import UNIT, Owner
from test_real_agents import PROGRAMS, PROJECT, VICTIM, converse, first_run_answers

from testbed import TESTER, compile_victim, llama, npm
from testbed.places import visible

SETTINGS = f"{TESTER.home}/.config/pulsar/config"
SANDBOXED = "[sandbox]\nenabled = true\nnetwork = off\n"


@pytest.fixture
def owner(bed):
    user = Owner(bed)
    user.link("opencode", visible(npm.agents()) / PROGRAMS["opencode"])
    bed.write(f"{PROJECT}/main.c", "")
    return user


def test_the_report_reaches_the_local_model_and_no_other(bed, owner, tmp_path):
    """The user's own provider, which is their proxy too, notes all that it is sent."""
    elsewhere = bed.path(bed.write(f"{tmp_path}/requests", "", mode=0o666))
    script = bed.write(f"{tmp_path}/server.py", Path(__file__).with_name("model_server.py"))
    server = bed.spawn("/usr/bin/python3", script, tmp_path / "requests", stdout=subprocess.PIPE,
                       stderr=subprocess.DEVNULL)
    address = f"http://127.0.0.1:{int(server.stdout.readline())}"
    file, text, env = first_run_answers("opencode", address)
    bed.write(f"{TESTER.home}/{file}", text)
    bed.write(f"{TESTER.home}/.config/opencode/opencode.json", json.dumps({
        "small_model": "local/m", "disabled_providers": ["pulsar"],
        "agent": {"title": {"model": "local/m"}, "build": {"model": "local/m"}}}))

    crash = bed.crash(compile_victim(VICTIM, name="tiles"))
    call = json.dumps({"name": "read", "arguments": {
        "filePath": f"{TESTER.runtime}/pulsar/triage/crash-{crash.pid}.txt"}})
    log = bed.path(bed.write(f"{tmp_path}/log", "", mode=0o666))
    owner.drop_in("Environment=LLAMA_LOG_VERBOSITY=5\n"
                  f"StandardOutput=append:{tmp_path}/log")
    owner.model("on", bed.write(f"{TESTER.home}/reader.gguf",
                                llama.tiny_model(f"<tool_call>\n{call}\n</tool_call>")))
    bed.systemctl("stop", UNIT)

    def missing():
        return [words for words in ("A program crashed on this Linux machine", "tiles crashed")
                if words.encode() not in log.read_bytes()]

    converse(bed, ["pulsar", "agent", "ask", "--local", "--clicked", "--crash", crash.pid],
             {**env, "http_proxy": address, "HTTP_PROXY": address}, missing)
    assert elsewhere.read_bytes() == b""


def test_a_sandboxed_opencode_answers_through_the_provider(bed, owner):
    file, text, env = first_run_answers("opencode", "http://127.0.0.1:1")
    bed.write(f"{TESTER.home}/{file}", text)
    bed.write(SETTINGS, SANDBOXED)
    owner.model("on", owner.tiny)
    said = bed.pulsar("agent", "run", "opencode", "run", "--model", "pulsar/local", "hello",
                      env=env, cwd=PROJECT, timeout=180)
    assert "tiny answer" in said.stdout and "is in a sandbox" in said.stderr
