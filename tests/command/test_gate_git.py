"""Pushing and fetching from the sandbox, whose network is off, with real git and real remotes."""

import base64
import signal

import pytest

from testbed import TESTER, wait_for
from testbed.forge import CANARY, EXEC, Forge

FIX = "git switch -qc fix; commit one\n"
NO_HELPER = {"GIT_CONFIG_GLOBAL": "/dev/null"}


@pytest.fixture(scope="module")
def forge(module_bed):
    return Forge(module_bed)


@pytest.fixture
def project(forge):
    return forge.checkout()


@pytest.fixture(scope="module")
def pushed(forge):
    project = forge.checkout()
    project.inside(f"{FIX}git push")
    return project


@pytest.mark.parametrize("transport", ["path", "ssh", "http", "password-in-url", "token-in-url"])
def test_work_goes_both_ways_and_no_credential_comes_in(forge, transport):
    project = forge.checkout(transport)
    project.remote_hook("post-receive", "echo Visit us to open a pull request")
    project.elsewhere("commit theirs; git tag v1; git push -q origin main v1")

    result = project.inside(f"git pull -q; test -e theirs; git describe --tags\n{FIX}git push")
    assert result.stdout == "v1\n"
    assert "remote: Visit us to open a pull request" in result.stderr
    assert "[new branch]" in result.stderr
    assert project.refs()["fix"] == project.commit() == project.commit("origin/fix")

    seen = project.inside("git remote -v; git config -l; env; cat /proc/[0-9]*/cmdline || :\n"
                          "grep -rsa . .git ~/.[!.]* /run/pulsar/*config* /tmp || :")
    assert f"ada/{project.name}.git" in seen.stdout


def test_credentials_in_the_projects_settings_work_but_are_hidden(forge):
    project = forge.checkout("http")
    header = base64.b64encode(f"x:{CANARY}".encode()).decode()
    project.outside(f"""git config credential.helper ''; git config include.path more
        git config -f .git/more http.extraHeader 'Authorization: Basic {header}'
        git config sendemail.smtpPass {CANARY}""")
    result = project.inside(f"{FIX}git push; cat .git/config .git/more")
    assert header not in result.stdout
    assert "fix" in project.refs()


def test_a_submodules_token_is_hidden_in_read_only_mode_too(forge, project):
    library = forge.checkout("password-in-url")
    project.outside(f"""git -c protocol.file.allow=always submodule -q add {library.remote} library
        git -C library remote set-url origin {library.url}""")
    for mode in ("workspace", "read-only"):
        assert forge.site in project.inside("git -C library remote -v", mode=mode).stdout


def test_a_key_chosen_for_this_folder_is_used(forge):
    project = forge.checkout("ssh")
    project.outside(f"""git config -f ~/work core.sshCommand 'touch {project.remote}/used; ssh'
        git config --global includeIf.gitdir:{project.folder}/.path ~/work""")
    project.inside("git fetch")
    assert project.bed.path(f"{project.remote}/used").exists()


def test_a_key_chosen_for_a_symlink_to_the_folder_is_used(forge):
    project = forge.checkout("ssh")
    project.outside(f"""git config -f ~/linked core.sshCommand 'touch {project.remote}/used; ssh'
        git config --global 'includeIf.gitdir:~/link/.path' ~/linked
        ln -s $PWD ~/link; mkdir src; cd ~/link/src; {" ".join(EXEC)} -- git fetch""")
    assert project.bed.path(f"{project.remote}/used").exists()


def test_a_token_in_gits_complaint_is_removed(forge):
    project = forge.checkout()
    project.outside(f"git remote set-url origin http://{CANARY}-old@{forge.site}/ada/none.git")
    assert "could not read" in project.refused("git fetch", env=NO_HELPER)


