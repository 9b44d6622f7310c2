"""The watcher's record of what it announced, on a bad disk and over many boots."""

import os

import pytest

from testbed import ROOT, wait_for
from testbed.session import LEDGERS, Session


@pytest.fixture
def session(bed):
    return Session(bed)


@pytest.mark.parametrize("options", ["ro", "size=4k"])
def test_unwritable_state_folder_costs_no_second_notification(bed, session, options):
    bed.run("mkdir", "-p", LEDGERS)
    bed.run("mount", "-t", "tmpfs", "-o", options, "state", LEDGERS, user=ROOT)
    bed.run("cp", "/bin/sh", LEDGERS, check=False)
    session.crash("tiles")
    session.wait_for_reason("tiles", "notified")
    session.kill_watcher()
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]
    assert "announced again after a logout" in bed.run("journalctl", "--user").stdout

    bed.run("umount", LEDGERS, user=ROOT)
    session.crash("later")
    wait_for(lambda: session.ledger().exists() and session.ledger().read_text().count("=not") == 3)


@pytest.mark.parametrize("damage", [
    b"\0\xff" * 999, b"[programs]\nx=?\n[watcher]\ncursor=b=BOOT;i=zz\n[open]\nids=a;\n"])
def test_damaged_ledger_is_started_afresh(bed, session, damage):
    bed.write(f"{LEDGERS}/{bed.boot_id}", damage.replace(b"BOOT", bed.boot_id.encode()))
    session.crash("tiles")
    session.crash("tiles")
    assert session.announced() == ["tiles crashed"]


def test_watcher_killed_while_writing_keeps_the_old_ledger(bed, session):
    session.crash("first")
    session.wait_for_ledger("=notified")
    pid = session.watcher()
    # The write that passes this limit ends the watcher with part of the file on disk.
    bed.run("prlimit", "--pid", pid, "--fsize=40", "--core=0")
    session.crash("trial", unit="pulsar-agent-0badf00d.scope")
    session.watcher(other_than=pid)
    session.crash("first")
    assert session.announced() == ["first crashed"]


def test_old_ledgers_are_removed(bed, session):
    for boot in range(210):
        os.utime(bed.path(bed.write(f"{LEDGERS}/{boot:032x}", "")), (boot, boot))
    session.crash("tiles")
    session.wait_for_ledger("=notified")
    kept = sorted(os.listdir(bed.path(LEDGERS)))
    assert len(kept) == 201 and kept[0] == f"{10:032x}"
