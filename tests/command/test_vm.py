"""Debian 13 with the kernel's own core pipe, logind, two users and a reboot."""

import os
import re

import pytest

from testbed import NEIGHBOUR, ROOT, TESTER, compile_victim, wait_for
from testbed.session import AGENT, AGENT_PATH, NULL_WRITE, PATH_UNIT, SERVICE
from testbed.vm import Vm

START_DESKTOP = r"""
printf '#!/bin/sh\nexec grep -m1 Ask\n' >menu; chmod +x menu
printf '[global]\ndmenu = %s/menu\n' "$HOME" >dunstrc
systemctl --user import-environment ASAN_OPTIONS UBSAN_OPTIONS
systemd-run --user Xvfb ":$(id -u)" -noreset -extension GLX
systemd-run --user -E DISPLAY=":$(id -u)" -p Restart=always -p RestartSec=1 \
    -p StartLimitIntervalSec=0 -p StandardOutput="append:$HOME/shown" \
    stdbuf -oL dunst -print -config "$HOME/dunstrc"
"""


@pytest.fixture
def vm():
    if os.geteuid() != 0:
        pytest.skip("bootstrapping Debian needs root")
    with Vm() as machine:
        yield machine


def eventually(condition, what):
    return wait_for(condition, what, timeout=300)


def shown(vm, user=TESTER, part="summary"):
    return re.findall(f"{part}: '(.*)'", vm.shell("cat shown || true", user=user).stdout)


def crash(vm, command, user=TESTER):
    return vm.shell(f"{command} & echo $!; wait || true", user=user).stdout.strip()


def reason(vm, program):
    listed = vm.pulsar("doctor", "crashes", "--json").json()["crashes"]
    return next((each["reason"] for each in listed if each["program"] == program), None)


def watcher_state(vm, user=TESTER):
    return vm.run("systemctl", "--user", "is-active", SERVICE, user=user,
                  check=False).stdout.strip()


def log_in(vm, user=TESTER):
    vm.login(user)
    vm.shell(START_DESKTOP, user=user)


def test_two_users_through_a_logout_and_a_reboot(vm):
    for name in ("tiles", "early"):
        vm.write(f"/usr/local/bin/{name}", compile_victim(NULL_WRITE))
    vm.write("/etc/pulsar/config", "[terminal]\ncommand = env --\n")
    vm.write(AGENT_PATH, AGENT, user=TESTER)
    vm.write("/usr/local/bin/codex", AGENT)
    vm.run("systemctl", "--global", "enable", PATH_UNIT, user=ROOT)
    log_in(vm)
    log_in(vm, NEIGHBOUR)
    assert "The watcher is on" in vm.pulsar("setup").stdout
    assert watcher_state(vm) == "inactive"

    # Each user hears of their own crashes, and of no other's.
    pid = crash(vm, "tiles")
    eventually(lambda: shown(vm) == ["tiles crashed"], "the first notification")
    assert shown(vm, part="body") == ["Write through a null pointer · SIGSEGV"]
    assert watcher_state(vm, NEIGHBOUR) == "inactive"
    refused = vm.pulsar("report", "--crash", pid, user=NEIGHBOUR, check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    crash(vm, "tiles", NEIGHBOUR)
    eventually(lambda: shown(vm, NEIGHBOUR) == ["tiles crashed"], "the neighbour's notification")
    assert vm.pulsar("doctor", "--json").json()["ok"]

    # A click an hour later.
    vm.run("date", "--set", "+1 hour", user=ROOT)
    vm.run("dunstctl", "context")
    eventually(lambda: f"pid {pid}" in vm.shell("cat asked || true").stdout, "the agent")

    demo = vm.pulsar("demo").stdout
    assert demo.startswith("pulsar-demo crashed: write through a null pointer")
    assert re.search(r"pulsar agent ask --crash \d+\n", demo)
    eventually(lambda: "pulsar-demo crashed" in shown(vm), "the demo's notification")

    # The same signal to the same program: from a shell on purpose, from the manager not.
    vm.shell("sleep 600 & until grep -q nanosleep /proc/$!/wchan; do :; done; kill -ABRT $!")
    eventually(lambda: reason(vm, "sleep") == "killed on purpose", "the verdict on sleep")
    vm.run("systemd-run", "--user", "--property=WatchdogSec=3", "sleep", "600")
    eventually(lambda: "sleep crashed" in shown(vm), "the watchdog's victim")

    # The watcher's own crash starts no loop.
    vm.shell(f"pid=$(systemctl --user show --value -p MainPID {SERVICE})\n"
             "prlimit --pid $pid --core=0; kill -ABRT $pid")
    eventually(lambda: reason(vm, "pulsar-watch") == "part of Pulsar", "the watcher's return")

    vm.shell(f"systemctl stop login-tester user@{TESTER.uid} user-runtime-dir@{TESTER.uid}\n"
             f"test ! -e {TESTER.runtime}", user=ROOT)
    crash(vm, "tiles")
    crash(vm, "early")
    log_in(vm)
    before = ["tiles crashed", "pulsar-demo crashed", "sleep crashed", "early crashed"]
    eventually(lambda: "early crashed" in shown(vm), "the crash from before the login")
    assert shown(vm) == before

    vm.reboot()
    log_in(vm)
    assert watcher_state(vm) == "inactive"
    crash(vm, "tiles")
    eventually(lambda: shown(vm) == [*before, "tiles crashed"], "a notification in the new boot")
    assert shown(vm, NEIGHBOUR) == ["tiles crashed"]