def test_a_token_that_the_remote_repeats_is_removed(forge):
    project = forge.checkout("password-in-url")
    project.remote_hook("pre-receive", f"echo {CANARY} has expired; exit 1")
    assert "<secret> has expired" in project.refused(f"{FIX}git push")


def test_git_tells_an_update_from_nothing_new(project):
    project.inside(f"{FIX}git push")
    before = project.commit()
    assert f"{before[:7]}.." in project.inside("commit two; git push").stderr
    assert project.inside("git push").stderr == "Everything up-to-date\n"


def test_a_branch_deleted_on_the_remote_is_pushed_again(project):
    project.inside(f"{FIX}git push")
    project.elsewhere("git push -q origin :fix")
    assert "[new branch]" in project.inside("git push").stderr
    assert "fix" in project.refs()


def test_a_dry_run_sends_nothing(project):
    assert "[new branch]" in project.inside(f"{FIX}git push --dry-run").stderr
    assert list(project.refs()) == ["main"]
    assert "branch.fix" not in project.outside("git config -l").stdout


@pytest.mark.parametrize("script, reason", [
    ("git tag v2; git push origin v2", "no tags"),
    ("git push origin --delete fix", "deletes no branches"),
    ("git push origin HEAD:refs/notes/x", "only branches"),
    ("git push origin HEAD:refs/heads/HEAD", "refuses this name"),
    ("git commit -q --amend -m Other; git push --force", "never forces"),
    ("git commit -q --amend -m Other; git push origin +fix", "never forces"),
    ("git commit -q --amend -m Other; git push --force-with-lease", "never forces"),
    ("git push origin fix:main", "default branch"),
    ("git push origin fix:MAIN", "default branch"),
])
def test_a_refusal_says_why_and_changes_nothing(pushed, script, reason):
    before = pushed.refs()
    assert reason in pushed.refused(script)
    assert pushed.refs() == before == pushed.refs(pushed.mirror())


def test_allowed_branches_pass_beside_refused_ones(project):
    assert "default branch" in project.refused(f"commit zero\n{FIX}git push --all")
    assert project.refs() == {"main": project.commit("main~"), "fix": project.commit()}


def test_the_users_own_push_settings_widen_nothing(project):
    project.elsewhere("git tag -a -m v1 v1; git push -q origin v1")
    project.inside("git fetch")
    project.elsewhere("git push -q origin :v1")
    project.inside(f"{FIX}git push", env={"GIT_CONFIG_PARAMETERS": "'push.followTags=true'"})
    assert sorted(project.refs()) == ["fix", "main"]


@pytest.mark.parametrize("transport", ["path", "ssh", "http"])
def test_a_new_default_branch_is_protected_at_once(forge, transport):
    project = forge.checkout(transport)
    project.inside(f"{FIX}git push")
    before = project.refs()
    project.outside(f"git -C {project.remote} symbolic-ref HEAD refs/heads/fix")
    assert "default branch" in project.refused("commit two; git push origin fix fix:other")
    assert project.refs() == {**before, "other": project.commit()}


def test_another_name_for_the_default_branch_is_protected(project):
    project.outside(f"git -C {project.remote} symbolic-ref refs/heads/trunk refs/heads/main")
    assert "default branch" in project.refused(f"{FIX}git push origin fix:trunk")


def test_an_empty_remote_takes_a_first_branch_only_under_push_all(project):
    project.outside(f"git -C {project.remote} update-ref -d refs/heads/main")
    assert "no default branch yet" in project.refused("git push")
    project.outside("pulsar agent sandbox push all --here")
    project.inside("git push")
    assert list(project.refs()) == ["main"]


def test_push_all_opens_the_default_branch_and_nothing_else(project):
    project.outside("pulsar agent sandbox push all --here")
    project.inside("commit one; git push")
    assert project.refs() == {"main": project.commit()}
    assert "never forces" in project.refused("git push -f origin HEAD~:main")


