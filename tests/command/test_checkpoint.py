"""Checkpoints of a bed's /etc and home folder."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from testbed import NEIGHBOUR, ROOT, TESTER, wait_for
from testbed.sysroot import BRANCH, Sysroot

STORE = "/var/lib/pulsar/checkpoints"
HOME = TESTER.home
SUDO = {"SUDO_UID": str(TESTER.uid)}
LABEL = "system_u:object_r:etc_t:s0"


class Machine:
    def __init__(self, bed, etc="passwd group ld.so.*"):
        self.bed, self.env = bed, dict(SUDO)
        # An /etc of its own, since the bed's shows whatever happens to the host's meanwhile.
        self.root(f"""mkdir /var/tmp/lib /var/tmp/etc; mount --bind /var/tmp/lib /var/lib
            cd /etc; cp -a {etc} /var/tmp/etc; mount --bind /var/tmp/etc /etc
            mkdir -p /etc/app /etc/systemd""")

    def root(self, script):
        return self.bed.run("sh", "-ec", script, user=ROOT).stdout

    def user(self, script):
        return self.bed.run("sh", "-ec", script).stdout

    def checkpoint(self, *argv, **options):
        return self.bed.pulsar("checkpoint", *argv, user=ROOT, **{"env": self.env, **options})

    def save(self, *argv):
        return self.checkpoint("--json", *argv).json()["id"]

    def ids(self):
        return [each["id"] for each in self.checkpoint("list", "--json").json()["checkpoints"]]

    def diff(self, *argv):
        found = self.checkpoint("diff", "--json", *argv).json()
        return {item["path"]: item.get("what", kind)
                for kind in ("changed", "vanished", "appeared") for item in found[kind]}

    def read(self, path):
        return self.bed.path(path).read_text()

    def describe(self, *folders):
        """What other tools see there."""
        return self.root(f"""find {' '.join(folders)} -printf '%p %y %m %U:%G %l\\n' | sort
            find {' '.join(folders)} -type f -exec sha1sum {{}} + | sort
            find {' '.join(folders)} -print0 | sort -z | xargs -0 getfattr -hd -m- -e hex""")


@pytest.fixture
def machine(bed):
    return Machine(bed)


@pytest.mark.parametrize("argv", [[], ["list"], ["diff"], ["restore", "1"], ["drop", "1"]])
def test_every_subcommand_is_for_root(module_bed, argv):
    result = module_bed.pulsar("checkpoint", *argv, check=False)
    assert (result.returncode, result.stdout) == (1, "") and "sudo" in result.stderr


def test_mistyped_command_is_not_taken_for_a_note(machine):
    saved = machine.save("list", "of", "wifi", "fixes")
    for argv, says in [(["lsit"], "checkpoint list"), (["--json", "diff"], "checkpoint diff"),
                       (["restor", saved], "checkpoint restore"), (["delete", saved], "--help")]:
        result = machine.checkpoint(*argv, check=False)
        assert result.returncode == 2 and says in result.stderr
    assert machine.ids() == [saved]


def test_all_kinds_of_change_are_seen_and_undone(bed):
    machine = Machine(bed, etc=".")
    machine.root(f"""cd /etc/app; mkdir gone was-folder acl-folder; mkfifo pipe; ln -s old link
        for name in content mode owner acl label was-file gone/inner was-folder/inner 'new
