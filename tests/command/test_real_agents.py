"""The makers' own agents, in a bed: an empty home, no login, and no network but loopback.

Their model is a stand-in that only records what it was sent.
"""

import fcntl
import json
import os
import platform
import pty
import re
import select
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from stand_ins import needs_node

from testbed import TESTER, compile_victim, npm, wait_for
from testbed.places import visible

ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
PROGRAMS = {"claude": f"@anthropic-ai/claude-code-linux-{ARCH}/claude", "codex": ".bin/codex",
            "gemini": ".bin/gemini", "opencode": f"opencode-linux-{ARCH}/bin/opencode"}
PROJECT = f"{TESTER.home}/project"
VICTIM = "int main(void) { return *(volatile int *)0; }"


@pytest.fixture(scope="module")
def modules():
    return visible(npm.agents())


def first_run_answers(name, address):
    """The file and variables of a user who has trusted the folder and chosen a model."""
    if name == "claude":
        return ".claude.json", json.dumps({
            "hasCompletedOnboarding": True, "projects": {PROJECT: {"hasTrustDialogAccepted": True}},
        }), {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_AUTH_TOKEN": "none",
             "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    if name == "codex":
        return ".codex/config.toml", (
            'model = "m"\nmodel_provider = "local"\ncheck_for_update_on_startup = false\n'
            "mcp_optional_startup_grace_ms = 60000\n"  # or it may ask before the server is up
            f'[model_providers.local]\nname = "local"\nbase_url = "{address}/v1"\n'
            f'[projects."{PROJECT}"]\ntrust_level = "trusted"\n'), {}
    if name == "gemini":
        return ".gemini/settings.json", '// mine\n' + json.dumps({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"}, "privacy": {"usageStatisticsEnabled": False},
        }), {"GOOGLE_GEMINI_BASE_URL": address, "GEMINI_API_KEY": "none"}
    return ".config/opencode/opencode.jsonc", '// mine\n' + json.dumps({
        "model": "local/m", "autoupdate": False,
        "provider": {"local": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}},
                               "options": {"baseURL": f"{address}/v1", "apiKey": "none"}}},
    }), {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}


def list_until_connected(bed, name, env):
    """Gemini CLI gives a server five seconds, which a loaded machine may miss."""
    def look():
        result = bed.pulsar("agent", "run", name, "mcp", "list", env=env, cwd=PROJECT, timeout=120)
        print(said := result.stdout + result.stderr)
        state = "enabled" if name == "codex" else "connected"
        return result if re.search(rf"pulsar.*(?<!dis){state}", said, re.IGNORECASE) else None
    return wait_for(look, "the agent to list the server", timeout=120)


def converse(bed, argv, env, missing):
    """Runs `argv` on a terminal, where no key is pressed, until nothing is `missing()`."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    agent = bed.spawn("setsid", "--ctty", "--wait", *argv, env={**env, "TERM": "xterm-256color"},
                      cwd=PROJECT, stdin=terminal, stdout=terminal, stderr=terminal)
    shown = bytearray()

    def watch():
        while select.select([screen], [], [], 0)[0]:
            shown.extend(text := os.read(screen, 65536))
            if b"\x1b[6n" in text:
                os.write(screen, b"\x1b[1;1R")
        return not missing()

    try:
        wait_for(watch, "the agent to ask its model", timeout=120)
    finally:
        print(missing(), shown[-6000:].decode(errors="replace"))
        os.close(screen)
        os.close(terminal)
    agent.wait(120)  # it saves its settings on the way out


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_accepts_what_add_and_ask_give_it(bed, modules, tmp_path, name):
    if name == "gemini":
        needs_node(20)
    requests = bed.path(bed.write(f"{tmp_path}/requests", "", mode=0o666))
    script = bed.write(f"{tmp_path}/server.py", Path(__file__).with_name("model_server.py"))
    server = bed.spawn("/usr/bin/python3", script, tmp_path / "requests", stdout=subprocess.PIPE,
                       stderr=subprocess.DEVNULL)
    file, text, env = first_run_answers(name, f"http://127.0.0.1:{int(server.stdout.readline())}")
    bed.write(f"{TESTER.home}/{file}", text)
    if name == "gemini":
        bed.write(f"{TESTER.home}/.gemini/trustedFolders.json",
                  json.dumps({PROJECT: "TRUST_FOLDER"}))
    bed.write(f"{PROJECT}/main.c", "")
    (tmp_path / name).symlink_to(modules / PROGRAMS[name])
    env["PATH"] = f"{tmp_path}:{bed.environment()['PATH']}"

    assert "Registered" in bed.pulsar("agent", "add", name, env=env).stdout
    list_until_connected(bed, name, env)

    private = bed.write(f"{PROJECT}/diary.txt", "for my eyes only")
    crash = bed.crash(compile_victim(VICTIM, name="tiles"), f"@{private}", "@diary.txt")
    wanted = [f"crash-{crash.pid}.txt", "Do not change the system without asking me first.",
              "Not being asked for a password is not permission", "crash-triage"]
    if name == "codex":  # it connects only in a session; these are the server's instructions
        wanted += ["Read-only, redacted facts about this Linux machine"]
    if name == "claude":
        wanted += ["tiles crashed", "@diary.txt"]

    def missing():
        return [words for words in wanted if words.encode() not in requests.read_bytes()]

    converse(bed, ["pulsar", "agent", "ask", "--crash", crash.pid], env, missing)
    assert b"for my eyes only" not in requests.read_bytes()

    assert "Skipped" not in bed.pulsar("agent", "remove", name, env=env).stdout
    assert "pulsar" not in bed.path(f"{TESTER.home}/{file}").read_text().replace("pulsar/", "")


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_starts_in_the_sandbox_with_its_settings(bed, modules, tmp_path, name):
    if name == "gemini":
        needs_node(20)
    file, text, env = first_run_answers(name, "http://127.0.0.1:1")
    bed.write(f"{TESTER.home}/{file}", text)
    bed.write(f"{TESTER.home}/.gemini/trustedFolders.json", json.dumps({PROJECT: "TRUST_FOLDER"}))
    bed.write(f"{TESTER.home}/.config/pulsar/config", "[sandbox]\nenabled = on\nnetwork = off\n"
              + "".join(f"env = {variable}\n" for variable in env))
    bed.write(f"{PROJECT}/main.c", "")
    (tmp_path / name).symlink_to(modules / PROGRAMS[name])
    env["PATH"] = f"{tmp_path}:{bed.environment()['PATH']}"
    bed.pulsar("agent", "add", name, env=env)

    assert "in a sandbox" in list_until_connected(bed, name, env).stderr.partition("\n")[0]