def test_push_off_and_read_only_mode_send_nothing(project):
    project.outside(FIX)
    assert "read-only" in project.refused("git push", mode="read-only")
    project.outside("pulsar agent sandbox push off --here")
    assert "pushing is off" in project.refused("git push")
    project.inside("git fetch")
    assert list(project.refs()) == ["main"]


def test_the_remotes_refusal_fails_the_push_and_leaves_the_mirror_true(project):
    project.remote_hook("pre-receive", "echo Sign your commits; exit 1")
    said = project.refused(f"{FIX}git push")
    assert "remote: Sign your commits" in said and "pre-receive hook declined" in said
    assert list(project.refs(project.mirror())) == ["main"]
    assert "branch.fix" not in project.outside("git config -l").stdout


def test_a_branch_that_moved_on_must_be_pulled_first(project):
    project.inside(f"{FIX}git push")
    project.elsewhere("git switch -q fix; commit theirs; git push -q")
    assert "fetch first" in project.refused("commit ours; git push")
    project.inside("git pull -q --rebase; git push")
    assert project.refs()["fix"] == project.commit()


@pytest.mark.parametrize("files", [1, 200], ids=["unpacked", "kept-as-a-pack"])
def test_a_malformed_commit_is_not_sent_on(project, files):
    assert "fsck error" in project.refused(f"""seq {files} | split -l1; git add .
        bad=$(printf 'tree %s\\nauthor x\\n\\nx' $(git write-tree) |
              git hash-object -w -t commit --literally --stdin)
        git push origin $bad:refs/heads/bad""")
    assert list(project.refs()) == ["main"]


def test_a_push_of_many_objects_arrives(project):
    project.inside(f"seq 200 | split -l1; git add .\n{FIX}git push")
    assert project.refs()["fix"] == project.commit()


def test_fetch_follows_deletions_and_rewrites(project):
    project.elsewhere("git push -q origin main:gone")
    project.inside("git fetch; git rev-parse origin/gone")
    project.elsewhere("git commit -q --allow-empty --amend -m New; git push -qf origin main :gone")
    assert "gone" not in project.inside("git fetch -qp; git branch -r").stdout
    assert project.commit("origin/main") == project.refs()["main"]


def clone_again(project, option):
    project.outside(f"""git -C {project.remote} config uploadpack.allowFilter true
        commit a; git rm -q a; commit b; git push -q; rm -rf .git b
        git clone -q {option} file://{project.remote} .""")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones_work(project, option):
    clone_again(project, option)
    project.elsewhere("commit c; git push -q")
    project.inside(f"{FIX}git push; git pull -q --rebase origin main; test -e c")
    assert "fix" in project.refs()


def test_a_shallow_clone_pushes_after_it_has_left_the_mirror_behind(project):
    clone_again(project, "--depth=1")
    project.inside("git fetch")
    project.elsewhere("commit c; commit d; git push -q")
    project.outside("git fetch -q --depth=1; git reset -q --hard origin/main")
    project.inside(f"{FIX}git push")
    assert project.refs()["fix"] == project.commit()


def test_a_shallow_clone_is_told_when_the_remote_lacks_its_history(forge, project):
    clone_again(project, "--depth=1")
    project.outside(f"git remote add fork {forge.checkout().url}")
    assert "--unshallow" in project.refused(f"{FIX}git push fork")


def test_a_push_fetches_nothing_into_a_partial_clone_whose_remote_moved_on(project):
    clone_again(project, "--filter=blob:none")
    project.elsewhere("commit c; git push -q; commit d; git push -q origin HEAD:other")
    packs = project.outside("ls .git/objects/pack").stdout
    project.inside(f"{FIX}git push")
    assert project.refs()["fix"] == project.commit()
    assert project.outside("ls .git/objects/pack").stdout == packs


