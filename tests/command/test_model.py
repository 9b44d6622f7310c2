"""`pulsar agent model`, with a real llama-server under a real user manager."""

import json
import signal
import subprocess

import pytest
from local_model import BIN, KEY, MODELS, PORT, UNIT, Owner, llama_programs
from stand_ins import Recorder

from testbed import NEIGHBOUR, ROOT, TESTER, llama, wait_for

ANSWER = (200, "tiny answer")
OPENCODE = f"{TESTER.home}/.config/opencode/opencode.jsonc"
SQUATTER = """
import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening", flush=True)
while True:
    print(server.accept()[0].recv(4096), flush=True)
"""


@pytest.fixture
def owner(bed):
    return Owner(bed)


def take_port(bed, port=PORT):
    child = bed.spawn("/usr/bin/python3", "-c", SQUATTER, port, user=NEIGHBOUR,
                      stdout=subprocess.PIPE)
    assert child.stdout.readline() == b"listening\n"
    return child


def heard_by(bed, squatter):
    bed.signal(squatter, signal.SIGKILL)
    return squatter.stdout.read()


def doctor(bed):
    return bed.pulsar("doctor", "model", "--json", check=False).json()["checks"][0]


def add_agent(bed, name):
    recorder = Recorder()
    bed.write(f"{BIN}/{name}", recorder.text)
    return recorder


def test_service_is_put_where_the_manager_looks(bed, owner):
    before = owner.files()
    owner.env["XDG_CONFIG_HOME"] = f"{TESTER.home}/settings"
    owner.model("on", "tiny.gguf", "--at-login")
    assert owner.status()["state"] == "ready"
    owner.model("off")
    assert not [file for file in set(owner.files()) - set(before) if UNIT in file]


