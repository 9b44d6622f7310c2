"""The crash triage commands on a machine in a bad state: a clear message, and nothing lost.

The watcher's faults are in test_watcher.py.
"""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from stand_ins import snapshot

from testbed import ROOT, TESTER, compile_victim, dump_core, wait_for

CONFIG = f"{TESTER.home}/.config/pulsar"
STATE = f"{TESTER.home}/.local/state/pulsar"
SETTINGS = "[agent reader]\ncommand = /bin/sh -c 'cat $0' {report} {prompt}\n"
CAUSE = "write through a null pointer"
CORES = "/var/lib/systemd/coredump"
SOURCE = """
void evict(void) { *(volatile int *)0 = 1; }
int main(void) { evict(); }
"""

ASK = "agent ask --agent reader --crash latest"
# Each command that only reads, and a part of its answer.
READERS = {
    "report --crash latest --text": CAUSE,
    "report --crash latest": CAUSE,
    "report --text": "Kernel",
    "agent ask --show --crash latest": CAUSE,
    "doctor crashes": "tiles",
    "doctor settings ignore-list": "settings",
    "crashes ignore list": "steam",
    "redact": "<secret-1>",
}
# Each that writes, and the folder it writes in.
WRITERS = {
    "crashes ignore add firefox": CONFIG,
    "crashes ignore remove steam": CONFIG,
    "agent default reader": CONFIG,
    ASK: f"{TESTER.runtime}/pulsar",
}


@pytest.fixture(scope="module")
def tiles():
    return compile_victim(SOURCE, name="tiles")


@pytest.fixture
def machine(bed, tiles):
    """A bed with a crash, an agent that prints its report, and a file from each writer."""
    bed.write(f"{CONFIG}/config", SETTINGS)
    bed.write(f"{CONFIG}/ignore", "# Programs that crash at every exit\nsteam\n")
    bed.run("mkdir", "-p", STATE)
    bed.crash(tiles)
    assert CAUSE in bed.pulsar(*ASK.split()).stdout
    return bed


def assert_readers_answer(bed, tiles, env=None):
    for command, answer in READERS.items():
        result = bed.pulsar(*command.split(), env=env, input="password=hunter2hunter2\n")
        assert answer in result.stdout and result.stderr == "", command
    assert CAUSE in bed.pulsar("catch", tiles, env=env, check=False).stderr


def assert_one_complaint(result, *parts):
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("pulsar: ") and result.stderr.count("\n") == 1
    assert all(part in result.stderr for part in parts), result.stderr


@pytest.mark.parametrize("spoil, cause", [
    ('! cat /dev/zero >"$0/filler"', "No space left on device"),
    ('mount -o remount,ro "$0"', "Read-only file system"),
], ids=["full", "read-only"])
def test_unwritable_folders_stop_only_the_writers_and_lose_nothing(machine, tiles, spoil, cause):
    for folder in (TESTER.home, TESTER.runtime):
        machine.run("sh", "-ec", f"""tar -cf /run/kept.tar -C "$0" .
                    mount -t tmpfs -o size=256k tmpfs "$0"; tar -xf /run/kept.tar -C "$0"
                    {spoil}""", folder, user=ROOT)
    assert_readers_answer(machine, tiles)
    for command, folder in WRITERS.items():
        before = snapshot(machine.path(folder))
        assert_one_complaint(machine.pulsar(*command.split(), check=False),
                             f"cannot write {folder}/", cause)
        assert snapshot(machine.path(folder)) == before, command


def test_bare_environment_is_enough(machine, tiles):
    """As under cron or `env -i`: the C locale, no runtime folder named, and no bus."""
    bare = {name: None for name in machine.environment() if name != "PATH"} | {"LC_ALL": "C"}
    assert_readers_answer(machine, tiles, bare)
    assert CAUSE in machine.pulsar(*ASK.split(), env=bare).stdout
    assert "café" in machine.pulsar("crashes", "ignore", "add", "café", env=bare).stdout

    assert CAUSE in machine.pulsar("report", "--crash", "latest", env={"HOME": "/dev/null"}).stdout

    machine.run("rm", "-r", TESTER.runtime, user=ROOT)
    assert_readers_answer(machine, tiles, bare)
    assert_one_complaint(machine.pulsar(*ASK.split(), env=bare, check=False), "XDG_RUNTIME_DIR")
    assert_one_complaint(machine.pulsar("setup", env=bare, check=False), "user manager")


def test_damaged_state_costs_no_answer(machine, tiles):
    ledger = f"{STATE}/announced/{machine.boot_id}"
    machine.write(ledger, bytes(range(256)))
    assert_readers_answer(machine, tiles)
    machine.run("sh", "-c", 'rm "$0" && mkfifo "$0"', ledger)
    assert "tiles" in machine.pulsar("doctor", "crashes").stdout


