"""Deployments on a real ostree sysroot; rpm-ostree and bootc are stand-ins."""

import json
import os

import pytest
from stand_ins import stand_in

from testbed import ROOT
from testbed.sysroot import BRANCH, Sysroot


@pytest.fixture
def sysroot(tmp_path, environment):
    if os.geteuid() != 0:
        pytest.skip("ostree deploys only as root")
    made = Sysroot(tmp_path)
    environment.update(made.env)
    return made


def versions(pulsar):
    return [each["version"] for each in pulsar("status", "--json").json()["deployments"]]


def test_status_lists_deployments_in_boot_order(sysroot, pulsar):
    old, new = sysroot.deploy(1), sysroot.deploy(2)
    status = pulsar("status", "--json").json()
    assert [each["checksum"] for each in status["deployments"]] == [new, old]
    assert (status["manager"], status["rollback"]["version"]) == ("ostree", "1")
    assert f"Rollback   1 of up:{BRANCH}, commit {old[:12]}" in pulsar("status").stdout


def test_update_check_tells_current_from_newer_from_unknown(sysroot, pulsar):
    sysroot.deploy(2)
    assert not pulsar("update", "--check", "--json").json()["available"]

    newer = sysroot.publish(3)
    result = pulsar("update", "--check", "--json", check=False)
    assert (result.returncode, result.json()["checksum"]) == (10, newer)
    assert versions(pulsar) == ["2"]

    sysroot.publish(1)
    assert "Update     none" in pulsar("update", "--check").stdout

    (sysroot.remote / "summary").unlink()
    result = pulsar("update", "--check", check=False)
    assert result.returncode == 1 and "cannot tell" in result.stderr


def test_update_check_reads_a_remote_that_has_a_collection_id(sysroot, pulsar):
    sysroot.deploy(1)
    sysroot.ostree("config", f"--repo={sysroot.remote}", "set", "core.collection-id", "org.demo.Os")
    newer = sysroot.publish(2)
    assert pulsar("update", "--check", "--json", check=False).json()["checksum"] == newer


def test_pin_is_seen_by_ostree(sysroot, pulsar):
    sysroot.deploy(1)
    for word, pinned in (("on", True), ("on", True), ("off", False)):
        pulsar("pin", word)
        assert ("Pinned: yes" in sysroot.ostree("admin", "status")) == pinned
        assert pulsar("status", "--json").json()["deployments"][0]["pinned"] == pinned


def test_rollback_keeps_every_deployment_and_the_branch(sysroot, pulsar):
    sysroot.deploy(1)
    assert "no deployment to roll back to" in pulsar("rollback", check=False).stderr
    sysroot.deploy(2)
    pulsar("rollback")
    assert versions(pulsar) == ["1", "2", "1"]
    assert pulsar("update", "--check", check=False).returncode == 10


def test_rollback_copies_no_pin_and_status_names_one_way_back(sysroot, pulsar):
    sysroot.deploy(1)
    pulsar("pin", "on")
    sysroot.deploy(2)
    pulsar("rollback")
    assert sysroot.ostree("admin", "status").count("Pinned: yes") == 1
    pulsar("rollback")
    pulsar("rollback")
    assert pulsar("status").stdout.count("Rollback") == 1


def test_another_sysroot_is_never_confused_with_this_machines(sysroot, pulsar, environment,
                                                              tmp_path):
    tool = stand_in(tmp_path / "bin/rpm-ostree")
    environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
    assert "cannot tell what is deployed" in pulsar("rollback", check=False).stderr
    sysroot.deploy(1)
    sysroot.deploy(2)
    pulsar("rollback")
    assert versions(pulsar)[0] == "1" and not tool.calls()


def test_a_user_may_look_but_not_change(sysroot, bed):
    sysroot.deploy(1)
    sysroot.publish(2)
    env = {"OSTREE_SYSROOT": str(sysroot.path)}
    assert bed.pulsar("update", "--check", env=env, check=False).returncode == 10
    for command in (["pin", "on"], ["rollback"]):
        assert "only root" in bed.pulsar(*command, env=env, check=False).stderr