def test_it_needs_no_session_bus(bed, owner):
    owner.env["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/nonexistent"
    owner.model("on", owner.tiny)
    assert owner.status()["state"] == "ready"
    owner.model("off")
    assert owner.chat(None)[0] == 0


def test_it_answers_on_loopback_and_only_to_the_key(bed, owner):
    said = owner.model("on", "tiny.gguf").stdout

    assert owner.chat(owner.key()) == ANSWER
    assert owner.chat(None)[0] == owner.chat("sk-wrong")[0] == 401
    listeners = bed.run("ss", "-Hltn").stdout.splitlines()
    assert [line.split()[3] for line in listeners] == [f"127.0.0.1:{PORT}"]
    assert bed.path(KEY).stat().st_mode & 0o777 == 0o600
    assert "--no-ui --no-slots --offline --jinja" in bed.systemctl("cat", UNIT).stdout

    status = owner.status()
    assert (status["state"], status["model"], status["accelerator"]) == ("ready", "tiny", "cpu")
    assert status["url"] == f"http://127.0.0.1:{PORT}/v1"
    assert doctor(bed)["status"] == "ok"
    assert bed.pulsar("agent", "--json").json()["model"] == {"enabled": True}
    for public in (said, owner.model().stdout, bed.run("ps", "-eww", "-o", "args").stdout,
                   json.dumps(bed.journal())):
        assert owner.key() not in public
    assert owner.key() not in bed.pulsar("redact", input=f"sent {owner.key()} twice\n").stdout

    aider = add_agent(bed, "aider")
    bed.run("sh", "-c", f"PATH={BIN}:$PATH; " + said.partition("With aider:")[2].strip())
    assert aider.calls()[0]["env"]["OPENAI_API_KEY"] == owner.key()
    assert aider.calls()[0]["env"]["OPENAI_BASE_URL"] == status["url"]


def test_off_leaves_the_home_as_it_was(bed, owner):
    add_agent(bed, "opencode")
    mine = '// mine\r\n{\r\n  "provider": {"other": {}}, // kept\r\n}\r\n'
    bed.write(OPENCODE, mine)
    before = owner.files()
    assert owner.status() == {"enabled": False, "state": "off"}
    assert doctor(bed)["status"] == "skip"

    owner.model("on", owner.tiny, "--at-login")
    owner.model("on", "--at-login", "--port", "20000")
    settings = bed.path(OPENCODE).read_text()
    assert settings.count("Local (Pulsar)") == 1 and "127.0.0.1:20000/v1" in settings
    assert owner.key() not in settings

    owner.model("off", "--purge")
    assert owner.chat(None, port=20000)[0] == 0
    assert owner.files() == before
    assert bed.path(OPENCODE).read_bytes() == mine.encode()
    assert bed.systemctl("show", "-PLoadState", UNIT).stdout == "not-found\n"
    assert "off already" in owner.model("off").stdout


def test_the_key_stays_while_a_changed_provider_names_it(bed, owner):
    add_agent(bed, "opencode")
    bed.write(OPENCODE, "{}")
    owner.model("on", owner.tiny)
    bed.write(OPENCODE, bed.path(OPENCODE).read_text().replace("Local model", "My model"))
    assert "Kept" in owner.model("off").stdout
    assert bed.path(KEY).exists() and "My model" in bed.path(OPENCODE).read_text()


def test_it_starts_at_login_only_when_asked(bed, owner):
    def state_after_login():
        bed.reboot()
        bed.start_manager()
        return wait_for(lambda: (state := owner.status()["state"]) != "loading" and state)

    owner.model("on", owner.tiny, "--at-login")
    assert state_after_login() == "ready"
    owner.model("on")
    assert state_after_login() == "stopped"
    assert doctor(bed)["status"] == "ok"


def test_a_file_with_no_key_never_starts_it(bed, owner):
    owner.model("on", owner.tiny)
    first = owner.key()
    for text in ("", "\n\n", "   \n", None):
        bed.write(KEY, text, mode=0o600) if text is not None else bed.path(KEY).unlink()
        assert bed.systemctl("restart", UNIT, check=False).returncode != 0
        assert owner.chat(None)[0] == 0
        bed.systemctl("reset-failed", UNIT)
    assert "no usable key" in owner.status()["problem"]

    bed.write(KEY, "")
    owner.model("on")
    assert owner.key() != first and owner.chat(owner.key()) == ANSWER


def test_a_key_of_the_users_own_is_kept_and_made_private(bed, owner):
    bed.write(KEY, "hunter2\n")
    assert "16 or more" in owner.refused("on", owner.tiny)
    assert owner.key() == "hunter2"

    bed.write(KEY, " my-own-key-of-some-length \r\n\r\n", mode=0o644)
    owner.model("on", owner.tiny)
    assert owner.chat("my-own-key-of-some-length") == ANSWER

    bed.path(KEY).chmod(0o644)
    assert doctor(bed)["status"] == "fail"
    bed.write(KEY, "another-key-of-some-length\n", mode=0o600)
    assert "another key" in owner.status()["problem"]


def test_a_server_that_asks_for_no_key_is_stopped(bed, owner):
    owner.drop_in(f"ExecStart=\nExecStart={BIN}/llama-server -m {owner.tiny} --port {PORT}")
    assert "does not ask for the key" in owner.refused("on", owner.tiny)
    assert owner.chat(None)[0] == 0


def test_bad_models_are_refused_and_leave_nothing(bed, owner):
    bed.write(f"{TESTER.home}/page.gguf", "<html>")
    bed.write(f"{TESTER.home}/pointer.gguf", "version https://git-lfs.github.com/spec/v1\n")
    bed.write(f"{TESTER.home}/cut.gguf", llama.tiny_model()[:50000])
    bed.write(f"{TESTER.home}/half-00001-of-00002.gguf", llama.tiny_model())
    bed.write(f"{TESTER.home}/new\nline.gguf", llama.tiny_model())
    before = owner.files()
    for name, cause in {"page.gguf": "not a GGUF", "pointer.gguf": "git lfs pull",
                        "models/missing.gguf": "No such file", "qwen": "neither a file",
                        "": "neither a file", ".local": "not a regular file",
                        "half-00001-of-00002.gguf": "half-00002-of-00002.gguf",
                        "new\nline.gguf": "control characters"}.items():
        assert cause in owner.refused("on", name)
        assert owner.files() == before
    # On a busy machine llama-server now and then exits before it has written its last lines.
    assert any("corrupted or incomplete" in owner.refused("on", "cut.gguf") for _ in range(20))
    assert owner.files() == before
    assert owner.model("on", "--port", "80", check=False).returncode == 2


def test_a_model_that_does_not_load_gives_way_to_the_last(bed, owner):
    owner.model("on", owner.tiny)
    owner.refused("on", bed.write(f"{TESTER.home}/cut.gguf", llama.tiny_model()[:50000]))
    assert owner.status()["model"] == "tiny"
    assert owner.chat(owner.key()) == ANSWER


def test_any_file_name_stays_one_argument(bed, owner):
    file = f"{TESTER.home}/my models/%h $HOME ${{USER}} ; \"it's\" \\n é.gguf"
    owner.model("on", bed.write(file, llama.tiny_model("odd")))
    assert owner.chat(owner.key()) == (200, "odd")


def test_a_taken_port_is_passed_over(bed, owner):
    take_port(bed)
    assert "is taken" in owner.refused("on", owner.tiny, "--port", PORT)
    owner.model("on", owner.tiny)
    assert owner.chat(owner.key(), port=PORT + 1) == ANSWER


def test_other_origins_are_shut_out_where_the_server_can(bed, owner):
    """conda-forge's build is older than the option, so a wrapper stands in for one that has it."""
    owner.model("on", owner.tiny)
    assert not owner.status()["limits_origins"]

    real = str(llama_programs() / "llama-server")
    newer = Recorder(f"""
if sys.argv[1] == "--help":
    print("--cors-origins ORIGINS\\n--cors-credentials, --no-cors-credentials", flush=True)
if "--cors-origins" in sys.argv:
    at = sys.argv.index("--cors-origins")
    del sys.argv[at:at + 3]
os.execv({real!r}, sys.argv)""")
    bed.path(f"{BIN}/llama-server").unlink()
    bed.write(f"{BIN}/llama-server", newer.text)
    owner.model("on")
    assert owner.status()["limits_origins"]
    assert (f"--cors-origins http://127.0.0.1:{PORT} --no-cors-credentials"
            in " ".join(newer.calls()[-1]["argv"]))


def test_what_is_missing_is_named_before_any_download(bed):
    def complaint():
        return bed.pulsar("agent", "model", "on", env={"HF_ENDPOINT": "http://127.0.0.1:1"},
                          check=False).stderr

    assert "no user manager" in complaint()
    bed.start_manager()
    bed.run("bash", "-c", "rm -f /usr/{,local/}bin/{podman,llama-server}", user=ROOT)
    assert "llama-server (from llama.cpp) or podman" in complaint()
    assert not bed.path(MODELS).exists()


def test_a_damaged_record_is_named_and_off_clears_it(bed, owner):
    owner.model("on", owner.tiny)
    bed.write(f"{TESTER.home}/.local/state/pulsar/model.json", '{"schema": 1, "port": "x"}')
    assert "model.json is damaged" in owner.refused()
    owner.model("off")
    assert owner.chat(None)[0] == 0 and not owner.status()["enabled"]


def test_ask_local_never_turns_to_another_provider(bed, owner):
    def complaint(*argv):
        result = bed.pulsar("agent", "ask", "--local", *argv, check=False)
        assert result.returncode == 1
        return result.stderr

    claude = add_agent(bed, "claude")
    assert "the local model is off" in complaint()
    owner.model("on", owner.tiny)
    assert "needs opencode or aider" in complaint()
    assert "cannot be held to the local model" in complaint("--agent", "claude")

    opencode = add_agent(bed, "opencode")
    bed.systemctl("stop", UNIT)
    bed.run("mv", owner.tiny, "elsewhere")
    assert "No such file" in complaint() and doctor(bed)["status"] == "warn"

    squatter = take_port(bed)
    assert "is taken" in complaint()
    assert heard_by(bed, squatter) == b""
    assert claude.calls() == opencode.calls() == []


def test_ask_local_starts_the_model_and_holds_aider_to_it(bed, owner):
    add_agent(bed, "claude")
    aider = add_agent(bed, "aider")
    owner.model("on", owner.tiny)
    bed.systemctl("stop", UNIT)

    bed.pulsar("agent", "ask", "--local", env={"no_proxy": "corp.example"})
    (call,) = aider.calls()
    options = dict(zip(call["argv"], call["argv"][1:]))
    assert {options[f"--{role}model"] for role in ("", "weak-", "editor-")} == {"openai/local"}
    assert options["--openai-api-base"] == owner.status()["url"]
    assert options["--read"].endswith("machine.txt")
    assert call["env"]["no_proxy"] == "127.0.0.1,corp.example"
    assert owner.chat(call["env"]["AIDER_OPENAI_API_KEY"]) == ANSWER
    assert owner.key() not in " ".join(call["argv"])


def test_the_setting_sends_a_click_to_the_local_model_too(bed, owner):
    claude, opencode = add_agent(bed, "claude"), add_agent(bed, "opencode")
    bed.write(f"{TESTER.home}/.config/pulsar/config", "[agent]\ndefault = claude\nlocal = yes\n")
    assert "model is off" in bed.pulsar("agent", "ask", "--clicked", check=False).stderr
    owner.model("on", owner.tiny)
    assert bed.pulsar("agent", "ask", "--agent", "claude", check=False).returncode == 1
    assert "opencode (local)" in bed.pulsar("doctor", "agent").stdout

    bed.pulsar("agent", "ask", "--clicked",
               env={"OPENCODE_CONFIG_CONTENT": '{"permission": "ask"}'})
    settings = json.loads(opencode.calls()[0]["env"]["OPENCODE_CONFIG_CONTENT"])
    assert settings["enabled_providers"] == ["pulsar"]
    assert (settings["permission"]["*"], settings["permission"]["webfetch"]) == ("ask", "deny")
    assert claude.calls() == []


def test_an_opencode_that_is_added_later_gets_the_provider(bed, owner):
    owner.model("on", owner.tiny)
    assert not bed.path(OPENCODE).parent.exists()
    add_agent(bed, "opencode")
    assert "Local (Pulsar)" in bed.pulsar("agent", "add", "opencode").stdout
    owner.model("off")
    bed.pulsar("agent", "remove", "opencode")
    assert not bed.path(OPENCODE).parent.exists()


def test_a_model_that_has_gone_to_sleep_is_ready(bed, owner):
    owner.model("on", owner.tiny)
    unit = f"{TESTER.home}/.config/systemd/user/{UNIT}"
    bed.write(unit, bed.path(unit).read_text().replace("idle-seconds 900", "idle-seconds 1"))
    bed.systemctl("daemon-reload")
    bed.systemctl("restart", UNIT)
    wait_for(lambda: "entering sleeping state" in json.dumps(bed.journal()))
    assert owner.status()["state"] == "ready"


@pytest.mark.parametrize("linked", [False, True], ids=["plain", "linked-home-and-key"])
def test_a_sandbox_reaches_that_port_alone_and_cannot_change_the_key(bed, owner, linked):
    owner.model("on", owner.tiny, "--port", PORT + 1)
    squatters = [take_port(bed)]
    key, home = owner.key(), TESTER.home
    if linked:
        home = "/home/link"
        bed.run("ln", "-s", TESTER.home, home, user=ROOT)
        bed.run("sh", "-ec", f"mv {KEY} kept; ln -s ../../kept {KEY}")
    bed.write(f"{TESTER.home}/.config/pulsar/config", "[sandbox]\nnetwork = off\n")
    bed.write(f"{TESTER.home}/project/main.c", "")

    def inside():
        return bed.pulsar("agent", "sandbox", "exec", "--", "sh", "-c", f"""
            key=~/.config/pulsar/model-key
            for port in {PORT + 1} {PORT}; do
                curl -so /dev/null -w '%{{http_code}} ' -H "Authorization: Bearer $(cat $key)" \\
                    http://127.0.0.1:$port/props
            done
            : | tee $key || echo kept""", cwd=f"{home}/project", env={"HOME": home}).stdout

    assert inside() == "200 000 kept\n"
    assert owner.key() == key

    # A program that has taken the stopped model's port is not to be reached.
    bed.systemctl("stop", UNIT)
    squatters.append(take_port(bed, PORT + 1))
    assert inside() == "000 000 kept\n"
    assert [heard_by(bed, squatter) for squatter in squatters] == [b"", b""]


def test_ask_local_holds_a_sandboxed_agent_to_the_model(bed, owner):
    bed.write(f"{BIN}/opencode", '#!/bin/sh\necho "$PULSAR_SANDBOX $OPENCODE_CONFIG_CONTENT"\n')
    bed.write(f"{TESTER.home}/.config/pulsar/config", "[sandbox]\nenabled = true\nnetwork = off\n")
    owner.model("on", owner.tiny)
    inside, settings = bed.pulsar("agent", "ask", "--local", "--clicked").stdout.split(" ", 1)
    assert (inside, json.loads(settings)["enabled_providers"]) == ("1", ["pulsar"])


def test_off_does_not_claim_to_stop_what_it_cannot_reach(bed, owner):
    owner.model("on", owner.tiny)
    owner.env["XDG_RUNTIME_DIR"] = "/nonexistent"
    assert "no user manager" in owner.refused("off")
    assert owner.chat(owner.key()) == ANSWER
