"""A sandbox leaves nothing in the project that git or an agent would run outside."""

import pytest
from sandboxed import Workspace

ASIDE = ".from-sandbox"


@pytest.fixture
def work(module_bed):
    return Workspace(module_bed)


def add_submodule(work, name="lib"):
    work.host(f"git clone -q . ~/upstream; git submodule -q add ~/upstream deps/{name}\n"
              "git commit -qm submodule")


def set_aside(work):
    return sorted(line[2:] for line in work.listing().splitlines() if line.endswith(ASIDE))


def test_commits_carry_the_users_identity_and_honour_their_ignore_list(work):
    work.write("~/.config/git/ignore", ".env\n")
    work.inside("git switch -qc fix; touch new .env; git add -A; git commit -qm second; git gc -q")
    assert work.host("git show --name-only --format='%an <%ae> %s' fix").stdout.split("\n") == [
        'Test "T" User <tester@example.org> second', "", "new", ""]


def test_session_leaves_no_trace_and_says_nothing(work):
    add_submodule(work)
    work.host("git clone -q . vendor/clone; git init -q --bare bare; rm -r .git/hooks")
    before = work.listing()
    result = work.inside("find . | sort")
    assert (result.stdout, result.stderr) == (before, "")
    assert work.listing() == before


def test_config_and_hooks_are_read_only_and_git_directories_stay_put(work):
    add_submodule(work)
    work.host("git clone -q . embedded; git submodule -q add ./embedded embedded\n"
              "git worktree add -q ~/linked")
    tries = [f"{action} {folder}/{rest}"
             for folder in (".git", ".git/modules/deps/lib", "embedded/.git")
             for action, rest in [("echo >>", "config"), ("rm", "config"), ("touch", "hooks/a"),
                                  ("mv", "hooks moved"), ("ln", "config linked")]]
    work.refused(*tries, "git config core.fsmonitor x", "git -C deps/lib config core.pager x",
                 "mv .git moved", "mv .git/modules .git/moved", "mv embedded moved",
                 "mv .git/modules/deps/lib .git/modules/deps/moved",
                 "echo >>.git/worktrees/linked/commondir")
    work.inside("git -C deps/lib commit -qm inner --allow-empty; git commit -qam outer")
    assert set_aside(work) == []


def test_hooks_path_included_config_and_linked_hooks_are_read_only(work):
    work.write("tools/hooks/pre-commit", "#!/bin/sh\n")
    work.write("scripts/check", "#!/bin/sh\n")
    work.write("conf/shared", '[includeIf "onbranch:later"]\npath = later\n')
    work.write("conf/later", "[core]\nhooksPath = .husky/_\n")
    work.write(".husky/_/pre-push", "")
    work.write(".husky/pre-push", "")
    work.host("git config core.hooksPath tools/hooks; git config include.path ../conf/shared\n"
              "ln -s ../../scripts/check .git/hooks/pre-push")
    work.refused("echo >>tools/hooks/pre-commit", "touch tools/hooks/new", "mv tools moved",
                 "echo >>conf/shared", "echo >>conf/later", "mv conf moved",
                 "echo >>scripts/check", "echo >>.husky/pre-push")
    work.inside("touch tools/other conf/other scripts/other")


def test_users_own_hooks_path_is_read_only_in_each_checkout(work):
    add_submodule(work)
    work.host("git config --global core.hooksPath .hooks; mkdir .hooks deps/lib/.hooks")
    work.refused("touch .hooks/a", "touch deps/lib/.hooks/a")


def test_missing_hooks_and_includes_are_set_aside_if_they_appear(work):
    work.host("rm -r .git/hooks; git config core.hooksPath tools/hooks\n"
              "git config include.path ../local.conf")
    work.inside("mkdir tools")
    work.host("rmdir tools")
    work.inside("mkdir -p .git/hooks tools/hooks; touch local.conf .git/config.worktree")
    assert set_aside(work) == [name + ASIDE for name in (
        ".git/config.worktree", ".git/hooks", "local.conf", "tools")]


SETTINGS = [".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".mcp.json",
            ".opencode/plugin/a.js", ".pulsar.conf", "opencode.json"]


def test_existing_agent_configuration_is_read_only(work):
    for name in SETTINGS:
        work.write(name, "\n")
    work.refused(*(f"echo >>{name}" for name in SETTINGS), "touch .claude/new",
                 *(f"mv {name.split('/')[0]} moved" for name in SETTINGS))


def test_created_agent_configuration_is_renamed_with_a_note(work):
    notes = work.inside("\n".join(f"mkdir -p $(dirname {name}); echo x >{name}"
                                  for name in SETTINGS)).stderr
    assert set_aside(work) == [name.split("/")[0] + ASIDE for name in SETTINGS]
    assert notes.count("renamed it to") == len(SETTINGS)
    work.inside("echo again >.mcp.json")
    assert work.path(f".mcp.json{ASIDE}").read_text() == "x\n"
    assert work.path(f".mcp.json{ASIDE}.2").read_text() == "again\n"


