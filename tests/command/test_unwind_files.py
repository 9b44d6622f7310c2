"""Finding a program's files wherever they are, and never taking the wrong ones."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
import time

import pytest

from testbed import BUILD, ROOT, compile_victim, dump_core, run
from unwinding import FAULT_STACK, gaps, linked_scenes, names, scenes, shown


@pytest.fixture
def program(tmp_path):
    return shutil.copy(scenes(), tmp_path / "scenes")


@pytest.fixture
def report(pulsar):
    return lambda core, *options, **how: pulsar("report", "--core", core, *options,
                                                **how).json()["crash"]


def split_off(program):
    debug = program.with_suffix(".debug")
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    return debug


def build_id(program):
    return run("eu-readelf", "-n", program).stdout.partition("Build ID:")[2].split()[0]


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_linked_debug_file_is_used_only_if_it_is_of_that_build(report, program, flag):
    shutil.copy(scenes("-g", "-O2", flag), program)
    debug = split_off(program)
    core = dump_core(program, "fault")
    assert shown(report(core)) == FAULT_STACK

    run("objcopy", "--only-keep-debug", scenes("-g", "-O0"), debug)
    crash = report(core)
    assert names(crash) == [None, None]
    assert "line numbers: scenes has no debug information" in gaps(crash)


def test_debug_file_is_found_by_build_id_even_without_the_program(bed, program):
    debug, digits = split_off(program), build_id(program)
    bed.write(f"/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug", debug)
    debug.unlink()
    pid = bed.crash(program, "fault").pid
    assert shown(bed.pulsar("report", "--crash", pid).json()["crash"]) == FAULT_STACK
    program.unlink()
    assert shown(bed.pulsar("report", "--crash", pid).json()["crash"]) == FAULT_STACK


def test_dwz_file_is_used_only_if_it_is_of_that_build(report, program, tmp_path):
    def share(*programs):
        run("dwz", "-m", "shared.debug", "-r", *programs, cwd=tmp_path)

    share(program, shutil.copy(program, tmp_path / "twin"))
    core = dump_core(program, "fault")
    assert shown(report(core)) == FAULT_STACK

    share(*(shutil.copy(scenes("-g", "-O0"), tmp_path / name) for name in "ab"))
    assert shown(report(core)) == [("fault", None), ("main", None)]


def test_mini_debug_info_gives_names(report, program, tmp_path):
    mini = tmp_path / "mini"
    run("objcopy", "--only-keep-debug", program, mini)
    run("objcopy", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={mini}.xz", program)
    assert names(report(dump_core(program, "fault"))) == ["fault", "main"]


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_rebuilt_program_gives_no_names(report, program, flag):
    shutil.copy(scenes("-g", "-O2", flag), program)
    core = dump_core(program, "fault")
    shutil.copy(scenes("-g", "-O2", flag, "-Dfault=fauxx"), program)
    crash = report(core)
    assert names(crash) == [None]
    assert "names: scenes" in gaps(crash)


def test_program_beside_the_core_is_found(report, program):
    core = dump_core(program, "fault")
    shutil.move(program, core.parent)
    assert shown(report(core)) == FAULT_STACK


def test_caught_program_that_was_deleted_is_still_read(pulsar, program):
    said = pulsar("catch", "--", "sh", "-c", 'exec 5<"$0"; rm "$0"; exec /proc/self/fd/5 fault',
                  program, check=False).stderr
    assert f"scenes.c:{FAULT_STACK[1][1]}" in said


def test_recorded_frames_serve_when_the_core_and_then_the_program_are_gone(bed, program):
    pid = bed.crash(program, "fault").pid
    bed.run("sh", "-c", "rm /var/lib/systemd/coredump/*", user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert shown(crash) == FAULT_STACK
    assert "core: " in gaps(crash)

    shutil.copy(scenes("-g", "-O0", "-Dfault=fauxx"), program)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    # systemd gives a frame the name of what is inlined there.
    assert shown(crash) == [("store", None), ("main", None)]
    assert "names: scenes" in gaps(crash)


def test_nameless_stack_that_reaches_the_entry_point_is_whole(bed, program):
    run("strip", program)
    pid = bed.crash(program, "fault").pid
    program.unlink()
    bed.run("sh", "-c", "rm /var/lib/systemd/coredump/*", user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert names(crash) == [None, None]
    assert "rest of the stack" not in gaps(crash) and "put that build back" not in gaps(crash)


@pytest.mark.parametrize("change", ['cp "$0" /usr/lib/new && mv /usr/lib/new /usr/lib/libtiles.so',
                                    'cat "$0" >/usr/lib/libtiles.so',
                                    'mount --bind "$0" /usr/lib/libtiles.so'],
                         ids=["upgraded", "overwritten", "mounted-over"])
def test_library_past_the_recorded_maps_is_not_taken_for_its_successor(bed, change):
    """It is mapped before the others, so it comes last in the maps, and behind the heap."""
    old, new = (compile_victim(gap + "int usleep(int *none) { return *none; }", "libtiles.so",
                               flags=["-g", "-w", "-shared", "-fPIC"]) for gap in ("\n", "\n\n"))
    bed.write("/usr/lib/libtiles.so", old)
    time.sleep(1)  # systemd rounds the time of a crash down
    pid = bed.crash(linked_scenes(), "fault", 16, env={"LD_PRELOAD": "/usr/lib/libtiles.so"}).pid
    assert shown(bed.pulsar("report", "--crash", pid).json()["crash"])[0] == ("usleep", 2)

    bed.run("sh", "-c", change, new, user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert crash["stack"][0]["line"] is None and "names: libtiles.so" in gaps(crash)


@pytest.mark.parametrize("mount", [
    'mount --bind "$0" /opt', 'mount -t overlay -o "lowerdir=$0:/opt" overlay /opt',
], ids=["bind", "overlay"])
def test_files_of_another_mount_namespace_are_found(bed, tmp_path, mount):
    files = tmp_path / "app files"
    files.mkdir()
    shutil.copy(scenes(), files)
    bed.write("/opt/scenes", scenes("-g", "-O0", "-Dfault=fauxx"))
    pid = bed.crash("unshare", "-m", "sh", "-c", f"{mount} && exec /opt/scenes fault", files,
                    user=ROOT).pid
    assert shown(bed.pulsar("report", "--crash", pid, user=ROOT).json()["crash"]) == FAULT_STACK


@pytest.fixture
def server(tmp_path):
    """A debuginfod server is only files under /buildid."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            served.requests.append(self.path)

    served = http.server.HTTPServer(("127.0.0.1", 0),
                                    functools.partial(Handler, directory=tmp_path))
    served.requests = []
    served.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{served.server_port}"}
    threading.Thread(target=served.serve_forever, args=[0.01]).start()
    yield served
    served.shutdown()
    served.server_close()


