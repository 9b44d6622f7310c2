"""`pulsar doctor crashes`, on real journald and systemd-coredump."""

import contextlib
import hashlib
import os
import re

import pytest

from testbed import NEIGHBOUR, ROOT, Bed, compile_victim, scratch
from testbed.entries import crash_fields, export_journal, receive_journal

TWO_BUGS = """
#include <stdlib.h>
int evict(void) { return *(volatile int *)0; }
int load(void) { return *(volatile int *)8; }
int main(int argc, char **argv) { if (argc > 2) abort(); return argc > 1 ? load() : evict(); }
"""


def victim(name="tiles"):
    return compile_victim(TWO_BUGS, name=name)


def listed(bed, *options, **keywords):
    return bed.pulsar("doctor", "crashes", "--json", *options, **keywords).json()["crashes"]


def counts(bed, *options, **keywords):
    return {row["program"]: row["count"] for row in listed(bed, *options, **keywords)}


def refusal(bed, *options, status=1, **keywords):
    result = bed.pulsar("doctor", "crashes", *options, check=False, **keywords)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    return result.stderr


def test_no_crashes_says_what_is_covered(bed):
    assert listed(bed) == []
    assert re.match("No crashes this boot.*core-dumping signals only",
                    bed.pulsar("doctor", "crashes").stdout)


def test_each_program_has_one_row_about_its_latest_crash(bed):
    for _ in range(3):
        bed.crash(victim(), core=False)
    bed.crash(victim("maps"), core=False)
    last = bed.crash(victim(), "a", "b")
    tiles, maps = listed(bed)
    assert (tiles["count"], tiles["pid"], tiles["signal"]) == (4, last.pid, "SIGABRT")
    assert (maps["program"], maps["count"], maps["signal"]) == ("maps", 1, "SIGSEGV")
    assert re.search(rf"^tiles +4 +[-\d]+ [:\d]+ +SIGABRT +{last.pid} +no: not seen by",
                     bed.pulsar("doctor", "crashes").stdout, re.M)


def test_the_watchers_verdict_is_shown(bed):
    bed.crash(victim(), core=False)
    digest = hashlib.sha256(bytes(victim())).hexdigest()[:16]
    bed.write(f"/home/tester/.local/state/pulsar/announced/{bed.boot_id}",
              f"[programs]\n{digest}=notified\n")
    assert [(row["announced"], row["reason"]) for row in listed(bed)] == [(True, "notified")]


def test_scripts_and_helpers_are_counted_apart(bed):
    for name in ("backup.py", "sync.py"):
        bed.write(f"/home/tester/{name}", "import os\nos.abort()\n")
    for name in ("backup.py", "sync.py", "backup.py", "backup.py"):
        bed.crash("/usr/bin/python3", name, core=False)
    for arguments in ([], ["--type=renderer"], [], [], ["--type=renderer"], [], []):
        bed.crash(victim(), *arguments, core=False)
    assert counts(bed) == {"backup.py": 3, "sync.py": 1, "tiles": 5, "tiles (renderer)": 2}


def test_many_programs_are_all_counted(bed):
    fields = crash_fields(bed, bed.crash(victim(), core=False))
    names = [f"program{number}" for size in range(1, 13) for number in range(size)]
    bed.log(*({**fields, "COREDUMP_EXE": f"/bin/{name}"} for name in names))
    assert counts(bed) == {"tiles": 1, **{name: names.count(name) for name in names}}


def test_flatpak_is_named_by_its_id(bed):
    for number in range(3):
        bed.crash(victim(), core=False, unit=f"app-flatpak-org.example.Tiles-{number}.scope")
        bed.crash(victim(), core=False)
    assert counts(bed) == {"org.example.Tiles": 3, "tiles": 3}


def test_signatures_tell_bugs_apart(bed):
    for arguments in ([], ["a"], []):
        bed.crash(victim(), *arguments)
    rows = listed(bed, "--by-signature")
    assert [(row["function"], row["count"]) for row in rows] == [("evict", 2), ("load", 1)]


def test_all_and_since_reach_earlier_boots(bed):
    bed.crash(victim(), core=False)
    bed.reboot()
    assert counts(bed) == {}
    bed.crash(victim(), core=False)
    assert counts(bed) == {"tiles": 1}
    assert counts(bed, "--all") == counts(bed, "--since", "1 hour ago") == {"tiles": 2}
    assert counts(bed, "--since", "2999-01-01") == {}
    assert "not a time" in refusal(bed, "--since", "soon", status=2)


def test_other_users_crashes_are_for_root_alone(bed):
    bed.crash(victim(), user=NEIGHBOUR, core=False)
    bed.crash(victim("daemon"), user=ROOT, core=False)
    assert counts(bed) == {}
    bed.run("usermod", "-aG", "systemd-journal", "tester", user=ROOT)
    assert counts(bed) == {}
    assert counts(bed, user=ROOT) == {"tiles": 1, "daemon": 1}


def test_forged_entries_are_ignored(bed):
    bed.run("usermod", "-aG", "systemd-journal", "tester", user=ROOT)
    fields = crash_fields(bed, bed.crash(victim()))
    bed.log(fields, {**fields, "COREDUMP_UID": 0}, {**fields, "_UID": 1000}, user=NEIGHBOUR)
    assert counts(bed) == counts(bed, user=ROOT) == {"tiles": 1}
    # From a program's second crash on, they are counted through the journal's index.
    bed.log(fields, fields)
    assert counts(bed) == counts(bed, user=ROOT) == {"tiles": 3}