def test_configuration_behind_a_symlink_is_covered_at_both_ends(work):
    work.write("shared/claude/settings.json", "{}")
    work.host("ln -s shared/claude .claude; ln -s ~/.gitconfig .mcp.json")
    work.refused("touch .claude/new", "mv shared moved", "cat .mcp.json")
    work.inside("rm .claude; mkdir .claude")
    assert set_aside(work) == [".claude" + ASIDE]


def test_new_and_changed_repositories_are_renamed_and_git_runs_nothing(work):
    add_submodule(work)
    work.host("git clone -q . vendor/changed; git clone -q . vendor/hooked\n"
              "git clone -q . vendor/used; git clone -q . vendor/deleted")
    work.inside("""
        for folder in new/deep vendor/changed; do
            git init -q $folder; git -C $folder config core.fsmonitor "touch $HOME/ran"
        done
        touch vendor/hooked/.git/hooks/post-commit
        git -C vendor/used commit -qm harmless --allow-empty; rm -rf vendor/deleted
        echo 'gitdir: ../../new/deep/.git' >deps/lib/.git
        mkdir linked; ln -s ../new/deep/.git linked/.git
        echo ../new/deep/.git >.git/commondir""")
    assert set_aside(work) == [name + ASIDE for name in (
        ".git/commondir", "deps/lib/.git", "linked/.git", "new/deep/.git", "vendor/changed/.git",
        "vendor/hooked/.git")]
    work.host("for folder in . new/deep vendor/changed linked; do git -C $folder status; done")
    assert not work.path("~/ran").exists()


def test_new_bare_repository_loses_its_config_and_hooks(work):
    work.inside("git init -q --bare plain; git init -q --bare .git/modules/later")
    assert set_aside(work) == [f"{folder}/{part}{ASIDE}" for folder in
                               (".git/modules/later", "plain") for part in ("config", "hooks")]


def test_permissions_and_odd_names_hide_nothing(work):
    notes = work.inside("""git init -q locked/in; git init -q "$(printf 'a\\033[2J\\377')"
        touch .mcp.json .git/commondir; chmod 111 locked/in locked; chmod 0 .git .""").stderr
    assert "\033" not in notes
    assert work.path("locked").stat().st_mode & 0o777 == 0o111
    work.host("chmod -R u+rwx src", cwd="~")
    assert len(set_aside(work)) == 4


def test_next_start_sweeps_after_a_kill_even_from_a_planted_repository(work):
    work.kill(work.start("git init -q lib; touch .mcp.json; echo x >.pulsar.conf"))
    assert set_aside(work) == []
    result = work.inside("git rev-parse --show-toplevel", cwd="lib")
    assert result.stdout == f"{work.root}\n"
    assert result.stderr.count("renamed it to") == 3
    work.write(".mcp.json", "{}")
    assert work.inside("true").stderr == ""


def test_overlapping_sessions_do_not_vouch_for_each_other(work):
    first = work.start("touch .mcp.json")
    second = work.start("test ! -e .mcp.json", "touch opencode.json")
    work.finish(first)
    work.finish(second)
    assert set_aside(work) == [".mcp.json" + ASIDE, "opencode.json" + ASIDE]


def test_everyday_config_changes_on_the_host_survive_a_session(work):
    session = work.start("")
    work.host("git remote add fork https://example.org/a.git; git config branch.main.remote fork")
    assert work.finish(session) == ""
    assert work.host("git config branch.main.remote").stdout == "fork\n"


def test_config_that_the_host_replaced_cannot_be_poisoned(work):
    """Replacing a file ends the mount over it."""
    work.write(".mcp.json", "{}")
    session = work.start("", "git config core.fsmonitor evil; echo evil >.mcp.json")
    work.host("git config branch.main.remote origin; sed -i s/x/y/ .mcp.json")
    assert "is as it was before" in work.finish(session)
    assert "evil" not in work.host("git config -l").stdout
    assert set_aside(work) == [".git/config" + ASIDE, ".mcp.json" + ASIDE]


def test_checkout_with_its_git_directory_outside_is_refused(work):
    add_submodule(work)
    work.host("git worktree add -q ~/linked")
    for folder in ("~/linked", "deps/lib"):
        result = work.inside("echo ran", cwd=folder, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert f"lies outside it, in {work.root}/.git/" in result.stderr


def test_git_directory_elsewhere_in_the_project_is_held(work):
    work.host("git init -q --separate-git-dir .store")
    work.refused("echo >>.git", "echo >>.store/config", "mv .store moved", "touch .store/hooks/a")
    assert work.inside("git commit -qm second --allow-empty").stderr == ""


def test_folder_that_is_no_repository_is_a_project_too(work):
    work.write("~/notes/file", "")
    assert "renamed it to .git" in work.inside("touch new; git init -q", cwd="~/notes").stderr
    assert work.path("~/notes/new").exists()


def test_project_that_is_its_own_hooks_folder_is_refused(work):
    work.host("git config core.hooksPath .")
    assert "folder of their own" in work.inside("touch pre-commit", check=False).stderr
    assert not work.path("pre-commit").exists()


def test_every_repository_in_a_large_tree_is_found(work):
    work.inside("for n in $(seq 600); do echo a/$n/b/.git; done | xargs mkdir -p")
    assert len(set_aside(work)) == 600