line'; do echo old >"$name"; done; : >empty; chmod 4755 owner; chown 7:8 gone/inner
        setfacl -m u:1001:r acl; setfattr -n security.selinux -v {LABEL} label""")
    machine.user("""mkdir -p .config/tool .local/bin .ssh; echo old >.bashrc; echo key >.ssh/id
        echo old >.config/tool/rc; echo old >.local/bin/run; chmod 500 .config/tool""")
    before = machine.describe("/etc/app", HOME)
    saved = machine.save("a note")
    assert machine.diff() == {}

    machine.root("""cd /etc/app; touch -r content /tmp/time; echo new >content
        touch -r /tmp/time content; touch empty; chmod 600 mode; chown 5 owner; setfacl -b acl
        setfattr -n security.selinux -v other label; ln -sfn new link; rm -r gone pipe new?line
        rm -r was-folder was-file; echo x >was-folder; ln -s /tmp was-file
        setfacl -dm u:1001:rwx acl-folder""")
    machine.user("echo new >>.bashrc; chmod 700 .config/tool; rm -r .config .local .ssh/id")
    assert machine.diff() == {
        "/etc/app/content": ["content"], "/etc/app/mode": ["mode"],
        "/etc/app/owner": ["mode", "owner"], "/etc/app/acl": ["attributes"],
        "/etc/app/acl-folder/": ["attributes"], "/etc/app/label": ["attributes"],
        "/etc/app/link": ["target"], "/etc/app/was-folder": ["type"],
        "/etc/app/was-file": ["type"], f"{HOME}/.bashrc": ["content"],
        **{f"/etc/app/{name}": "vanished"
           for name in ("gone/", "gone/inner", "pipe", "new\nline", "was-folder/inner")},
        **{f"{HOME}/{name}": "vanished" for name in (
            ".config/", ".config/tool/", ".config/tool/rc", ".local/bin/", ".local/bin/run",
            ".ssh/id")},
    }
    machine.checkpoint("restore", saved, "--yes")
    machine.user("chmod 755 .local")
    assert machine.describe("/etc/app", HOME) == before
    assert machine.diff() == {}


def test_restore_shows_its_plan_asks_and_can_be_undone(machine):
    machine.root("echo old >/etc/app/rc; echo old >/etc/systemd/extra.conf")
    saved = machine.save()
    machine.root("echo new | tee /etc/app/rc /etc/app/added; rm /etc/systemd/extra.conf")

    for answer in ("", "n\n", "yikes\n"):
        refused = machine.checkpoint("restore", saved, input=answer, check=False)
        assert refused.returncode == 1 and machine.read("/etc/app/rc") == "new\n"
    assert refused.stdout.splitlines()[:3] == [
        "put back  /etc/app/rc (content)", "recreate  /etc/systemd/extra.conf",
        "keep new  /etc/app/added"]
    assert machine.ids() == [saved]

    assert "daemon-reload" in machine.checkpoint("restore", saved, input=" Y\r\n").stdout
    assert (machine.read("/etc/app/rc"), machine.read("/etc/app/added")) == ("old\n", "new\n")
    assert machine.diff() == {"/etc/app/added": "appeared"}
    machine.checkpoint("restore", machine.ids()[1], "--yes")
    assert machine.read("/etc/app/rc") == "new\n"


def test_folder_in_the_place_of_a_file_is_kept(machine):
    path = "/etc/app/" + "n" * 255
    machine.root(f"echo old >{path}")
    saved = machine.save()
    machine.root(f"rm {path}; mkdir {path}; echo work >{path}/new")
    said = machine.checkpoint("restore", saved, "--yes").stdout
    (aside,) = [word for word in said.split() if "n.replaced-" in word]
    assert machine.root(f"cat {path} {aside}/new") == "old\nwork\n"


def test_only_settings_are_taken_from_the_home(machine):
    machine.save()
    machine.user("""mkdir -p .config/Code/GPUCache .config/x/cache .config/ccache .config/tagged \\
            .local/share .local/bin .cargo Documents
        touch .config/Code/GPUCache/a .config/x/cache/a .config/ccache/ccache.conf .cargo/a \\
            .config/tagged/CACHEDIR.TAG .local/share/a Documents/a notes .bash_history .vimrc""")
    assert {path.removeprefix(f"{HOME}/") for path in machine.diff()} == {
        ".config/", ".config/Code/", ".config/x/", ".config/ccache/", ".config/ccache/ccache.conf",
        ".local/bin/", ".vimrc"}


@pytest.mark.parametrize("prepare, argv, env, says", [
    ("true", ["--no-home"], SUDO, "--no-home"),
    ("mkdir .config; truncate -s 513MB .config/big", [], SUDO, "512 MB"),
    ("true", [], {}, "sudo"),
])
def test_skipped_home_is_said(machine, prepare, argv, env, says):
    machine.user(f"touch .bashrc; {prepare}")
    output = machine.checkpoint(*argv, env=env).stdout
    assert "Home settings were skipped" in output and says in output
    machine.user("rm .bashrc")
    assert machine.diff() == {}


def test_planted_links_reach_nothing_more_than_the_user_does(machine):
    machine.root("mkdir -m 700 /tmp/private /tmp/private/bin; echo CANARY | tee /tmp/private/rc "
                 f"/tmp/private/bin/run {HOME}/.roots >/dev/null; chmod 600 {HOME}/.roots")
    machine.user("ln -s /tmp/private .local; ln -s /tmp/private/rc .peek; mkdir .config; "
                 "echo mine >.config/rc; echo mine >.bashrc")
    made = machine.checkpoint("--json").json()
    assert any(".roots: Permission denied" in line for line in made["skipped"])
    assert b"CANARY" not in machine.bed.path(f"{STORE}/{made['id']}/data").read_bytes()

    machine.user("rm -r .config .bashrc; ln -s /tmp/private .config; ln -s /tmp/private/rc .bashrc")
    machine.checkpoint("restore", made["id"], "--yes")
    assert machine.read("/tmp/private/rc") == "CANARY\n"
    assert machine.user("cat .config/rc .bashrc; stat -c %U .config/rc") == "mine\nmine\ntester\n"


def test_settings_behind_links_are_put_back(machine):
    machine.user("""mkdir -p dots/nvim/.git dots/nvim/cache dots/nvim-2 dots/ssh .config .local/bin
        cd dots; echo old | tee bashrc nvim/init nvim/.git/HEAD nvim-2/init ssh/config run other; cd
        ln -s dots/bashrc .bashrc; ln -s dots/ssh .ssh; ln -s ~/dots/run .local/bin/run
        ln -s ../dots/nvim ../dots/nvim-2 ../dots/nvim/init ../.bashrc ../gone .config""")
    saved = machine.save()
    machine.user("echo new | tee $(find dots -type f) dots/nvim/added dots/nvim/cache/added")
    changed = ("bashrc", "nvim/init", "nvim-2/init", "ssh/config", "run")
    assert machine.diff() == {f"{HOME}/dots/nvim/added": "appeared",
                              **{f"{HOME}/dots/{name}": ["content"] for name in changed}}

    def contents():
        return set(machine.user("cat .bashrc .config/nvim*/init .ssh/config .local/bin/*").split())

    assert "Restored 5 of 5" in machine.checkpoint("restore", saved, "--yes").stdout
    assert contents() == {"old"} and machine.user("cat dots/other dots/*/.git/*") == "new\nnew\n"
    machine.checkpoint("restore", machine.ids()[-1], "--yes")
    assert contents() == {"new"}
    machine.user("rm -r dots .bashrc")
    machine.checkpoint("restore", saved, "--yes")
    assert contents() == {"old"} and machine.user("readlink .bashrc") == "dots/bashrc\n"


def test_links_to_data_and_programs_are_not_followed(machine):
    machine.user("""mkdir -p Documents dots/vim dots/ssh .config /tmp/local/bin /tmp/else
        truncate -s 17MB dots/program dots/ssh/large; touch /tmp/else/rc Documents/letter
        ln -s /tmp/local .local; ln -s ~/dots/program .local/bin; ln -s dots/ssh .ssh
        ln -s dots/vim .vim; ln -s /tmp/else/rc .bashrc; ln -s ~ ~/Documents /tmp/else .config""")
    assert [line.partition(",")[0] for line in machine.checkpoint("--json").json()["skipped"]] == [
        "/tmp/else/rc: not inside the home", f"{HOME}/dots/program: over 16 MB"]
    machine.user("rm -r Documents dots /tmp/else")
    assert set(machine.diff()) == {f"{HOME}/dots/ssh/", f"{HOME}/dots/ssh/large"}


def test_file_that_could_not_be_saved_first_is_not_overwritten(machine):
    machine.user("echo old >.bashrc")
    saved = machine.save()
    machine.user("echo new >.bashrc; chmod 0 .bashrc")
    result = machine.checkpoint("restore", saved, "--yes", check=False)
    assert result.returncode == 1 and ".bashrc was left as it is" in result.stderr
    assert machine.read(f"{HOME}/.bashrc") == "new\n"


def test_closed_and_read_only_folders_are_restored_to_the_bottom(machine):
    machine.user("""mkdir -p .ssh/keys .config/fixed .config/noted; setfattr -n user.a .config/noted
        echo old | tee .ssh/config .ssh/keys/id .config/fixed/rc; chmod 500 .config/fixed""")
    before = machine.describe(HOME)
    saved = machine.save()
    machine.user("""echo new | tee .ssh/config .ssh/keys/id .config/fixed/rc
        chmod 0 .ssh/keys; chmod 644 .ssh; chmod 500 .config/noted""")
    assert machine.diff() == {
        f"{HOME}/.ssh/": ["mode", "unreadable"], f"{HOME}/.config/noted/": ["mode"],
        f"{HOME}/.config/fixed/rc": ["content"]}
    machine.checkpoint("restore", saved, "--yes")
    assert machine.describe(HOME) == before


def test_what_the_user_cannot_enter_is_not_passed_off_as_saved_or_the_same(machine):
    machine.user("mkdir .ssh; touch .ssh/id .bashrc; chmod 600 .ssh")
    made = machine.checkpoint("--json").json()
    assert made["skipped"] == [f"{HOME}/.ssh: Permission denied"]
    machine.root(f"chown root {HOME}")
    assert machine.diff() == {HOME: ["unreadable"]}
    result = machine.checkpoint("restore", made["id"], "--yes", check=False)
    assert result.returncode == 1 and "tester's rights" in result.stderr


def test_program_of_somebody_else_does_not_come_back_with_the_users_rights(machine):
    machine.root(f"install -o 1001 -g 1001 -m 6755 /bin/true {HOME}/.run")
    saved = machine.save()
    machine.user("rm .run")
    assert "its former owner" in machine.checkpoint("restore", saved, "--yes").stdout
    assert machine.user("stat -c '%U %a' .run") == "tester 755\n"


def test_no_advice_is_given_for_what_was_not_restored(machine):
    machine.root("echo old >/etc/shadow")
    saved = machine.save()
    machine.root("echo >/tmp/other; mount --bind /tmp/other /etc/shadow")
    result = machine.checkpoint("restore", saved, "--yes", check=False)
    assert "mount point" in result.stderr and "passwords" not in result.stdout


def test_looking_does_not_wait_for_a_restore_that_is_asking(machine):
    saved = machine.save()
    machine.root("rmdir /etc/app")
    asking = machine.bed.spawn("pulsar", "checkpoint", "restore", saved, user=ROOT,
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert b"/etc/app" in asking.stdout.readline()
    assert machine.ids() == [saved] and machine.diff() == {"/etc/app/": "vanished"}


def test_file_written_after_it_was_saved_first_is_not_overwritten(machine):
    machine.root("cd /etc/app; echo old | tee a b")
    saved = machine.save()
    machine.root("cd /etc/app; echo new | tee a b")
    restoring = machine.bed.spawn(
        "strace", "-o", "/dev/null", "-e", "inject=lchown:signal=STOP:when=1", "pulsar",
        "checkpoint", "restore", saved, "--yes", user=ROOT, stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE, env={"ASAN_OPTIONS": "detect_leaks=0"})
    wait_for(machine.bed.path("/etc/app/.pulsar-restoring~").exists, "the first file")
    machine.root("echo WIP >/etc/app/b")

    def resumed():
        machine.root("kill -CONT $(pidof pulsar) || true")
        return restoring.poll() is not None

    wait_for(resumed, "the end")
    assert b"/etc/app/b was left as it is" in restoring.stderr.read()
    assert machine.root("cat /etc/app/a /etc/app/b") == "old\nWIP\n"


def test_database_is_not_put_beside_the_log_of_a_later_one(machine):
    def query(script, end="db.close()"):
        return machine.bed.run("/usr/bin/python3", "-uc", f"""import os, sqlite3