def test_malformed_entries_are_left_out_with_a_note(bed):
    fields = crash_fields(bed, bed.crash(victim(), core=False))
    bed.log({**fields, "COREDUMP_PID": "-1"}, {**fields, "COREDUMP_SIGNAL": "x"})
    assert counts(bed) == {"tiles": 1}
    assert "Incomplete: some crash entries" in bed.pulsar("doctor", "crashes").stdout


def test_hostile_names_stay_on_their_line(bed):
    fields = crash_fields(bed, bed.crash(victim(), core=False))
    bed.log({**fields, "COREDUMP_EXE": b"/bin/a\x1b[2J\nNo crashes\xff" + b"x" * 5000})
    text = bed.pulsar("doctor", "crashes").stdout
    assert "\x1b" not in text and "\nNo crashes" not in text
    assert "2 crashes" in text and max(map(len, text.splitlines())) < 150


def test_unreadable_journal_is_not_no_crashes(bed):
    bed.crash(victim(), core=False)
    bed.run("sh", "-c", "chmod 600 /var/log/journal/*/*", user=ROOT)
    assert re.search("cannot see crashes.*systemd-journal", refusal(bed))
    bed.run("sh", "-c", "mkdir -p /run/log/journal && mv /var/log/journal/* /run/log/journal",
            user=ROOT)
    assert "volatile" in refusal(bed)
    bed.run("rm", "-r", "/run/log/journal", user=ROOT)
    assert "no systemd journal" in refusal(bed)


def test_wide_names_keep_the_columns_straight(bed):
    bed.crash(bed.write("/usr/bin/地図アプリ", victim()), core=False)
    assert bed.pulsar("doctor", "crashes").stdout.startswith("PROGRAM     COUNT")


def test_journald_settings_are_read_past_a_semicolon_comment(bed):
    bed.write("/etc/systemd/journald.conf.d/off.conf", "; quiet\n[Journal]\nStorage=none\n")
    assert "Storage=none" in refusal(bed)


def test_missing_handler_is_not_no_crashes(bed):
    bed.path("/run/systemd/coredump").unlink()
    assert "systemd-coredump is not running" in refusal(bed)


def test_damaged_archive_is_not_no_crashes(bed):
    bed.crash(victim(), core=False)
    bed.run("journalctl", "--rotate", user=ROOT)
    assert counts(bed) == {"tiles": 1}
    archive = next(bed.path("/var/log/journal").glob("*/user-1000@*"))
    head = archive.read_bytes()[:100]

    @contextlib.contextmanager
    def damaged():
        """journald would sweep such a file away, and may still have the whole one mapped."""
        with bed.journal_paused():
            archive.unlink(missing_ok=True)
            archive.write_bytes(head)
            yield

    with damaged():
        assert "is damaged" in refusal(bed)
    bed.crash(victim("maps"), core=False)
    with damaged():
        assert re.search("^maps .*^Incomplete: .* is damaged",
                         bed.pulsar("doctor", "crashes").stdout, re.M | re.S)


@pytest.fixture(scope="module")
def exports(module_bed):
    """Three machines, each with the bug in evict; only the second also has the one in load."""
    folder = scratch("exports")
    for host in ("web1", "web2", "web3"):
        with Bed() as machine:
            machine.hostname = host
            machine.crash(victim(), user=ROOT if host == "web3" else NEIGHBOUR)
            if host == "web2":
                machine.crash(victim(), "a")
            export_journal(machine, folder / f"{host}.export")
    return sorted(folder.iterdir())


@pytest.fixture
def gathered(exports, tmp_path):
    return [receive_journal(export, tmp_path) for export in exports]


def test_gathered_crashes_are_grouped_across_hosts(module_bed, gathered, tmp_path):
    rows = listed(module_bed, "--directory", tmp_path)
    assert [(row["function"], row["count"], row["hosts"]) for row in rows] == [
        ("evict", 3, ["web1", "web2", "web3"]), ("load", 1, ["web2"])]
    assert "web1, web2, web3" in module_bed.pulsar("doctor", "crashes", "--directory",
                                                   tmp_path).stdout


def test_gathered_crash_is_reported_from_its_recorded_stack(module_bed, gathered, tmp_path):
    row = listed(module_bed, "--directory", tmp_path)[0]
    result = module_bed.pulsar("report", "--directory", tmp_path, "--crash", row["pid"])
    crash = result.json()["crash"]
    assert crash["stack"][0]["function"] == "evict"
    assert (crash["signature"], crash["history"]["count"]) == (row["signature"], 3)
    assert "web3" not in result.stdout


def test_folder_without_journals_is_an_error(module_bed, tmp_path):
    assert "holds no journal file" in refusal(module_bed, "--directory", tmp_path)
    assert "No such file" in refusal(module_bed, "--directory", tmp_path / "missing")


def spoil_entries(file):
    data = bytearray(file.read_bytes())
    start = data.index(b"COREDUMP_PID=") - 2048
    data[start:] = bytes(len(data) - start)
    file.write_bytes(data)


@pytest.mark.parametrize("damage", [
    lambda file: file.chmod(0o600),
    lambda file: os.truncate(file, 0),
    lambda file: os.truncate(file, file.read_bytes().index(b"COREDUMP_PID=")),
    lambda file: file.write_bytes(b"junk" * 4096),
    spoil_entries,
], ids=["unreadable", "empty", "cut", "junk", "zeroed"])
def test_one_bad_file_costs_its_own_crashes_and_is_named(module_bed, gathered, tmp_path, damage):
    damage(gathered[0])
    answer = module_bed.pulsar("doctor", "crashes", "--json", "--directory", tmp_path).json()
    assert [row["hosts"] for row in answer["crashes"]] == [["web2", "web3"], ["web2"]]
    assert gathered[0].name in answer["gaps"][0]
