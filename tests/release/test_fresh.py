"""The README's two commands, on systems that have only git."""

import re
import shutil
from pathlib import Path

import pytest

from testbed import run
from testbed.roots import debian_root, in_root

HOUR = 3600
AUTHORITIES = "usr/local/share/ca-certificates"
SUDO_USER = """
    apt-get update && apt-get install --yes sudo passwd
    useradd --create-home --shell /bin/bash ada
    echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada
"""


@pytest.fixture(params=["bookworm-root", "bookworm-ada", "trixie-root", "trixie-ada"])
def shell(request, bundle, layer):
    """Runs a script in a new clone, as root or as a user with sudo."""
    suite, user = request.param.split("-")
    # A copy, since a bed's overlay on top of another would put wrong paths in cores.
    root = layer / "root"
    run("cp", "--archive", debian_root(suite, ["git"]), root, timeout=HOUR)
    # Behind a mirror or proxy, npm must trust the certificates that this machine trusts.
    if Path("/", AUTHORITIES).exists():
        shutil.copytree(Path("/", AUTHORITIES), root / AUTHORITIES, dirs_exist_ok=True)

    def as_user(name, script):
        command = in_root(root, None, "su", "--login", name, "--command", f"set -e\n{script}",
                          binds={bundle.parent: "/mnt"}, network=True)
        return run(*command, timeout=HOUR).stdout

    if user != "root":
        as_user("root", SUDO_USER)
    as_user(user, f"git clone /mnt/{bundle.name} pulsar")
    return lambda script: as_user(user, f"cd pulsar\n{script}")


def test_install_ends_with_a_report(shell):
    assert re.search(r"pulsar-demo crashed: .*tiles\.c:\d+", shell("scripts/install"))
    assert shell("git status --porcelain; find . ! -user $USER") == ""
    assert shell("dpkg-query --show systemd-coredump 2>/dev/null | cut -f 2").strip() == ""
    assert "pulsar-demo crashed" in shell("cd; rm -rf pulsar; pulsar demo")


def test_tests_pass(shell):
    assert re.fullmatch(r"\d+ passed, 0 failed", shell("scripts/test").splitlines()[-1])
