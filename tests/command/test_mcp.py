"""`pulsar mcp`: the protocol in both modes, and tools that answer as their commands do."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from stand_ins import needs_node, put, without_agents

from testbed import BUILD, SOURCE, TESTER, compile_victim, run
from testbed.npm import mcp_client

META = "io.modelcontextprotocol/"
STATELESS = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {}}
TOOLS = ["doctor", "status", "manifest", "report", "crashes", "update_check", "agent_status"]


def request(method, id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})


def call(tool, **arguments):
    return request("tools/call", name=tool, arguments=arguments)


def replies(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def steady(text):
    """Free disk space changes between two looks."""
    return json.loads(re.sub(r'[^"]* is free for cores', "", text))


@pytest.fixture
def talk(pulsar):
    return lambda *lines: replies(pulsar("mcp", input="\n".join(lines)))


@pytest.mark.parametrize("mode, version", [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_uses_every_feature(pulsar, environment, mode, version):
    needs_node(20)
    got = run("node", Path(__file__).with_name("mcp-client.mjs"), mcp_client(), BUILD / "pulsar",
              mode, env=environment).json()
    assert got["version"] == version
    assert [tool["name"] for tool in got["tools"]] == TOOLS
    for tool in got["tools"]:
        assert tool["annotations"]["readOnlyHint"] and not tool["annotations"]["destructiveHint"]
    assert got["manifest"]["structuredContent"] == pulsar("manifest", "--json").json()
    assert got["refused"]["isError"]
    assert got["resources"][0]["uri"] == "pulsar://guide" and got["prompts"][0]["name"] == "triage"
    assert got["guide"]["contents"][0]["text"] == (SOURCE / "data/AGENTS.md").read_text()
    prompt = got["triage"]["messages"][0]["content"]["text"]
    assert '"tilecache"' in prompt and prompt.endswith("without asking me first.")


@pytest.mark.parametrize("asked, given", [
    ("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("2026-07-28", "2025-11-25"),
    ("1.0", "2025-11-25")])
def test_the_handshake_settles_on_a_revision(talk, asked, given):
    opened, pinged = talk(request("initialize", id=0, protocolVersion=asked),
                          '{"jsonrpc":"2.0","method":"notifications/initialized"}', "\r",
                          '{"jsonrpc":"2.0","id":7,"result":{}}', request("ping", id="a") + "\r")
    assert (opened["id"], opened["result"]["protocolVersion"]) == (0, given)
    assert pinged == {"jsonrpc": "2.0", "id": "a", "result": {}}


def test_stateless_requests_need_no_opening_but_need_their_meta(talk):
    listed, bare, future, missing, ping = talk(
        request("tools/list", _meta=STATELESS), request("tools/list"),
        request("tools/list", _meta={**STATELESS, f"{META}protocolVersion": "2099-01-01"}),
        request("resources/read", uri="pulsar://none", _meta=STATELESS),
        request("ping", _meta=STATELESS))
    assert listed["result"]["resultType"] == "complete" and listed["result"]["ttlMs"] > 0
    assert listed["result"]["_meta"][f"{META}serverInfo"]["name"] == "pulsar"
    assert [reply["error"]["code"] for reply in (bare, future, missing, ping)] == [
        -32602, -32022, -32602, -32601]
    assert future["error"]["data"]["requested"] == "2099-01-01"
    assert "2026-07-28" in future["error"]["data"]["supported"]


def test_only_the_revision_that_has_batches_takes_them(talk):
    batch = f'[{request("ping", id=1)},{{"jsonrpc":"2.0","method":"x"}},{request("ping", id=2)}]'
    refused, _, answered = talk(batch, request("initialize", protocolVersion="2025-03-26"), batch)
    assert refused["error"]["code"] == -32600
    assert [reply["id"] for reply in answered] == [1, 2]


def test_odd_but_legal_messages_are_answered(talk):
    marked, real_id, real_lines, prompt = talk(
        "\ufeff" + request("ping"), request("ping", id=2.0), call("report", lines=-1.0),
        request("prompts/get", name="triage", arguments={"crash": None}))
    assert marked["result"] == real_id["result"] == {} and real_id["id"] == 2
    assert "from 0 to" in real_lines["result"]["content"][0]["text"]
    assert '"latest"' in prompt["result"]["messages"][0]["content"]["text"]


BAD_MESSAGES = {
    "cut short": ('{"jsonrpc":', -32700),
    "not UTF-8": ('"\udcff"', -32700),
    "NUL": ("\0", -32700),
    "deep": ("[" * 100_000, -32700),
    "oversized": (request("ping", padding="x" * 5_000_000), -32600),
    "no object": ("42", -32600),
    "null id": (request("ping", id=None), -32600),
    "no version": ('{"id":1,"method":"ping"}', -32600),
    "method": (request("tools/burn"), -32601),
    "params": ('{"jsonrpc":"2.0","id":1,"method":"tools/list","params":3}', -32602),
    "needs root": (call("rollback"), -32602),
    "arguments": (request("tools/call", name="report", arguments=[]), -32602),
    "resource": (request("resources/read", uri="file:///etc/hostname"), -32002),
    "prompt": (request("prompts/get", name="other"), -32602),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(talk, name):
    line, code = BAD_MESSAGES[name]
    refused, after = talk(line, request("ping"))
    assert refused["error"]["code"] == code and after["result"] == {}


@pytest.mark.parametrize("line, message", [
    (call("report", core="/tmp/core"), "it takes crash, lines"),
    (call("report", crash=["1"]), "crash must be a string"),
    (call("report", crash="a\0b"), "crash must be a string"),
    (call("report", lines=2**40), "from 0 to"),
    (call("report", lines=1.5), "a whole number"),
    (call("report", lines=1e300), "a whole number"),
    (call("doctor", checks=["nonesuch"]), "nonesuch"),
    (call("crashes", all="yes"), "true or false"),
])
def test_a_bad_argument_is_explained_to_the_model(talk, line, message):
    result = talk(line)[0]["result"]
    assert result["isError"] and message in result["content"][0]["text"]


def test_an_error_is_redacted_too(talk, home):
    put(home / ".config/pulsar/config", "[redact]\nvalue = project-nightjar\n")
    text = talk(call("doctor", checks=["project-nightjar"]))[0]["result"]["content"][0]["text"]
    assert "<" in text and "nightjar" not in text


def test_moved_settings_redact_although_the_agent_strips_their_variable(bed):
    bed.start_manager()
    bed.write(f"{TESTER.home}/moved/pulsar/config", "[redact]\nvalue = project-nightjar\n")
    bed.pulsar("setup", env={"XDG_CONFIG_HOME": f"{TESTER.home}/moved"}, check=False)
    said = bed.pulsar("mcp", input=call("doctor", checks=["project-nightjar"])).stdout
    assert "no check" in said and "nightjar" not in said


def test_tools_answer_as_their_commands_do_even_with_no_environment(bed):
    bed.start_manager()
    crash = bed.crash(compile_victim("int main(void) { return *(volatile int *)0; }", name="tiles"),
                      "--password", "hunter2hunter2")
    commands = {
        call("report", crash=str(crash.pid)): ["report", "--crash", crash.pid],
        call("report", crash=crash.pid, lines=None): ["report", "--crash", crash.pid],
        call("report", crash="tiles", lines=0): ["report", "--crash", "tiles", "--lines", 0],
        call("crashes", all=True): ["doctor", "crashes", "--all"],
        call("doctor"): ["doctor"],
        call("status"): ["status"],
        call("manifest"): ["manifest"],
        call("update_check"): ["update", "--check"],
        call("agent_status"): ["agent"],
    }
    served = bed.run("/usr/bin/env", *(f"--unset={name}" for name in bed.environment()),
                     bed.run("which", "pulsar").stdout.strip(), "mcp", cwd="/",
                     input="\n".join([*commands, call("report")]))
    assert "hunter2" not in served.stdout and TESTER.home not in served.stdout
    *results, machine = (reply["result"] for reply in replies(served))
    for result, argv in zip(results, commands.values(), strict=True):
        text, typed = result["content"][0]["text"], bed.pulsar(*argv, "--json", check=False)
        if argv[0] == "update":
            assert result["isError"] and "not image-based" in text and text in typed.stderr
        else:
            assert result["structuredContent"] == json.loads(text)
            assert steady(text) == steady(typed.stdout)
    assert machine["structuredContent"].keys() == bed.pulsar("report").json().keys()


def test_memory_and_descriptors_stay_flat(environment):
    """Under ASan the heap is held in quarantine, so there the leak check at exit is the judge."""
    lines = [call("status"), request("tools/list"), call("report", lines="x"), "{"]
    with subprocess.Popen([BUILD / "pulsar", "mcp"], env=environment, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        def use(rounds):
            for line in lines * rounds:
                print(line, file=server.stdin, flush=True)
                assert server.stdout.readline()
            status = Path(f"/proc/{server.pid}/status").read_text()
            return (int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
                    len(list(Path(f"/proc/{server.pid}/fd").iterdir())))

        sanitized = b"__asan_init" in (BUILD / "pulsar").read_bytes()
        early_kib, early_files = use(25)
        late_kib, late_files = use(100 if sanitized else 2500)
        server.stdin.close()
        assert server.wait(30) == 0
    assert late_files == early_files
    assert sanitized or late_kib - early_kib < 256


def test_calls_share_one_run_of_the_login_shell(talk, home, environment):
    environment.update(without_agents(environment))
    put(home / ".profile", 'echo ran >>"$HOME/runs"\n')
    patience_ends = time.monotonic() + 4  # a shell that takes longer is asked again
    answers = talk(call("agent_status"), call("doctor", checks=["terminal", "agent"]),
                   call("agent_status"))
    assert [answer["result"]["isError"] for answer in answers] == [False] * 3
    assert (home / "runs").read_text() == "ran\n" or time.monotonic() > patience_ends
