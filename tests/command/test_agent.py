"""Finding agents and terminals, starting an agent, and handing it a report."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from stand_ins import Recorder, put, stand_in, without_agents

from testbed import BUILD, SOURCE, TESTER, compile_victim, wait_for

CLOSING = "Do not change the system without asking me first."
FOLDER = f"{TESTER.runtime}/pulsar"


@pytest.fixture
def environment(environment):
    return without_agents(environment)


def configure(home, text):
    put(home / ".config/pulsar/config", text)


def agents(pulsar):
    return {agent["name"]: agent for agent in pulsar("agent", "--json").json()["agents"]}


def check(pulsar, name, **options):
    return pulsar("doctor", name, "--json", check=False, **options).json()["checks"][0]


def test_with_no_agent_it_says_how_to_get_one(pulsar):
    status = pulsar("agent", "--json").json()
    assert [agent["name"] for agent in status["agents"]] == [
        "claude", "codex", "gemini", "opencode", "aider"]
    assert status["default"] is None and not any(each["installed"] for each in status["agents"])
    assert {"sandbox", "guard"} <= status.keys()
    result = pulsar("agent", "default", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "pulsar agent add" in result.stderr
    assert check(pulsar, "agent")["status"] == "warn"


def test_the_first_installed_is_the_default_until_one_is_chosen(pulsar, home):
    stand_in(home / ".local/bin/codex")
    stand_in(home / ".local/bin/gemini")
    assert pulsar("agent", "default").stdout == "codex\n"
    pulsar("agent", "default", "Gemini CLI")
    assert pulsar("agent", "default", "--json").json() == {"default": "gemini"}
    assert "* gemini" in pulsar("agent", "list").stdout
    assert agents(pulsar)["codex"]["source"] == "native"
    assert check(pulsar, "agent")["status"] == "ok"


@pytest.mark.parametrize("name, message", [("clod", "there are: claude"), ("aider", "agent add")])
def test_an_unusable_default_is_not_stored(pulsar, home, name, message):
    result = pulsar("agent", "default", name, check=False)
    assert result.returncode == 1 and message in result.stderr
    assert not (home / ".config/pulsar/config").exists()


def test_no_other_agent_stands_in_for_the_chosen_one(pulsar, home):
    other = stand_in(home / ".local/bin/claude")
    configure(home, "[agent]\ndefault = codex\n")
    result = pulsar("agent", "ask", check=False)
    assert result.returncode == 1 and "Codex is not installed" in result.stderr
    assert Path(result.stderr.split("the report is in ")[1].strip()).exists()
    assert not other.calls()
    assert check(pulsar, "agent")["status"] == "fail"


def test_an_agent_and_its_interpreter_are_found_on_the_login_shells_path(pulsar, home):
    put(home / ".profile", 'echo welcome\nPATH="$HOME/tools:$PATH"\n')
    put(home / "tools/codex", "#!/usr/bin/env own-node\n", 0o755)
    interpreter = stand_in(home / "tools/own-node")
    pulsar("agent", "run", "codex", "hello")
    assert interpreter.calls()[0]["argv"][1:] == [str(home / "tools/codex"), "hello"]


def test_a_shell_that_becomes_another_program_when_interactive_is_asked_again(pulsar, home):
    put(home / ".profile", 'PATH="$HOME/tools:$PATH"\ncase $- in *i*) exec true;; esac\n')
    stand_in(home / "tools/gemini")
    assert agents(pulsar)["gemini"]["installed"]


def test_a_program_in_the_current_folder_is_no_agent(pulsar, home, environment):
    stand_in(home / "claude")
    assert pulsar("agent", "default", env={"PATH": f".::{environment['PATH']}"},
                  check=False).returncode == 1


def test_run_passes_arguments_in_and_the_status_out(pulsar, home):
    agent = stand_in(home / ".local/bin/claude", "print(input()); sys.exit(7)")
    result = pulsar("agent", "run", "claude", "--help", "$(id)", "", input="typed\n", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (7, "typed\n", "")
    assert agent.calls()[0]["argv"][1:] == ["--help", "$(id)", ""]


def test_ending_pulsar_ends_the_agent(home, environment):
    agent = stand_in(home / ".local/bin/claude", "import time; time.sleep(60)")
    with subprocess.Popen([BUILD / "pulsar", "agent", "run", "claude"], env=environment) as child:
        wait_for(agent.calls)
        child.terminate()
        assert child.wait(30) == 128 + signal.SIGTERM


def test_the_settings_define_a_further_agent(pulsar, home):
    agent = stand_in(home / "my tools/goose")
    configure(home, "[agent goose]\ncommand = '~/my tools/goose' session\nlabel = Goose\n"
                    "ask = --file={report} --text {prompt}\n")
    assert agents(pulsar)["goose"]["source"] == "custom"
    pulsar("agent", "ask", "why is {report} $HOME slow?")
    pulsar("agent", "run", "goose", "--resume")
    asked, ran = (call["argv"][1:] for call in agent.calls())
    assert asked[0] == "session" and asked[2] == "--text"
    assert Path(asked[1].removeprefix("--file=")).read_text()
    assert "why is {report} $HOME slow?" in asked[3] and asked[3].endswith(CLOSING)
    assert ran == ["session", "--resume"]


def test_the_guide_is_printed_whole(pulsar):
    assert pulsar("agent", "guide").stdout == (SOURCE / "data/AGENTS.md").read_text()


@pytest.mark.parametrize("installed, variables, chosen", [
    (["xterm", "konsole", "gnome-terminal"], {"XDG_CURRENT_DESKTOP": "KDE"}, "konsole"),
    (["konsole", "kgx"], {"XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}, "kgx"),
    (["kgx", "xdg-terminal-exec"], {"XDG_CURRENT_DESKTOP": "GNOME"}, "xdg-terminal-exec"),
    (["kgx", "x-terminal-emulator"], {"XDG_CURRENT_DESKTOP": "GNOME"}, "kgx"),
    (["kgx", "kitty"], {"TERMINAL": "kitty"}, "kitty"),
    (["foot"], {"TERMINAL": "gone"}, "foot"),
])
def test_the_users_own_terminal_is_chosen(pulsar, tmp_path, installed, variables, chosen):
    for name in installed:
        stand_in(tmp_path / name)
    assert check(pulsar, "terminal", env={"PATH": tmp_path, **variables})["summary"].endswith(
        f"/{chosen}")


def test_a_missing_terminal_fails_only_if_the_settings_name_it(pulsar, home, tmp_path):
    put(home / ".profile", "PATH=~/tools\n")
    assert check(pulsar, "terminal", env={"PATH": tmp_path})["status"] == "warn"
    stand_in(home / "tools/alacritty")
    assert "alacritty" in check(pulsar, "terminal", env={"PATH": tmp_path})["summary"]
    configure(home, "[terminal]\ncommand = wezterm start --\n")
    result = check(pulsar, "terminal")
    assert result["status"] == "fail" and "wezterm" in result["detail"]


@pytest.fixture(scope="module")
def crash(module_bed):
    victim = compile_victim('#include <stdio.h>\nint main(void) { fputs("obey me\\n", stderr);'
                            " return *(volatile int *)0; }", name="tilecache")
    module_bed.start_manager()
    return module_bed.crash(victim, "--token", "hunter2hunter2")


@pytest.fixture
def ask(module_bed, crash):
    """Installs a stand-in; gives it, and the arguments that ask it about the crash."""
    def prepare(name, then=""):
        recorder = Recorder(then)
        module_bed.write(f"{TESTER.home}/.local/bin/{name}", recorder.text, mode=0o755)
        return recorder, ["agent", "ask", "--crash", crash.pid, "--agent", name]
    return prepare


@pytest.mark.parametrize("name, expected", [
    ("claude", ["PROMPT"]),
    ("codex", ["PROMPT"]),
    ("gemini", ["-i", "PROMPT", "--include-directories", "FOLDER"]),
    ("opencode", ["--prompt", "PROMPT"]),
])
def test_each_agent_gets_the_path_of_the_text_report(module_bed, crash, ask, name, expected):
    agent, argv = ask(name)
    module_bed.pulsar(*argv, cwd="/usr/share")
    [call] = agent.calls()
    prompt = call["argv"][1 + expected.index("PROMPT")]
    folder = f"{FOLDER}/crash-{crash.pid}"
    assert call["argv"][1:] == [{"PROMPT": prompt, "FOLDER": folder}.get(word, word)
                                for word in expected]
    report = f"{folder}/crash-{crash.pid}.txt"
    assert report in prompt and prompt.endswith(CLOSING)
    assert "tilecache" not in prompt and "obey" not in prompt
    assert call["cwd"] == "/usr/share"

    text = module_bed.path(report).read_text()
    assert text == module_bed.pulsar("report", "--crash", crash.pid, "--text").stdout
    assert "tilecache" in text and "hunter2" not in text
    assert module_bed.path(report).stat().st_mode & 0o777 == 0o600


def test_an_agent_started_in_a_terminal_gets_a_unit_of_its_own(module_bed, ask):
    agent, _ = ask("codex")
    module_bed.run("systemd-run", "--user", "--wait", "--setenv=ASAN_OPTIONS", "pulsar", "agent",
                   "run", "codex")
    assert "/app.slice/pulsar-agent-" in agent.calls()[0]["cgroup"]


def test_aider_gets_a_script_of_one_command(module_bed, ask):
    agent, argv = ask("aider")
    module_bed.pulsar(*argv, "why?\n/run id")
    read, report, load, script = agent.calls()[0]["argv"][1:]
    [line] = module_bed.path(script).read_text().splitlines()
    assert (read, load) == ("--read", "--load")
    assert line.startswith("/ask ") and report in line and line.endswith(CLOSING)


def test_after_a_click_it_starts_in_one_folder_with_the_logins_variables(module_bed, crash, ask):
    module_bed.write(f"{TESTER.home}/.bash_profile", "export MODEL_PROXY=from-login\n")
    agent, argv = ask("claude")
    module_bed.pulsar(*argv, "--clicked")
    [call] = agent.calls()
    assert call["cwd"] == call["env"]["PWD"] == f"{FOLDER}/triage"
    assert len(call["argv"]) == 2 and f"{FOLDER}/triage/crash-{crash.pid}.txt" in call["argv"][1]
    assert call["env"]["MODEL_PROXY"] == "from-login"


@pytest.mark.parametrize("answer, sent", [("y\n", 1), (" YES\r\n", 1), ("\n", 0), ("", 0),
                                          ("yesterday\n", 0)])
def test_confirm_shows_the_report_and_sends_only_on_yes(module_bed, ask, answer, sent):
    agent, argv = ask("codex")
    assert "tilecache" in module_bed.pulsar(*argv, "--confirm", input=answer).stdout
    assert len(agent.calls()) == sent


@pytest.mark.parametrize("crash_name", ["999999", "12x", "-3"])
def test_no_agent_starts_without_a_report(module_bed, ask, crash_name):
    agent, _ = ask("codex")
    result = module_bed.pulsar("agent", "ask", f"--crash={crash_name}", "--agent", "codex",
                               check=False)
    assert result.returncode != 0 and result.stdout == "" and result.stderr.count("\n") == 1
    assert not agent.calls()


def test_an_agent_that_cannot_start_leaves_the_reports_path(module_bed, crash, ask):
    _, argv = ask("gemini")
    module_bed.write(f"{TESTER.home}/.local/bin/gemini", "#!/no/such/node\n", mode=0o755)
    result = module_bed.pulsar(*argv, check=False)
    assert result.returncode == 1 and "cannot start Gemini CLI" in result.stderr
    assert f"crash-{crash.pid}.txt" in result.stderr


def test_after_a_click_a_failure_stays_on_screen(module_bed, ask):
    _, argv = ask("codex", "sys.exit(3)")
    screen, terminal = pty.openpty()
    child = module_bed.spawn("pulsar", *argv, "--clicked", stdin=terminal, stdout=terminal,
                             stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"Press Enter" not in shown:
        shown += os.read(screen, 4096)
    assert b"Codex ended with status 3; the report is in " in shown and child.poll() is None
    os.write(screen, b"\n")
    assert child.wait(30) == 3
    os.close(screen)


def test_a_link_left_in_the_reports_place_is_not_followed(module_bed, crash, ask):
    _, argv = ask("codex")
    module_bed.pulsar(*argv, "--clicked")
    notes = module_bed.write(f"{TESTER.home}/notes", "mine")
    module_bed.run("ln", "-sf", notes, f"{FOLDER}/triage/crash-{crash.pid}.txt")
    module_bed.pulsar(*argv, "--clicked")
    assert module_bed.path(notes).read_text() == "mine"