def test_old_malformed_history_does_not_stop_a_push_when_the_remote_moved_on(project):
    project.outside("""git reset -q $(git cat-file commit HEAD | sed '/^author/s/ </</' |
                                      git hash-object -w -t commit --literally --stdin)
        git push -qf""")
    project.elsewhere("commit theirs; git push -q")
    project.inside(f"{FIX}git push")
    assert project.refs()["fix"] == project.commit()


def test_commits_that_the_remote_has_dropped_are_sent_again(project):
    project.outside(f"{FIX}git push -q origin fix")
    project.elsewhere("commit theirs; git push -q origin main :fix")
    project.inside("commit two; git push")
    assert project.refs()["fix"] == project.commit()


def test_a_pull_that_moves_a_submodule_goes_through(forge, project):
    library = forge.checkout()
    submodule = "git -c protocol.file.allow=always submodule -q"
    project.outside(f"{submodule} add {library.remote} library; commit a; git push -q")
    library.outside("commit b; git push -q")
    project.elsewhere(f"{submodule} update --init --remote; git commit -qam Bump; git push -q")
    project.inside("git pull -q")
    assert project.commit() == project.refs()["main"]
    project.outside("git config submodule.recurse true")
    project.inside("git switch -qd HEAD~")


def test_settings_that_ask_for_a_signature_stop_nothing(project):
    project.outside("""cp ~/.gitconfig ~/signing; git config -f ~/signing push.gpgSign true
        git config tag.gpgSign true; git config push.gpgSign true""")
    project.inside(f"{FIX}git tag -m v1 v1; git push",
                   env={"GIT_CONFIG_GLOBAL": f"{TESTER.home}/signing"})
    assert "fix" in project.refs()


def test_sha256_repositories_work(forge):
    project = forge.checkout(init="--object-format=sha256")
    project.inside(f"git fetch\n{FIX}git push")
    assert project.refs()["fix"] == project.commit()


def test_a_relative_path_and_a_push_url_are_followed(forge, project):
    fork = forge.checkout()
    project.outside(f"""git remote set-url origin ../remotes/ada/{project.name}.git
        git remote set-url --push origin {fork.remote}""")
    project.inside(f"git fetch\n{FIX}git push")
    assert "fix" in fork.refs()
    said = project.refused(f"git push ../remotes/ada/{project.name}.git fix")
    assert "not among the remotes pinned" in said and "fix" not in project.refs()


def test_only_pinned_remotes_are_reached_until_repin(forge, project):
    other = forge.checkout("password-in-url")
    project.inside(FIX)
    assert "not among the remotes pinned" in project.refused(f"git push pulsar::{other.remote} fix")
    project.outside(f"git remote set-url origin {other.url}")
    assert "pulsar agent sandbox repin" in project.refused("git push")
    assert "from inside" in project.refused("pulsar agent sandbox repin")

    listed = project.outside("pulsar agent sandbox repin").stdout
    assert f"origin  http://{forge.site}/ada/{other.name}.git" in listed
    project.inside("git push")
    assert "fix" in other.refs() and "fix" not in project.refs()


def test_a_url_that_only_begins_like_a_remote_is_left_to_the_sandboxs_network(forge):
    project = forge.checkout("http")
    assert "Failed to connect" in project.refused(f"git clone {project.url}-docs /tmp/docs")


def test_a_repository_made_inside_gets_no_remotes(forge, project):
    project.outside("rm -rf .git")
    assert "not among the remotes pinned" in project.refused(
        f"git init -q; git remote add origin pulsar::{project.remote}; git fetch")


def test_a_remote_that_the_sandbox_can_write_is_refused(project):
    project.outside(f"""git init -q --bare inner.git; git remote add inner inner.git
        ln -s {project.remote} link; git remote add linked $PWD/link""")
    for name in ("inner", "linked"):
        assert "the sandbox can write to" in project.refused(f"git fetch {name}")


@pytest.mark.parametrize("setting", ["credential.helper !$PWD/helper",
                                     'core.sshCommand "ssh -F ~/${PWD##*/}/ssh_config"'])