def test_debuginfod_is_asked_only_on_request(report, program, tmp_path, server):
    folder = tmp_path / "buildid" / build_id(program)
    folder.mkdir(parents=True)
    split_off(program).rename(folder / "debuginfo")
    core = dump_core(program, "fault")
    program.rename(folder / "executable")

    assert names(report(core, env=server.env)) == [None]
    assert not server.requests
    crash = report(core, "--debuginfod", env=server.env)
    assert shown(crash) == FAULT_STACK and not crash["gaps"]


def test_wrong_file_from_debuginfod_is_not_used(report, program, tmp_path, server):
    folder = tmp_path / "buildid" / build_id(program)
    folder.mkdir(parents=True)
    split_off(program).unlink()
    shutil.copy(scenes("-g", "-O0"), folder / "debuginfo")
    crash = report(dump_core(program, "fault"), "--debuginfod", env=server.env)
    assert server.requests and names(crash) == [None, None]


def test_debuginfod_without_a_server_says_so(report, program):
    split_off(program).unlink()
    crash = report(dump_core(program, "fault"), "--debuginfod", env={"DEBUGINFOD_URLS": ""})
    assert "no debuginfod server" in gaps(crash)


def test_debuginfod_setting_downloads_with_progress_on_a_terminal(environment, home, program,
                                                                  tmp_path, server):
    folder = tmp_path / "buildid" / build_id(program)
    folder.mkdir(parents=True)
    split_off(program).rename(folder / "debuginfo")
    (home / ".config/pulsar").mkdir(parents=True, exist_ok=True)
    (home / ".config/pulsar/config").write_text("[report]\ndebuginfod = true\n")
    screen, terminal = os.openpty()
    text = subprocess.run(
        [BUILD / "pulsar", "report", "--text", "--core", dump_core(program, "fault")], check=True,
        env={**environment, **server.env}, stdout=subprocess.PIPE, stderr=terminal).stdout
    os.set_blocking(screen, False)
    assert b"Downloading" in os.read(screen, 4096) and b"scenes.c:" in text
    os.close(screen)
    os.close(terminal)


def test_names_that_systemd_took_from_the_hosts_namesake_are_not_passed_on(bed, tmp_path):
    """With no build ID to compare, systemd reads whatever the host has at a container's path."""
    flags = "-g", "-O2", "-Wl,--build-id=none"
    shutil.copy(scenes(*flags), tmp_path)
    bed.write("/opt/scenes", scenes(*flags, "-Dfault=fauxx", "-Dstore=wrong"))
    pid = bed.crash("unshare", "-m", "sh", "-c", 'mount --bind "$0" /opt && exec /opt/scenes fault',
                    tmp_path, user=ROOT).pid
    (tmp_path / "scenes").unlink()
    crash = bed.pulsar("report", "--crash", pid, user=ROOT).json()["crash"]
    assert not {"fauxx", "wrong"} & set(names(crash)) and "names: scenes" in gaps(crash)


def test_core_that_may_not_be_read_leaves_the_recorded_frames(bed):
    pid = bed.crash(scenes(), "fault").pid
    bed.run("sh", "-c", "chmod 0 /var/lib/systemd/coredump/*", user=ROOT)
    crash = bed.pulsar("report", "--crash", pid).json()["crash"]
    assert shown(crash) == FAULT_STACK and "as root" in gaps(crash)
