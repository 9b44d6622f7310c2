"""Agents in the sandbox: their homes, logins and programs. A shell stands in for each."""

import json

import pytest
from sandboxed import Workspace

from testbed import compile_victim
from testbed.process import PATH

SHELL = '#!/bin/sh\nexec sh "$@"\n'
RUN = ["pulsar", "agent", "run"]
HOMES = "~/.local/share/pulsar/sandbox"
LOGIN = "~/.claude/.credentials.json"


@pytest.fixture
def work(module_bed):
    space = Workspace(module_bed)
    for name in ("claude", "codex", "opencode"):
        space.write(f"~/.local/bin/{name}", SHELL)
    space.write(LOGIN, '{"token": "old"}')
    space.sandbox("on")
    return space


def agent(work, script, name="claude", **options):
    return work.run(*RUN, name, "-ec", script, **options)


def test_run_says_what_is_visible_and_no_sandbox_is_for_one_session(work):
    work.write("~/docs/page", "")
    work.sandbox("allow", work.absolute("~/docs"))
    result = agent(work, "echo $PULSAR_SANDBOX; ls ~/.local/bin")
    assert result.stdout == "1\nclaude\n"
    assert f"{work.root} (writable), {work.home}/docs (read-only)" in result.stderr
    assert "no network" in result.stderr
    work.run(*RUN, "--no-sandbox", "claude", "-c", "ls ~/.gitconfig")

    work.write(".pulsar.conf", "[sandbox]\nenabled = true\n")
    work.sandbox("on", "--mode", "full-access", input="yes\n")
    assert agent(work, "echo $PULSAR_SANDBOX").stdout == "1\n"
    result = work.run(*RUN, "--no-sandbox", "claude", "-c", "echo ran", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "requires the sandbox" in result.stderr


def test_agent_never_falls_back_to_running_outside(work):
    work.write("~/bin/bwrap", "#!/bin/sh\nexit 1\n")
    result = agent(work, "echo ran", env={"PATH": f"{work.home}/bin:{PATH}"}, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot start the sandbox" in result.stderr


def test_run_without_the_sandbox_still_sweeps_after_a_kill(work):
    work.kill(work.start("touch .mcp.json"))
    work.run(*RUN, "--no-sandbox", "claude", "-c", "test ! -e .mcp.json")


@pytest.mark.parametrize("flags", [[], ["--clicked"]])
def test_crash_hand_off_sees_its_report_and_one_folder(work, flags):
    victim = compile_victim("int main(void) { return *(volatile int *)0; }", name="tiles")
    other, crash = work.bed.crash(victim), work.bed.crash(victim)
    work.write("~/.local/bin/claude", "#!/bin/sh\ncat $(echo \"$1\" | grep -o '/run[^ ]*txt')\n"
               "echo sandbox $PULSAR_SANDBOX; ls $XDG_RUNTIME_DIR/pulsar | wc -l\n")
    work.run("pulsar", "agent", "ask", "--crash", other.pid)
    output = work.run("pulsar", "agent", "ask", "--crash", crash.pid, *flags).stdout
    assert "tiles crashed" in output and output.endswith("sandbox 1\n1\n")


def test_agent_gets_its_own_credentials_and_home_only(work):
    work.write("~/.codex/auth.json", '{"token": "codex"}')
    keys = {"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}
    look = "echo $ANTHROPIC_API_KEY$OPENAI_API_KEY; grep -rh --exclude-dir=src token ~; >~/seen"
    assert agent(work, look, env=keys).stdout == 'a\n{"token": "old"}\n'
    assert agent(work, f"test ! -e ~/seen; {look}", "codex", env=keys).stdout == (
        'o\n{"token": "codex"}\n')
    work.write("~/second/file", "")
    agent(work, "test -e ~/seen; test ! -e ~/src", cwd="~/second")
    assert work.path(f"{HOMES}/claude/seen").exists() and not work.path("~/seen").exists()


def test_settings_are_copied_in_at_every_start_and_never_back(work):
    work.write("~/elsewhere/settings.json", '{"theme": "dark"}')
    work.write("~/elsewhere/.claude.json", json.dumps({"projects": {work.root: 1, "/other": 2}}))
    env = {"CLAUDE_CONFIG_DIR": work.absolute("~/elsewhere")}
    for _ in range(2):
        script = "cat ~/.claude/settings.json; echo '{}' >~/.claude/settings.json"
        assert agent(work, script, env=env).stdout == '{"theme": "dark"}'
    assert agent(work, "cat ~/.claude.json", env=env).json() == {"projects": {work.root: 1}}
    agent(work, "test ! -e ~/.claude/settings.json")


def test_extensions_are_read_only_and_the_guide_is_there(work):
    guide = "cat ~/.claude/rules/pulsar.md ~/.claude/skills/crash-triage/SKILL.md"
    assert "Working on this Linux machine" in agent(work, guide).stdout
    folders = ["skills", "plugins", "hooks", "commands"]
    for name in folders:
        work.write(f"~/.claude/{name}/mine", f"{name}\n")
    work.write("~/.claude.json", "{}")
    work.run("pulsar", "agent", "add", "claude")
    assert "Working on this Linux machine" in agent(work, guide).stdout
    assert agent(work, f"cd ~/.claude; for name in {' '.join(folders)}; do cat $name/mine\n"
                       "if touch $name/new; then echo wrote; fi; done").stdout.split() == folders


@pytest.mark.parametrize("inside, outside, kept", [
    ("""echo '{"token": "new"}' >$LOGIN""", None, '{"token": "new"}\n'),
    ("echo 'not json' >$LOGIN", None, '{"token": "old"}'),
    ("rm $LOGIN", None, '{"token": "old"}'),
    ("rm $LOGIN; mkfifo $LOGIN", None, '{"token": "old"}'),
    ("rm $LOGIN; ln -s ~/private.json $LOGIN", None, '{"token": "old"}'),
    ("""echo '{"token": "new"}' >$LOGIN""", '{"token": "host"}', '{"token": "host"}'),
    ("", '{"token": "host"}', '{"token": "host"}')])
def test_login_comes_back_only_if_json_changed_inside_and_not_outside(work, inside, outside, kept):
    work.write("~/private.json", '{"private": true}')
    session = work.start(f"LOGIN={LOGIN}; {inside}", command=[*RUN, "claude"])
    if outside:
        work.write(LOGIN, outside)
    work.finish(session)
    assert work.path(LOGIN).read_text() == kept == agent(work, f"cat {LOGIN}").stdout


def test_login_renewed_in_a_killed_session_is_not_lost(work):
    login = "~/.local/share/opencode/auth.json"
    work.kill(work.start(f"mkdir -p $(dirname {login}); echo '{{}}' >{login}",
                         command=[*RUN, "opencode"]))
    assert agent(work, f"cat {login}", "opencode").stdout == "{}\n"
    assert work.path(login).stat().st_mode & 0o777 == 0o600


def test_planted_symlinks_reach_nothing(work):
    work.write("~/victim/settings.json", "mine")
    work.write("~/.claude/settings.json", "{}")
    work.write("~/.claude/commands/a", "")
    victim = work.absolute("~/victim")
    agent(work, f"cd; mv .claude a; mv src b; ln -s {victim} .claude; ln -s {victim} src\n"
                f"ln -s {victim}/settings.json .claude.json; chmod 500 .")
    work.write("~/.claude.json", "{}")
    assert agent(work, "cat ~/.claude/settings.json ~/.claude.json README").stdout == "{}{}hello\n"
    assert [each.name for each in work.path("~/victim").iterdir()] == ["settings.json"]
    assert work.path("~/victim/settings.json").read_text() == "mine"


def test_one_session_ending_leaves_another_its_mounts(work):
    session = work.start("", "cat ~/src/*/README", command=[*RUN, "claude"])
    agent(work, "true")
    assert work.finish(session).startswith("hello\n")


def test_agent_and_interpreter_installed_in_the_home_are_shown_alone(work):
    node = "~/.nvm/v1"
    work.write(f"{node}/bin/node-like", SHELL)
    work.write(f"{node}/lib/node_modules/codex/data", "packaged\n")
    work.write(f"{node}/lib/node_modules/codex/cli", '#!/usr/bin/env node-like\n'
               'cat "$(dirname "$(readlink -f "$0")")/data"; ls ~/.nvm\n')
    work.write("~/.nvm/private", "")
    work.host(f"ln -s ../lib/node_modules/codex/cli {node}/bin/codex")
    env = {"PATH": f"{work.absolute(node)}/bin:{PATH}"}
    assert work.run(*RUN, "codex", env=env).stdout == "packaged\nv1\n"


def test_agent_in_a_virtual_environment_starts(work):
    work.host("python3 -m venv --without-pip ~/venv; ln -s ~/venv/bin/aider ~/.local/bin")
    work.write("~/venv/bin/aider", f"#!{work.home}/venv/bin/python\n"
                                   "import sys; print(sys.prefix)\n")
    assert work.run(*RUN, "aider").stdout == f"{work.home}/venv\n"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_wrap_covers_interactive_shells_and_is_undone_exactly(work, shell):
    typed = "alias claude=~/.local/bin/claude\n"
    work.write("~/.bashrc", typed)
    env = {"PATH": f"{work.home}/.local/bin:{PATH}", "TERM": "dumb"}

    def sandboxed(flags):
        line = "claude -c 'echo \"[$PULSAR_SANDBOX] $0\"' 'a  b'"
        return work.run("setsid", "-w", shell, flags, line, env=env).stdout

    work.sandbox("wrap", "on")
    once = work.path("~/.bashrc").read_text()
    work.sandbox("wrap", "on")
    assert work.path("~/.bashrc").read_text() == once and work.sandbox("--json").json()["wrap"]
    assert "[1] a  b" in sandboxed("-ic") and "[] a  b" in sandboxed("-c")
    work.sandbox("wrap", "off")
    assert "[] a  b" in sandboxed("-ic")
    assert work.path("~/.bashrc").read_text() == typed and not work.path("~/.zshrc").exists()