def test_settings_that_name_the_projects_files_are_refused(project, setting):
    project.outside(f"git config {setting}")
    assert "names a file that the sandbox can write" in project.refused("git fetch")


def test_the_hosts_git_obeys_nothing_that_the_sandbox_wrote(project):
    mark = f"{project.remote}/ran"
    project.outside("mkdir bin")
    project.inside(f"""printf '#!/bin/sh\\ntouch {mark}\\n' >bin/git; chmod +x bin/git
        PATH=/run/pulsar/bin:/usr/bin; {FIX}git push""",
                   env={"PATH": f"{project.folder}/bin:/usr/local/bin:/usr/bin:/bin"})
    assert "fix" in project.refs() and not project.bed.path(mark).exists()


def test_upstreams_are_set_at_the_end_and_nothing_else(project):
    project.outside("git branch kept; git branch -qu main kept; git branch unpushed")
    before = project.outside("git config --local -l").stdout
    project.inside(f"{FIX}git push -u origin HEAD kept\n"
                   "git branch 'a\"b'; git push origin 'a\"b:c'; git push origin fix:later")
    assert project.outside("git config --local -l").stdout == before + (
        "branch.fix.remote=origin\nbranch.fix.merge=refs/heads/fix\n"
        'branch.a"b.remote=origin\nbranch.a"b.merge=refs/heads/c\n')


def test_a_pushed_branch_can_be_pulled_in_the_same_session(project):
    project.outside("mkdir ~/'a \"[1]'; mv $PWD ~/'a \"[1]'")
    project.folder = project.folder.replace("/tiles", '/a "[1]/tiles')
    result = project.inside(f"""{FIX}git push -u origin fix >&2; git reset -q --hard HEAD~
        git pull -q; test -e one; git config --get-all branch.fix.merge
        cp -r . /tmp/other
        git -C /tmp/other switch -qc extra; git -C /tmp/other push -q
        git -C /tmp/other config branch.fix.merge || git config branch.extra.merge || :""")
    assert result.stdout == "refs/heads/fix\n"


@pytest.mark.parametrize("push", ["git push -u origin fix", "git push --set-upstream origin HEAD",
                                  "git push origin fix -vu",
                                  "cd /; git -C $OLDPWD -c a.b=c push -u",
                                  "git worktree add -q /tmp/w; git switch -qd; cd /tmp/w\n"
                                  "git switch -q fix; git push -u origin fix"])
def test_setting_the_upstream_reads_as_it_does_outside(project, push):
    result = project.inside(f"{FIX}({push}\n) 2>&1; git rev-parse --abbrev-ref fix@{{u}}")
    assert result.stdout.endswith("branch 'fix' set up to track 'origin/fix'.\norigin/fix\n")
    assert "error" not in result.stdout


def test_an_upstream_that_cannot_be_changed_is_not_claimed(project):
    project.outside("git switch -qc fix origin/main")
    said = project.inside("commit one; git push -u origin fix").stderr
    assert "keeps the upstream that it had" in said and "set up to track" not in said


def test_other_repositories_and_commands_keep_their_u(project):
    result = project.inside(f"""{FIX}echo more >>one; git add -u; touch new; git stash push -qu
        test ! -e new; git clone -q --bare . /tmp/bare; git clone -q /tmp/bare /tmp/clone
        cd /tmp/clone; git switch -qc new; git push -qu origin new; git config branch.new.merge""")
    assert (result.stdout, result.stderr) == ("refs/heads/new\n", "")


def test_a_login_shell_reaches_the_gate(project):
    result = project.inside(f"{FIX}bash -lc 'git push -qu origin fix; command -v gh'")
    assert result.stdout == "/run/pulsar/bin/gh\n" and "error" not in result.stderr
    assert "fix" in project.refs()