def test_damaged_journal_is_named_by_each_command_that_needs_it(machine):
    [journal] = machine.path("/var/log/journal").glob("*/user-1000.journal")
    with machine.journal_paused():  # or journald would replace the file
        os.truncate(journal, 5000)
        for command in ("report --crash latest", "report --crash tiles", "doctor crashes", ASK):
            assert_one_complaint(machine.pulsar(*command.split(), check=False), "is damaged")
        assert "is damaged" in machine.pulsar("report", "--text").stdout


@pytest.mark.parametrize("call", ["write", "rename,renameat,renameat2"])
def test_writer_that_is_killed_leaves_the_old_file(machine, call):
    for command, folder in WRITERS.items():
        before = snapshot(machine.path(folder))
        result = machine.run("strace", "-o/dev/null", f"-einject={call}:signal=KILL", "pulsar",
                             *command.split(), check=False)
        assert result.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL), command
        assert before.items() <= snapshot(machine.path(folder)).items(), command
    for command in WRITERS:
        machine.pulsar(*command.split())


def test_agents_asked_at_once_each_read_the_whole_report(machine):
    report = machine.pulsar("report", "--crash", "latest", "--text").stdout
    with ThreadPoolExecutor(6) as pool:
        read = pool.map(lambda _: machine.pulsar(*ASK.split()).stdout, range(6))
    assert set(read) == {report}


def test_output_that_goes_nowhere_is_no_success(machine):
    for command in READERS:
        full = machine.run("sh", "-c", f"echo x | pulsar {command} >/dev/full", check=False)
        assert_one_complaint(full, "cannot write the output: No space left on device")

        reader, writer = os.pipe()
        os.close(reader)
        child = machine.spawn("sh", "-c", f"echo x | pulsar {command}", stdout=writer,
                              stderr=subprocess.PIPE)
        os.close(writer)
        assert (child.stderr.read(), child.wait()) == (b"", 128 + signal.SIGPIPE), command


def test_closed_standard_streams_are_not_taken_by_files(machine, tiles):
    """As a careless daemon starts its children."""
    assert CAUSE in machine.run("sh", "-c", "pulsar report --crash latest <&- 2>&-").stdout
    assert CAUSE in machine.run("sh", "-c", f"pulsar catch {tiles} <&- >&-", check=False).stderr


@pytest.mark.parametrize("replace", ["mkfifo", "ln -s /dev/zero", "mkdir"])
def test_other_kind_of_file_in_a_programs_or_cores_place_is_not_read(bed, tiles, replace):
    program = bed.write(f"{TESTER.home}/tiles", tiles)
    bed.crash(program)
    bed.run("sh", "-c", f"rm {program} && {replace} {program}")
    crash = bed.pulsar("report", "--crash", "latest").json()["crash"]
    assert crash["stack"] and "tiles" in str(crash["gaps"])

    bed.run("sh", "-c", f"cd {CORES}; core=$(ls); rm $core && {replace} $core", user=ROOT)
    crash = bed.pulsar("report", "--crash", "latest").json()["crash"]
    assert crash["stack"] and "core" in [gap["what"] for gap in crash["gaps"]]
    assert_one_complaint(bed.pulsar("report", "--core", program, check=False), program)


@pytest.mark.parametrize("vacuum", ["rm", "truncate -s0"])
def test_core_vacuumed_once_it_is_open_still_gives_the_stack(machine, vacuum):
    [core] = (f"{CORES}/{name}" for name in os.listdir(machine.path(CORES)))
    trace = machine.path(f"{TESTER.home}/trace")
    report = machine.spawn("strace", "-o", "trace", "-P", core, "-einject=openat:signal=STOP",
                           "pulsar", "report", "--crash", "latest", "--text",
                           env={"ASAN_OPTIONS": "detect_leaks=0"}, stdout=subprocess.PIPE)
    wait_for(lambda: trace.exists() and "stopped by" in trace.read_text(), "the core to be opened")
    machine.run("sh", "-c", f'{vacuum} "$0" && kill -CONT $(pidof pulsar)', core, user=ROOT)
    assert b"in evict" in report.stdout.read() and report.wait() == 0


@pytest.mark.parametrize("name", [b"two words", b"two\nlines", b"<b>&\x1b[31m%s", b"caf\xe9"])
def test_any_name_gives_the_same_cause_as_plain_text(bed, tiles, tmp_path, name):
    program = tmp_path / os.fsdecode(name)
    program.write_bytes(tiles.read_bytes())
    program.chmod(0o755)
    bed.crash(program)
    core = dump_core(program)
    texts = [bed.pulsar("report", "--text", "--crash", name).stdout,
             bed.pulsar("report", "--text", "--core", core, user=ROOT).stdout,
             bed.pulsar("catch", program, check=False).stderr.lstrip()]
    for text in texts:
        assert CAUSE in text.splitlines()[0] and "in evict" in text.splitlines()[0]
        assert text.replace("\n", "").isprintable()
    assert bed.pulsar("report", "--crash", name).json()["crash"]["culprit"]["function"] == "evict"
