"""Commands that the user approves, at a terminal or in a notification, and rules for them."""

import signal
import subprocess

import pytest

from testbed import TESTER, Desktop, wait_for
from testbed.forge import Forge

ESCAPE = "pulsar agent escape --reason 'To check'"
COUNT = f"{ESCAPE} -- sh -c 'echo ran >>../count'"


@pytest.fixture(scope="module")
def forge(module_bed):
    return Forge(module_bed)


@pytest.fixture
def project(forge):
    forge.bed.path(f"{TESTER.home}/count").unlink(missing_ok=True)
    return forge.checkout("http")


def waiting(project):
    return project.outside("pulsar agent permissions --json").json()["waiting"]


def ask(project, script, **options):
    session = project.start(script, **options)
    wait_for(lambda: session.poll() is not None or waiting(project), "the request")
    assert session.poll() is None, session.communicate()
    return session


def answer(project, typed):
    return project.outside("cd; pulsar agent permissions", input=typed).stdout


def refuse(project, script, **options):
    """The user must be asked. Returns what they saw."""
    session = ask(project, script, **options)
    shown = answer(project, "n\n")
    assert session.wait() == 1
    return shown


def runs(project):
    count = project.bed.path(f"{TESTER.home}/count")
    return count.read_text().count("ran") if count.exists() else 0


def rules(project):
    return project.outside("pulsar agent permissions list --json").json()["rules"]


def allow_always(project, command):
    session = ask(project, f"{ESCAPE} -- {command}")
    assert "Allowed from now on" in answer(project, "a\ny\n")
    assert session.wait() == 0, session.communicate()


def test_an_approved_command_runs_outside_and_its_results_come_back(project):
    command = "sh -c 'pwd; ls -d ~/.ssh; printf \"\\377\" >&2; cat; exit 3'"
    session = ask(project, f"mkdir sub; cd sub; {ESCAPE} -- {command}")
    shown = answer(project, "y\n")
    for part in (command, f"{project.folder}/sub", "To check", "runs as you", "project's hooks"):
        assert part in shown
    assert "lways" not in shown
    output, errors = session.communicate(b"not passed on")
    assert output.decode() == f"{project.folder}/sub\n{TESTER.home}/.ssh\n"
    assert errors.endswith(b"\xff") and session.returncode == 3


def test_long_output_comes_back_whole(project):
    session = ask(project, f"{ESCAPE} -- head -c 5000000 /dev/zero | wc -c")
    answer(project, "YES\r\n")
    assert session.communicate()[0] == b"5000000\n"


@pytest.mark.parametrize("typed", ["n\n", "\n", "", "a\ny\n"])
def test_anything_but_yes_refuses(project, typed):
    session = ask(project, COUNT)
    assert "Refused" in answer(project, typed)
    assert b"the user refused" in session.communicate()[1]
    assert (session.returncode, runs(project)) == (1, 0)


def test_no_answer_is_a_refusal(project):
    assert "no answer came in 1 s" in project.refused(COUNT.replace(" -- ", " --wait 1 -- "))
    assert (waiting(project), runs(project)) == ([], 0)


def test_two_answers_run_it_once(project):
    session = ask(project, COUNT)
    terminals = [project.bed.spawn("pulsar", "agent", "permissions", stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE) for _ in range(2)]
    for terminal in terminals:
        assert b"asks to run" in terminal.stdout.readline()
    said = [terminal.communicate(b"y\n")[0] for terminal in terminals]
    assert session.wait() == 0 and runs(project) == 1
    assert b"answered elsewhere" in said[1]


def test_the_agent_cannot_answer(project):
    session = ask(project, f"{COUNT} & read go\n"
                  "! echo y | pulsar agent permissions\n"
                  "echo y | env -u PULSAR_SANDBOX pulsar agent permissions")
    output, errors = session.communicate(b"\n")
    assert b"only the user" in errors and b"No command is waiting" in output
    assert (waiting(project), runs(project)) == ([], 0)


