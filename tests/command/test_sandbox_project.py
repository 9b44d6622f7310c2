"""A sandbox leaves nothing in the project that git or an agent would run outside."""

import pytest
from sandboxed import Workspace

from testbed import ROOT, TESTER
from testbed.process import PATH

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


def test_git_starts_no_maintenance_that_the_sessions_end_would_kill(work):
    work.host("git repack -q; git commit -qm second --allow-empty; git repack -q\n"
              "git config gc.autoPackLimit 1; git config gc.autoDetach false")
    assert work.inside("git commit -m third --allow-empty").stderr == ""
    assert "Auto packing" in work.host("git commit -m fourth --allow-empty").stderr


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
    work.inside("mkdir -p .git/hooks tools/hooks; touch local.conf\n"
                "git config -f .git/config.worktree core.pager evil")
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


def test_links_that_git_would_write_through_are_renamed(work):
    work.write("~/notes", "mine")
    work.host("git clone -q . vendor; git init -q --bare bare; git remote add origin bare\n"
              "ln -s ../README .git/kept; ln -s ../README .git/turned")
    work.host("git repack -adq")  # or the commit might lie in objects/ff
    links = [".git/FETCH_HEAD", ".git/logs/refs/heads/main", ".git/objects/ff", ".git/turned",
             "bare/FETCH_HEAD", "vendor/.git/ORIG_HEAD"]
    work.inside(f"for name in {' '.join(links)} plain; do rm -rf $name; ln -s ~/notes $name; done")
    assert set_aside(work) == [name + ASIDE for name in links]
    work.host("git fetch -q; git commit -qm second --allow-empty")
    assert work.path("~/notes").read_text() == "mine"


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
    work.host("git remote add old ~/old")
    session = work.start("")
    work.host("git remote add fork https://example.org/a.git; git config branch.main.remote fork\n"
              "git remote remove old; git config pull.rebase true; git sparse-checkout set src\n"
              "git worktree add -q ~/linked")
    assert work.finish(session) == ""
    assert work.host("git config branch.main.remote").stdout == "fork\n"
    assert work.host("git sparse-checkout list", cwd="~/linked").stdout == "src\n"


def test_only_risky_config_changes_are_undone_and_they_are_named(work):
    work.host("git remote add origin https://example.org/a.git; chmod 664 .git/config")
    session = work.start("")
    work.host("git config core.pager cat; git remote set-url origin https://example.com/b.git\n"
              "git config 'branch.a\"].b.description' 'x\"\n[core]pager=y\\'")
    wanted = work.host("git config -l --local | sed '/^core.pager=cat/d; s,com/b,org/a,'").stdout
    assert "without the changes to core.pager, remote.origin.url;" in work.finish(session)
    assert work.host("git config -l --local").stdout == wanted
    assert work.path(".git/config").stat().st_mode & 0o777 == 0o664


def test_new_worktree_keeps_nothing_that_git_would_run(work):
    work.inside("""for name in a b; do git worktree add -q /tmp/$name; done; cd .git/worktrees
        git config -f a/config.worktree core.fsmonitor evil; echo ../../../evil >b/commondir
        mkdir -p ../../evil/worktrees; cp -r a ../../evil/worktrees/c""")
    assert set_aside(work) == [name + ASIDE for name in (
        ".git/worktrees/a/config.worktree", ".git/worktrees/b/commondir",
        "evil/worktrees/c/commondir", "evil/worktrees/c/config.worktree")]


def test_worktree_outside_the_project_is_not_pruned(work):
    work.host("git worktree add -q ~/linked; cd ~/linked; touch staged; git add staged")
    result = work.inside("git worktree prune -v; git gc -q; git worktree list")
    assert result.stderr == "" and "prunable" not in result.stdout
    assert work.host("git status -s", cwd="~/linked").stdout == "A  staged\n"