db = sqlite3.connect(".config/db"); db.executescript({script!r})
assert db.execute("pragma integrity_check").fetchone() == ("ok",)
print(*db.execute("select total(length(x)) from t").fetchone()); {end}""").stdout

    machine.user("mkdir .config")
    query("pragma journal_mode=wal; create table t(x)")
    saved = machine.save()
    query("insert into t values (zeroblob(99999))")
    query("insert into t values (1)", end="os._exit(0)")
    result = machine.checkpoint("restore", saved, "--yes", check=False)
    assert query("") == "100000.0\n" and "db-wal" in result.stderr
    machine.checkpoint("restore", saved, "--yes")
    assert query("") == "0.0\n"


def test_label_from_another_system_does_not_keep_a_file_from_coming_back(machine):
    machine.user("echo old >.bashrc")
    machine.root(f"setfattr -n security.elsewhere -v label {HOME}/.bashrc")
    saved = machine.save()
    machine.user("rm .bashrc")
    machine.checkpoint("restore", saved, "--yes")
    assert machine.user("cat .bashrc") == "old\n"


def test_store_is_roots_alone(machine):
    machine.bed.run("sh", "-c", "umask 0; pulsar checkpoint", user=ROOT)
    assert machine.root("find /var/lib/pulsar -perm /077") == ""
    assert machine.bed.run("ls", STORE, user=NEIGHBOUR, check=False).returncode != 0


@pytest.mark.parametrize("part", ["about.json", "index", "data"])
def test_damaged_checkpoint_is_refused_before_anything_is_touched(machine, part):
    machine.root("echo old >/etc/app/rc")
    saved = machine.save()
    machine.root("echo new >/etc/app/rc")
    file = machine.bed.path(f"{STORE}/{saved}/{part}")
    whole = file.read_bytes()
    at = whole.index(b'"time": "2') + 9 if part == "about.json" else random.Random(1).randrange(
        len(whole))
    for damaged in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:], whole[:-1], b""):
        file.write_bytes(damaged)
        result = machine.checkpoint("restore", saved, "--yes", check=False)
        assert result.returncode == 1 and "damaged" in result.stderr
    assert machine.read("/etc/app/rc") == "new\n" and machine.ids() == [saved]
    machine.checkpoint("drop", saved)
    assert machine.ids() == []


def test_first_format_still_opens_and_a_newer_one_is_refused(machine):
    kept = machine.bed.path(f"{STORE}/20270104-000000")
    shutil.copytree(Path(__file__).parent.parent / "data/checkpoint-format-1", kept)
    machine.checkpoint("restore", kept.name, "--yes")
    assert machine.read("/etc/app/rc") == "old\n"
    assert os.getxattr(machine.bed.path("/etc/app/rc"), "user.note") == b"kept"
    assert machine.user("readlink .bashrc; cat .bashrc .local/bin/tool") == (
        "dotfiles/bashrc\nset -o vi\ntrue\n")

    (kept / "about.json").write_text(json.dumps({"format": 2}))
    assert "newer Pulsar" in machine.checkpoint("diff", kept.name, check=False).stderr


@pytest.mark.parametrize("name", ["nothing", "../checkpoints", "1/../../..", ""])
def test_unknown_id_is_an_error(machine, name):
    saved = machine.save()
    for command in ("drop", "restore", "diff"):
        assert "no checkpoint" in machine.checkpoint(command, name, check=False).stderr
    assert machine.ids() == [saved]


def test_full_disk_leaves_no_half_checkpoint_and_no_half_file(machine):
    machine.root("mkdir /var/lib/pulsar; mount -t tmpfs -o size=64k full /var/lib/pulsar")
    machine.root("seq 99999 >/etc/app/numbers")
    result = machine.checkpoint(check=False)
    assert result.returncode == 1 and "No space left" in result.stderr
    assert machine.root(f"ls -A {STORE}") == ""

    machine.root("truncate -s 100G /etc/app/huge; mount -o remount,size=1g /var/lib/pulsar")
    assert "no room for /etc/app/huge" in machine.checkpoint(check=False).stderr

    machine.root("umount /var/lib/pulsar; mount -t tmpfs -o size=1m full /etc/app; cd /etc/app; "
                 "head -c 600k /dev/urandom >big; echo old >small")
    saved = machine.save()
    machine.root("cd /etc/app; head -c 600k /dev/zero >big; echo new >small")
    result = machine.checkpoint("restore", saved, "--yes", check=False)
    assert result.returncode == 1 and "/etc/app/big was left as it is" in result.stderr
    assert machine.root("cd /etc/app; ls -A; cat small; tr -d '\\0' <big") == "big\nsmall\nold\n"


def killed_at(machine, call, count, *argv):
    """Whether the command was killed as it made that system call for the count-th time."""
    return machine.bed.run(
        "strace", "-o", "/dev/null", "-e", f"inject={call}:signal=KILL:when={count}",
        "pulsar", "checkpoint", *argv, user=ROOT, check=False,
        env={**SUDO, "ASAN_OPTIONS": "detect_leaks=0"}).returncode != 0


def test_kill_at_any_step_leaves_whole_checkpoints_and_whole_files(machine):
    machine.root("cd /etc/app; seq 99999 | tee a >b")
    old = machine.read("/etc/app/a")
    saved = machine.save()
    kills = 0
    for call in ("write", "fsync", "rename", "lchown"):
        for count in range(1, 30):
            machine.root("echo new | tee /etc/app/a /etc/app/b")
            was_killed = killed_at(machine, call, count, "restore", saved, "--yes")
            assert {machine.read("/etc/app/a"), machine.read("/etc/app/b")} <= {old, "new\n"}
            if not was_killed:
                break
            kills += 1
    assert kills > 15 and machine.root("ls -A /etc/app") == "a\nb\n"
    assert killed_at(machine, "rename", 1) and killed_at(machine, "write", 2)
    for each in machine.ids():
        machine.diff(each)
    machine.checkpoint("drop", saved)
    assert machine.root(f"ls -A {STORE}").split() == machine.ids()


def test_kill_while_a_file_and_a_folder_change_places_leaves_one_of_them(machine):
    machine.root("cd /etc/app; echo old >file; mkdir folder")
    saved = machine.save()
    for call in ("rename", "renameat2"):
        for count in range(1, 6):
            machine.root("cd /etc/app; rm -r *; mkdir file; touch file/work folder")
            was_killed = killed_at(machine, call, count, "restore", saved, "--yes")
            machine.root("cd /etc/app; ls -d file folder file*/work")
            if not was_killed:
                break
    machine.root("cd /etc/app; test -f file; test -d folder")


def test_checkpoints_made_at_once_are_all_kept(machine):
    children = [machine.bed.spawn("pulsar", "checkpoint", user=ROOT, stdout=subprocess.DEVNULL)
                for _ in range(4)]
    wait_for(lambda: all(child.poll() == 0 for child in children), "all four")
    assert len(set(machine.ids())) == 4


@pytest.fixture
def sysroot(machine, tmp_path):
    made = Sysroot(tmp_path)
    made.mark_booted(machine.bed, made.deploy(1))
    machine.env.update(made.env)
    return made


def pins(sysroot):
    return sysroot.ostree("admin", "status").count("Pinned: yes")


def test_deployment_stays_pinned_until_its_last_checkpoint_is_dropped(machine, sysroot):
    first, second = machine.save(), machine.save()
    sysroot.deploy(2)
    machine.checkpoint("drop", first)
    assert pins(sysroot) == 1
    assert "unpinned" in machine.checkpoint("drop", second).stdout
    assert pins(sysroot) == 0


def test_pin_of_somebody_else_stays(machine, sysroot):
    sysroot.ostree("admin", "pin", "0")
    machine.checkpoint("drop", machine.save())
    assert pins(sysroot) == 1


def test_restore_discards_what_was_staged_since_or_says_to_roll_back(machine, sysroot):
    saved = machine.save()
    staged = [sysroot.deploy(2), sysroot.deploy(4)]
    assert "discarded" in machine.checkpoint("restore", saved, "--yes").stdout
    assert not any(each in sysroot.ostree("admin", "status") for each in staged)

    booted = sysroot.deploy(3)
    sysroot.mark_booted(machine.bed, booted)
    assert "pulsar rollback" in machine.checkpoint("restore", saved, "--yes").stdout
    assert booted in sysroot.ostree("admin", "status")


def test_restore_keeps_a_queued_rollback_and_a_pinned_deployment(machine, sysroot):
    sysroot.mark_booted(machine.bed, sysroot.deploy(2))
    saved = machine.save()

    def assert_kept():
        before = sysroot.ostree("admin", "status")
        assert "It is kept" in machine.checkpoint("restore", saved, "--yes").stdout
        assert sysroot.ostree("admin", "status") == before

    machine.bed.pulsar("rollback", user=ROOT, env=machine.env)
    assert_kept()
    sysroot.deploy(3)
    sysroot.ostree("admin", "pin", "0")
    assert_kept()


def test_restore_leaves_another_operating_system_alone(machine, sysroot):
    saved = machine.save()
    staged = sysroot.deploy(2)
    sysroot.ostree("admin", "os-init", "other")
    sysroot.ostree("admin", "deploy", "--os=other", "--retain", f"up:{BRANCH}")
    machine.checkpoint("restore", saved, "--yes")
    status = sysroot.ostree("admin", "status")
    assert f"other {staged}" in status and f"demo {staged}" not in status