def test_a_killed_sessions_request_is_withdrawn(project):
    project.bed.signal(ask(project, COUNT), signal.SIGKILL)
    wait_for(lambda: not waiting(project), "the request to go")
    assert runs(project) == 0


def test_a_running_command_ends_with_the_session(project):
    session = ask(project, f"{ESCAPE} -- sh -c 'echo ran >../count; sleep 60; :' & read go")
    answer(project, "y\n")
    wait_for(lambda: runs(project), "the command")
    session.communicate(b"\n")
    wait_for(lambda: project.outside("pgrep -x sleep", check=False).returncode, "it to end")


def test_the_request_is_shown_as_text(project):
    session = ask(project, "pulsar agent escape --reason \"$(printf 'a\\n  Command  ls\\033[2K')\" "
                  "-- echo \"$(printf 'x\\r\\342\\200\\256y')\" '' \"it's\"")
    shown = answer(project, "n\n")
    session.wait()
    assert r"a\n  Command  ls\u001b[2K" in shown
    assert r"echo $'x\u000d\u202ey' '' $'it\'s'" in shown


@pytest.mark.parametrize("script, reason", [
    ("pulsar agent escape -- ls", "--reason"),
    ("pulsar agent escape --reason ' ' -- ls", "reason is empty"),
    (f"{ESCAPE} -- echo $(seq 3000)", "limit of 8192 bytes"),
    (f"cd /tmp; {ESCAPE} -- ls", "folder in the project"),
])
def test_a_bad_request_is_refused_without_asking(project, script, reason):
    assert reason in project.refused(script)


def test_outside_a_sandbox_it_says_so(project):
    assert "only inside" in project.outside(COUNT, check=False).stderr


def test_always_needs_a_second_yes(project):
    session = ask(project, f"{ESCAPE} -- git fetch origin")
    assert "without asking" in answer(project, "a\n\ny\n")
    assert session.wait() == 0 and rules(project) == []


def test_a_rule_covers_one_subcommand_of_one_project(forge, project):
    allow_always(project, "git ls-remote origin")
    assert rules(project) == ["git ls-remote"]
    command = f"{ESCAPE} -- git ls-remote --heads origin main"
    assert "refs/heads/main" in project.inside(command).stdout

    assert "lways" in refuse(project, f"{ESCAPE} -- git fetch origin")
    assert "lways" in refuse(forge.checkout("http"), command)
    assert "lways" not in refuse(project, command, mode="read-only")


def test_an_approved_git_does_not_obey_a_repository_that_the_sandbox_planted(project):
    session = ask(project, f"""git init -q --bare planted; git -C planted remote add origin .
        git -C planted config remote.origin.uploadpack 'echo ran >{TESTER.home}/count'
        echo ../planted >.git/commondir; {ESCAPE} -- git ls-remote origin""")
    answer(project, "y\n")
    assert b"refs/heads/main" in session.communicate()[0] and runs(project) == 0


def test_no_rule_is_offered_in_a_nested_repository(project):
    assert "lways" not in refuse(project, f"git init -q a; cd a; {ESCAPE} -- git fetch origin")


def test_a_fetch_rule_writes_through_no_link_that_the_sandbox_made(project):
    allow_always(project, "git fetch origin")
    kept = project.bed.write(f"{TESTER.home}/notes", "Mine")
    project.elsewhere("commit theirs; git push -q")
    project.inside(f"ln -sf {kept} .git/FETCH_HEAD; {ESCAPE} --wait 1 -- git fetch origin")
    assert project.bed.path(kept).read_text() == "Mine"
    assert project.commit("origin/main") == project.refs()["main"]


