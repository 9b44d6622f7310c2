"""The doctor's system checks, each broken as on real machines, and the machine's facts."""

import os
import socket

import pytest

from testbed import ROOT, TESTER, run

DROP_IN = "/etc/systemd/coredump.conf.d/50-test.conf"


def check(bed, name, **options):
    result = bed.pulsar("doctor", name, "--json", check=False, **options)
    (found,) = result.json()["checks"]
    assert result.returncode == (found["status"] == "fail")
    return found


def test_a_sound_chain_passes(module_bed):
    for name in ("settings", "core-pattern", "core-storage", "unwinder", "path"):
        assert check(module_bed, name)["status"] == "ok", name


def test_every_complaint_has_a_fix(module_bed):
    checks = module_bed.pulsar("doctor", "--json", check=False).json()["checks"]
    complaints = [each for each in checks if each["status"] in ("warn", "fail")]
    assert complaints and all(each["detail"] for each in complaints)


def test_machine_report_refuses_the_options_of_a_crash(pulsar):
    result = pulsar("report", "--deep", check=False)
    assert (result.returncode, result.stdout) == (2, "") and "--crash" in result.stderr


def test_an_unknown_check_lists_the_known(pulsar):
    result = pulsar("doctor", "core", check=False)
    assert result.returncode == 2 and "core-pattern" in result.stderr
    assert "doctor crashes --json" in pulsar("doctor", "--json", "crashes", check=False).stderr


@pytest.mark.parametrize(("pattern", "words"), [
    ("core", "plain file"),
    ("", "empty"),
    ("|/usr/share/apport/apport -p%p", "apport"),
    ("@/run/systemd/coredump-absent", "nothing listens"),
])
def test_core_pattern_says_where_cores_go(bed, pattern, words):
    # The bed mounts an ordinary file there; never write to the kernel's own.
    target = "/proc/sys/kernel/core_pattern"
    assert bed.run("stat", "-fc", "%T", target).stdout.strip() != "proc"
    bed.run("tee", target, input=pattern + "\n", user=ROOT)
    found = check(bed, "core-pattern")
    assert found["status"] == "fail" and words in found["summary"]
    assert check(bed, "core-storage")["status"] == "skip"


def test_core_storage_names_the_file_to_change(bed):
    for line in ("Storage=none", "Storage = journal", "ExternalSizeMax=10M", "ProcessSizeMax=0"):
        bed.write(DROP_IN, f"; note\r\n[Coredump]\r\n{line}\r\n")
        found = check(bed, "core-storage")
        assert found["status"] == "warn" and DROP_IN in found["detail"], line
    bed.write(DROP_IN.replace("50", "60"), "[Coredump]\nProcessSizeMax=32G\n")
    assert check(bed, "core-storage")["status"] == "ok"


def test_a_full_disk_fails(bed):
    folder = "/var/lib/systemd/coredump"
    bed.run("mount", "-t", "tmpfs", "-o", "size=64k", "small", folder, user=ROOT)
    assert check(bed, "disk-space")["status"] == "warn"
    bed.run("fallocate", "-l", "64k", f"{folder}/filler", user=ROOT)
    assert check(bed, "disk-space")["status"] == "fail"


def test_a_click_is_judged_by_the_managers_variables_not_the_shells(bed):
    bed.start_manager()
    wayland = {"WAYLAND_DISPLAY": "wayland-1"}
    found = check(bed, "session", env=wayland)
    assert found["status"] == "warn" and "WAYLAND_DISPLAY" in found["detail"]
    bed.systemctl("import-environment", "WAYLAND_DISPLAY", env=wayland)
    assert check(bed, "session", env=wayland)["status"] == "ok"

    assert "true" not in check(bed, "terminal", env={"TERMINAL": "true"})["summary"]
    bed.systemctl("set-environment", "TERMINAL=true")
    assert "true" in check(bed, "terminal")["summary"]


def test_the_shell_and_the_watcher_are_held_to_the_same_settings(bed):
    bed.start_manager()
    moved = {"XDG_CONFIG_HOME": f"{TESTER.home}/moved/"}
    assert check(bed, "session", env=moved)["status"] == "ok"
    config = bed.write(f"{TESTER.home}/moved/pulsar/config", "")
    assert "pulsar setup" in check(bed, "session", env=moved)["detail"]
    bed.pulsar("setup", env=moved)
    assert check(bed, "session", env=moved)["status"] == "ok"
    assert "this shell does not" in check(bed, "session")["summary"]

    second = bed.write(f"{TESTER.home}/.config/pulsar/config", "")
    assert check(bed, "session", env=moved)["status"] == "fail"
    bed.run("ln", "-sf", config, second)
    assert check(bed, "session")["status"] == "ok"


def test_another_pulsar_on_path_is_named(pulsar, tmp_path):
    (tmp_path / "pulsar").touch(mode=0o755)
    text = pulsar("doctor", "path", env={"PATH": str(tmp_path)}).stdout
    assert "another program" in text and "fix: put" in text


def test_broken_settings_name_the_line_and_never_the_value(pulsar, home):
    (home / ".config/pulsar").mkdir(parents=True)
    (home / ".config/pulsar/config").write_text("[redact]\nvaleu = hunter2hunter2\n")
    result = pulsar("doctor", check=False)
    assert result.returncode == 1 and "line 2" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


def test_manifest_agrees_with_the_system(pulsar):
    manifest = pulsar("manifest", "--json").json()
    assert manifest["kernel"]["release"] == os.uname().release
    assert manifest["components"]["systemd"] == run("dpkg-query", "-Wf${Version}", "systemd").stdout


def test_the_report_shows_a_failed_unit_and_its_warning(bed):
    bed.start_manager()
    bed.run("systemd-run", "--user", "--wait", "--unit=broken", "false", check=False)
    report = bed.pulsar("report").json()
    assert "broken.service" in [unit["name"] for unit in report["units"]["failed"]]
    assert "broken.service (user)" in bed.pulsar("report", "--text").stdout


def test_a_hung_bus_costs_a_note(module_bed, tmp_path):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(tmp_path / "bus"))
        (tmp_path / "bus").chmod(0o777)
        silent.listen()
        env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/bus"}
        report = module_bed.pulsar("report", env=env, user=TESTER).json()
    assert any("user units are unknown" in note for note in report["units"]["notes"])
    assert report["manifest"]["kernel"]["release"]


def test_the_report_lists_an_installed_flatpak(bed):
    bed.run("sh", "-ec", """
        mkdir -p app/files app/export
        printf '[Application]\\nname=org.example.Tiles\\nruntime=org.example.Base/%s/1\\n' \\
            $(flatpak --default-arch) >app/metadata
        flatpak build-export repo app stable
        flatpak --user remote-add --no-gpg-verify local repo
        flatpak --user install --noninteractive --no-deps local org.example.Tiles""", user=ROOT)
    (app,) = bed.pulsar("report", user=ROOT).json()["flatpak"]["apps"]
    assert (app["id"], app["branch"], app["origin"]) == ("org.example.Tiles", "stable", "local")
    assert app["runtime"].startswith("org.example.Base/")