def test_everyday_git_works_with_signing_a_filter_and_a_remote_branch(work):
    work.write(".gitattributes", "big filter=lfs\n")
    work.host("git config commit.gpgsign true; git config --global filter.lfs.clean 'echo oid'\n"
              "git remote add origin ~/up; git update-ref refs/remotes/origin/fix HEAD")
    assert work.inside("git switch -q fix; echo a >big; git add .; git commit -qm b").stderr == ""
    assert work.host("git show fix:big").stdout == "oid\n"


def test_pulsar_runs_no_program_that_a_sandbox_put_on_the_path(work):
    work.host("mkdir -p .venv/bin ~/cache/bin; pulsar agent sandbox allow --rw ~/cache")
    work.env["PATH"] = f"{work.root}/.venv/bin:{work.home}/cache/bin::{PATH}"
    session = work.start("""for name in git bwrap pasta; do for dir in .venv/bin ~/cache/bin .; do
        printf '#!/bin/sh\\ntouch ~/ran' >$dir/$name; chmod +x $dir/$name; done; done""")
    work.host("/usr/bin/git config pull.ff only")
    assert work.finish(session) == ""
    work.inside("true")
    work.write("~/bin/pasta", "#!/bin/sh\nexit 1\n")
    work.env["PATH"] = work.env["PATH"].replace("::", f"::{work.home}/bin:")
    assert "pasta failed" in work.inside("true", "--network", "open", check=False).stderr
    assert not work.path("~/ran").exists()


def test_config_that_the_host_replaced_cannot_be_poisoned(work):
    """Replacing a file ends the mount over it."""
    work.write(".mcp.json", "{}")
    session = work.start("", "git config core.fsmonitor evil; echo evil >.mcp.json")
    work.host("git config branch.main.remote origin; sed -i s/x/y/ .mcp.json")
    assert "without the changes to core.fsmonitor;" in work.finish(session)
    assert "evil" not in work.host("git config -l").stdout
    assert set_aside(work) == [".git/config" + ASIDE, ".mcp.json" + ASIDE]


def test_checkout_with_its_git_directory_outside_is_refused(work):
    add_submodule(work)
    work.host("git worktree add -q ~/linked")
    for folder in ("~/linked", "deps/lib"):
        result = work.inside("echo ran", cwd=folder, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert f"lies outside it, in {work.root}/.git/" in result.stderr


def test_clone_that_borrows_its_objects_is_told_how_to_make_git_work(work):
    work.host("mv .git ~/lender; rm README; git clone -q --shared ~/lender .")
    assert "run 'git repack -a'" in work.inside("true").stderr
    work.sandbox("allow", work.absolute("~/lender"))
    assert work.inside("git log").stderr == ""
    work.sandbox("allow", "--remove", work.absolute("~/lender"))
    work.host("git repack -qa; rm .git/objects/info/alternates")
    assert work.inside("git log").stderr == ""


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


def test_repository_among_gits_objects_is_found(work):
    work.inside("git init -q .git/objects/zz/deep; ln -s .git/objects/zz/deep inviting")
    assert set_aside(work) == [".git/objects/zz/deep/.git" + ASIDE]


def test_folders_that_an_earlier_search_cleared_hide_nothing(work):
    work.host("mkdir ~/memory")
    work.bed.run("mount", "-t", "tmpfs", "-o", f"uid={TESTER.uid}", "memory",
                 work.absolute("~/memory"), user=ROOT)
    work.root = work.absolute("~/memory")
    work.host("""seq -f a/%g/b 300 | xargs mkdir -p
        git init -q a/1/b; git init -q a/2/b; touch a/3/b/HEAD a/3/b/config; sleep 2.1""")
    assert work.inside("true").stderr == ""
    work.host("test -s ~/.local/state/pulsar/projects/*/cleared-folders")
    work.inside("""mv a/1 moved; git -C a/2/b config core.pager evil; touch a/3/b/commondir
        touch -r a/4/b /tmp/time; touch a/4/b/.git; touch -r /tmp/time a/4/b""")
    assert set_aside(work) == [name + ASIDE for name in (
        "a/2/b/.git", "a/3/b/commondir", "a/3/b/config", "a/4/b/.git", "moved/b/.git")]