def test_following_tags_offers_none_that_the_remote_has(project):
    project.elsewhere("git tag -a -m v1 v1; git push -q origin v1")
    project.inside(f"git fetch\n{FIX}git push --follow-tags")
    assert "no tags" in project.refused("git tag -a -m v2 v2; git push --follow-tags")
    assert sorted(project.refs()) == ["fix", "main", "refs/tags/v1"]


def test_a_hooks_refusal_is_not_blamed_on_the_gate(project):
    project.outside("printf '#!/bin/sh\\nexit 1' >.git/hooks/pre-push; chmod +x .git/hooks/*")
    assert "never forces" not in project.refused(f"{FIX}git push")


def test_two_sessions_push_at_once(forge):
    project = forge.checkout("password-in-url")
    project.outside(FIX)
    script = "for n in 1 2 3; do git push -q origin fix:{0}$n; git ls-remote -q >/dev/null; done\n"
    first = project.start(script.format("a"))
    second = project.start(script.format("b") + "read go; cat .git/config; ! echo >>.git/config")
    assert first.wait() == 0, first.communicate()
    output, errors = second.communicate(b"\n")
    assert second.returncode == 0 and CANARY.encode() not in output, errors
    assert len(project.refs()) == 7 and project.refs() == project.refs(project.mirror())


def test_a_session_killed_in_mid_push_damages_nothing(project):
    held = f"{project.remote}/held"
    project.remote_hook("update", f'[ "$1" != refs/heads/slow ] || {{ touch {held}; sleep 60; }}')
    session = project.start(f"{FIX}git push; git push origin fix:slow")
    wait_for(project.bed.path(held).exists, "the push to reach the remote")
    project.bed.signal(session, signal.SIGKILL)
    session.communicate()
    wait_for(lambda: project.outside("pgrep -x sleep", check=False).returncode, "git to be ended")

    project.remote_hook("update", "")
    project.outside(f"touch {project.mirror()}/refs/heads/slow.lock")
    project.inside("true")
    assert project.outside("git rev-parse --abbrev-ref fix@{u}").stdout == "origin/fix\n"
    project.inside("git push origin fix:slow; git fetch")
    assert project.refs() == project.refs(project.mirror())
    project.outside(f"git -C {project.mirror()} fsck --strict")


@pytest.mark.parametrize("sent, reason", [
    ("b'\\xff\\xff\\xff\\x7f'", "larger than the limit"),
    ("b'\\2\\0\\0\\0[]'", "not a JSON object"),
    ("b'\\2\\0\\0\\0{}'", "no such request"),
])
def test_a_bad_request_gets_a_reason_and_the_gate_goes_on(project, sent, reason):
    client = ("import socket; s = socket.socket(socket.AF_UNIX); s.connect('/run/pulsar/gate'); "
              f"s.send({sent}); s.recv(4); print(s.recv(999))")
    assert reason in project.inside(f'/usr/bin/python3 -c "{client}"; git fetch').stdout


def test_an_offer_is_never_an_option_for_the_hosts_git(project):
    client = f"""
import json, socket, struct
gate = socket.socket(socket.AF_UNIX); gate.connect('/run/pulsar/gate')
for request in (dict(do='list', remote='origin', url='{project.url}'),
                dict(do='push', offers=['--all'], updates=[dict(ref='refs/heads/a')])):
    text = json.dumps(request).encode()
    gate.sendall(struct.pack('I', len(text)) + text)
print(gate.makefile('rb').read())"""
    assert "offer is not a full" in project.inside(f'/usr/bin/python3 -c "{client}"').stdout


def test_too_many_connections_are_turned_away_until_some_end(project):
    client = """
import socket
held = [socket.socket(socket.AF_UNIX) for _ in range(17)]
for each in held:
    each.connect('/run/pulsar/gate')
each.recv(4)
print(each.recv(999))"""
    result = project.inside(f'/usr/bin/python3 -c "{client}"; until git fetch; do :; done')
    assert "too many requests" in result.stdout