@pytest.mark.parametrize("command", ["update --check", "pin on", "rollback"])
def test_an_ordinary_system_says_it_is_not_image_based(module_bed, command):
    result = module_bed.pulsar(*command.split(), check=False)
    assert result.returncode == 1 and "not image-based" in result.stderr


@pytest.mark.parametrize("command", ["update", "pin", "pin maybe", "rollback now", "status x"])
def test_a_wrong_command_line_is_a_usage_error(pulsar, command):
    assert pulsar(*command.split(), check=False).returncode == 2


def bootc_entry(version):
    return {"image": {"image": {"image": "example.org/os"}, "version": version},
            "ostree": {"checksum": version * 64, "stateroot": "os"}}


SHAPES = {
    "rpm-ostree": ({"deployments": [
        {"osname": "os", "checksum": "2" * 64, "version": "2", "booted": True},
        {"osname": "os", "checksum": "1" * 64, "version": "1", "booted": False},
    ]}, "exit 77", "exit 0"),
    "bootc": ({"status": {"booted": bootc_entry("2"), "rollback": bootc_entry("1")}},
              "echo No changes in: example.org/os", "echo Update available for: example.org/os"),
}


def install_manager(bed, tool, shape, upgrade):
    bed.write(f"/usr/bin/{tool}",
              f"#!/bin/sh\ncase $1 in\nstatus) echo '{json.dumps(shape)}';;\n"
              f"upgrade) {upgrade};;\nrollback) touch /run/rolled-back;;\nesac\n", mode=0o755)


@pytest.mark.parametrize("tool", SHAPES)
def test_other_managers_are_asked_through_their_tool(bed, tool):
    shape, current, newer = SHAPES[tool]
    for upgrade, status in ((current, 0), (newer, 10), ("exit 1", 1)):
        install_manager(bed, tool, shape, upgrade)
        assert bed.pulsar("update", "--check", check=False).returncode == status
    found = bed.pulsar("status", "--json").json()
    assert (found["booted"]["version"], found["rollback"]["version"]) == ("2", "1")
    bed.pulsar("rollback", user=ROOT)
    assert bed.path("/run/rolled-back").exists()


def test_rpm_ostree_is_not_believed_where_its_check_is_blind(bed):
    running = {"osname": "os", "checksum": "2" * 64, "base-checksum": "1" * 64, "booted": True,
               "container-image-reference": "ostree-image-signed:docker://example.org/os"}
    install_manager(bed, "rpm-ostree", {"deployments": [running]}, "exit 77")
    result = bed.pulsar("update", "--check", check=False)
    assert result.returncode == 1 and "packages are layered" in result.stderr

    staged = {**running, "checksum": "4" * 64, "base-checksum": "3" * 64, "version": "3",
              "booted": False, "staged": True}
    install_manager(bed, "rpm-ostree", {"deployments": [staged, running]}, "exit 0")
    update = bed.pulsar("update", "--check", "--json", check=False).json()
    assert (update["available"], update["staged"], update["version"]) == (True, True, "3")


def test_a_booted_system_pins_the_running_deployment_and_sees_the_pending_one(sysroot, bed):
    running, pending = sysroot.deploy(1), sysroot.deploy(2)
    sysroot.mark_booted(bed, running)

    status = bed.pulsar("status", "--json", env=sysroot.env).json()
    assert (status["booted"]["checksum"], status["staged"]["checksum"]) == (running, pending)
    assert bed.pulsar("update", "--check", "--json", env=sysroot.env, check=False).json()["staged"]
    (sysroot.remote / "summary").unlink()
    assert bed.pulsar("update", "--check", env=sysroot.env, check=False).returncode == 10
    refused = bed.pulsar("rollback", env=sysroot.env, user=ROOT, check=False)
    assert "waiting for the next boot" in refused.stderr
    bed.pulsar("pin", "on", env=sysroot.env, user=ROOT)
    status = bed.pulsar("status", "--json", env=sysroot.env).json()
    assert [each["pinned"] for each in status["deployments"]] == [False, True]