def test_a_push_rule_runs_no_script_outside_and_asks_for_what_the_gate_refuses(project):
    project.bed.write(f"{project.folder}/.git/hooks/pre-push", "#!/bin/sh\nsh ./check || :\n")
    allow_always(project, "git push origin main")
    before = project.refs()
    project.inside(f"""echo 'echo ran >{TESTER.home}/count' >check; git switch -qc fix; commit one
        git symbolic-ref refs/heads/alias refs/heads/main; git branch -f main; git tag v1
        {ESCAPE} --wait 1 -- git push origin fix""")
    session = ask(project, f"{ESCAPE} -- git push origin alias v1")
    assert "lways" not in answer(project, "n\n")
    assert b"default branch" in session.communicate()[1]
    assert project.refs() == {**before, "fix": project.commit()} and runs(project) == 0


def test_a_gh_rule_is_for_the_pinned_repository_and_sees_no_project(forge, project):
    project.bed.write(f"{TESTER.home}/tools/gh", '#!/bin/sh\necho "$GH_REPO" "$(pwd)"\n')
    path = {"PATH": f"{TESTER.home}/tools:/usr/local/bin:/usr/bin:/bin"}
    command = f"{ESCAPE} -- gh run view --job=7"
    session = ask(project, command, env=path)
    answer(project, "a\ny\n")
    assert session.wait() == 0
    project.outside("git remote set-url origin https://forge.example/ada/private")
    assert project.inside(command, env=path).stdout == f"{forge.site}/ada/{project.name} /\n"


def test_no_variable_leads_a_command_to_the_projects_files(project):
    session = ask(project, f"{ESCAPE} -- env", env={
        "LD_LIBRARY_PATH": f"{project.folder}/lib:/opt/lib:", "EDITOR": "vi -u /etc/vimrc",
        "GIT_SSH_COMMAND": f"ssh -F {project.folder}/ssh", "PYTHONPATH": "."})
    answer(project, "y\n")
    seen = dict(line.split("=", 1) for line in session.communicate()[0].decode().splitlines())
    assert (seen["LD_LIBRARY_PATH"], seen["EDITOR"]) == ("/opt/lib", "vi -u /etc/vimrc")
    assert not {"GIT_SSH_COMMAND", "PYTHONPATH"} & set(seen)


def test_removing_a_rule_asks_and_defaults_to_keeping(project):
    allow_always(project, "git fetch origin")
    remove = "pulsar agent permissions remove git fetch"
    assert "Kept" in project.outside(remove, input="\n").stdout
    assert project.outside("pulsar agent permissions list").stdout == "git fetch\n"
    assert "Removed" in project.outside(remove, input="y\n").stdout
    assert "has no rule" in project.outside(remove, check=False).stderr
    assert "lways" in refuse(project, f"{ESCAPE} -- git fetch origin")


def test_notifications_ask_and_confirm(bed):
    project = Forge(bed).checkout("http")
    desktop = Desktop(bed)

    def notified(script):
        count = len(desktop.notifications())
        return ask(project, script), desktop.wait_for_notifications(count + 1)[-1]

    session, shown = notified(COUNT)
    assert "echo ran &gt;&gt;../count" in shown.body
    assert all(part in shown.body for part in (project.folder, "To check", "runs as you"))
    assert list(shown.actions.values()) == ["Refuse", "Allow once"]
    desktop.click("Allow once")
    assert session.wait() == 0 and runs(project) == 1

    session, shown = notified(f"{COUNT} {'x' * 200}")
    assert list(shown.actions.values()) == ["Refuse"] and "pulsar agent permissions" in shown.body
    desktop.click("Refuse")
    assert session.wait() == 1 and runs(project) == 1

    session, shown = notified(f"{ESCAPE} -- git fetch origin")
    desktop.click("Always")
    assert desktop.wait_for_notifications(4)[-1].summary == "Always allow 'git fetch'?"
    assert rules(project) == []
    desktop.click("Yes, always")
    assert session.wait() == 0 and rules(project) == ["git fetch"]
