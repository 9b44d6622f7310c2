"""`gh pr create` in the sandbox, against a stand-in for GitHub."""

import json

import pytest

from testbed.forge import CANARY, REMOTES, Forge

PUSH = "git switch -qc fix-the_crash; commit one; git push -q\n"


@pytest.fixture(scope="module")
def forge(module_bed):
    return Forge(module_bed)


@pytest.fixture
def project(forge):
    return forge.checkout("http")


@pytest.fixture(scope="module")
def pushed(forge):
    project = forge.checkout("http")
    project.inside(PUSH)
    return project


@pytest.mark.parametrize("transport", ["http", "password-in-url", "token-in-url"])
def test_a_pull_request_is_opened_with_the_hosts_token(forge, transport):
    project = forge.checkout(transport)
    result = project.inside(f"{PUSH}gh pr create --title 'Fix \"it\" ✓' --body '$(id)' --draft")
    assert result.stdout.startswith(f"https://forge.example/ada/{project.name}/pull/")
    call = forge.calls()[-1]
    headers = call.pop("headers")
    assert headers["Authorization"] == f"Bearer {CANARY}"
    assert headers["Accept"] == "application/vnd.github+json"
    assert call == {"path": f"/api/v3/repos/ada/{project.name}/pulls", "head": "ada:fix-the_crash",
                    "base": "main", "title": 'Fix "it" ✓', "body": "$(id)", "draft": True}
    assert "already exists" in project.refused("gh pr create -t Again")


def test_the_token_is_on_no_command_line(project):
    log = f"{project.remote}/arguments"
    project.bed.write(f"{project.remote}/bin/curl",
                      f'#!/bin/sh\necho "$@" >{log}; env >>{log}; exec /usr/bin/curl "$@"\n')
    project.inside(f"{PUSH}gh pr create -t T",
                   env={"PATH": f"{project.remote}/bin:/usr/local/bin:/usr/bin:/bin"})
    logged = project.bed.path(log).read_text()
    assert "/pulls" in logged and CANARY not in logged


def test_base_head_and_a_body_from_a_pipe(forge, project):
    project.elsewhere("git push -q origin main:stable")
    project.inside(f"{PUSH}git switch -q main\n"
                   "printf 'a\\r\\nb' | gh pr create -t T -F - -B stable -H ada:fix-the_crash")
    call = forge.calls()[-1]
    assert (call["base"], call["head"], call["body"]) == ("stable", "ada:fix-the_crash", "a\r\nb")


def test_a_body_from_a_socket_as_node_gives_its_children(forge, project):
    script = ("import socket, subprocess, sys; ours, theirs = socket.socketpair(); "
              "ours.send(b'Why'); ours.close(); subprocess.check_call(sys.argv[1:], stdin=theirs)")
    project.inside(f'{PUSH}/usr/bin/python3 -c "{script}" gh pr create -t T -F -')
    assert forge.calls()[-1]["body"] == "Why"


def test_fill_takes_one_commits_message(forge, project):
    project.inside("git switch -qc fix; git commit -q --allow-empty -m Subject -m 'Why so.'\n"
                   "git push -q; gh pr create --fill")
    assert (forge.calls()[-1]["title"], forge.calls()[-1]["body"]) == ("Subject", "Why so.")


def test_fill_lists_several_commits(forge, project):
    project.inside(f"{PUSH}commit two; git push -q; gh pr create --fill")
    call = forge.calls()[-1]
    assert (call["title"], call["body"]) == ("fix the crash", "- Add one\n- Add two")


def test_a_forks_pull_request_goes_upstream(forge, project):
    upstream = f"tiles/{project.name}"
    project.outside(f"""git clone -q --bare . {forge.url(upstream, "path")}
        git remote add upstream {forge.url(upstream, "http")}""")
    project.inside(f"{PUSH}gh pr create --fill --title Mine")
    call = forge.calls()[-1]
    assert call["path"] == f"/api/v3/repos/{upstream}/pulls"
    assert (call["head"], call["title"]) == ("ada:fix-the_crash", "Mine")


def test_the_longest_title_and_body_pass(forge, project):
    project.bed.write(f"{project.folder}/body", "😀" * 65536)
    project.inside(f"{PUSH}gh pr create -t {'é' * 256} -F body")
    assert len(forge.calls()[-1]["body"]) == 65536


@pytest.mark.parametrize("script, reason", [
    ("gh pr create -t T -H main", "not been pushed through the gate"),
    ("gh pr create -b B", "give --title or --fill"),
    (f"gh pr create -t {'x' * 257}", "limit of 256 characters"),
    ("yes | head -c 65537 | gh pr create -t T -F -", "limit of 65536 characters"),
    ("yes | gh pr create -t T -F -", "limit of 65536 characters"),
    ("printf '\\377' | gh pr create -t T -F -", "not UTF-8"),
    ("gh pr create -t T -F ~/.git-credentials", "No such file"),
    ("gh pr create -t T -B 'a b'", "not the name of a branch"),
    ("gh pr create -t T --repo other/place", "Unknown option --repo"),
    ("gh pr merge 1 --admin", "only 'gh pr create'"),
    ("gh auth token", "only 'gh pr create'"),
])
def test_a_bad_request_never_reaches_github(forge, pushed, script, reason):
    before = forge.calls()
    assert reason in pushed.refused(script)
    assert forge.calls() == before


def test_push_off_means_no_pull_request(project):
    project.inside(PUSH)
    project.outside("pulsar agent sandbox push off --here")
    assert "pushing is off" in project.refused("gh pr create -t T")


def test_a_remote_elsewhere_is_named_as_the_cause(forge):
    assert "not a repository on GitHub" in forge.checkout().refused(f"{PUSH}gh pr create -t T")


def test_a_missing_token_names_the_fix(pushed):
    said = pushed.refused("gh pr create -t T", env={"GIT_CONFIG_GLOBAL": "/dev/null"})
    assert "has no token" in said and "gh auth setup-git" in said


def test_an_unknown_base_is_githubs_to_refuse(pushed):
    assert "Validation Failed: base is invalid" in pushed.refused("gh pr create -t T -B none")


@pytest.mark.parametrize("status, message, headers, advice", [
    (401, f"Bad credentials {CANARY}", {}, "renew the token"),
    (403, "Resource not accessible", {}, "may lack the right"),
    (403, "API rate limit exceeded",
     {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1800000000"}, "2027-01-15T08:00:00Z"),
    (429, "You have exceeded a secondary rate limit", {"Retry-After": "90"}, "for 90 seconds"),
    (404, "Not Found", {}, "may lack the right"),
    (307, "Moved Permanently", {"Location": "/api/v3/repositories/1/pulls"}, "has moved"),
    (502, "Server Error", {}, "try again later"),
])
def test_githubs_errors_say_what_to_do_and_are_not_retried(forge, pushed, status, message,
                                                           headers, advice):
    reply = forge.bed.write(f"{REMOTES}/reply.json",
                            json.dumps([status, {"message": message}, headers]))
    before = len(forge.calls())
    said = pushed.refused("gh pr create -t T")
    forge.bed.path(reply).unlink()
    assert f"HTTP {status}" in said and message[:9] in said and advice in said
    assert len(forge.calls()) == before + 1
