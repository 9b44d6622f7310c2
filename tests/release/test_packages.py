"""The packages, built by scripts/package and installed where nothing was built."""

import functools
import tempfile

import pytest

from testbed import ROOT, TESTER, compile_victim, run, scratch, wait_for
from testbed.roots import debian_root, in_root
from testbed.vm import Vm

PATIENCE = 1800
LINES = r"pulsar-demo crashed: .*tiles\.c:[0-9]"


@functools.cache
def build_debs(suite, bundle):
    packages = scratch("debs")
    script = f"""
        git clone --quiet /mnt/{bundle.name} /src
        /src/scripts/package deb
        cp /src/build-package/*.deb /srv
    """
    with tempfile.TemporaryDirectory(prefix="pulsar-layer-", dir="/var/tmp") as layer:
        run(*in_root(debian_root(suite, ["git"]), layer, "sh", "-ec", script,
                     binds={bundle.parent: "/mnt", packages: "/srv"}, network=True),
            timeout=PATIENCE)
    return packages


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_server_package_reports_without_the_desktop(suite, bundle, layer):
    script = f"""
        apt-get update
        apt-get install --yes /mnt/pulsar-crash_*.deb
        pulsar demo | grep '{LINES}'
        test -z "$(find /usr/lib -name 'libnotify*')"
        apt-get purge --yes pulsar-crash
        test -z "$(find /usr /etc -name '*pulsar*')"
    """
    binds = {build_debs(suite, bundle): "/mnt"}
    run(*in_root(debian_root(suite, ["git"]), layer, "sh", "-exc", script, binds=binds,
                 network=True), timeout=PATIENCE)


def test_desktop_package_watches_until_it_is_removed(bundle):
    with Vm() as vm:
        vm.shell("find /usr/local -name '*pulsar*' -prune -exec rm -r {} +", user=ROOT)
        vm.login(TESTER)
        for package in build_debs("trixie", bundle).glob("*.deb"):
            if "dbgsym" not in package.name:
                vm.write(f"/root/{package.name}", package)

        def watcher():
            return vm.run("pgrep", "pulsar-watch", check=False).stdout

        vm.shell("dpkg --install *.deb", user=ROOT)
        assert not watcher()
        victim = vm.write("/opt/victim", compile_victim("int main(void) { __builtin_trap(); }"))
        vm.shell(f"ulimit -c unlimited; ! {victim}")
        first = wait_for(watcher, "the watcher", PATIENCE)
        vm.shell(f"pulsar demo | grep '{LINES}'")

        vm.shell("dpkg --install *.deb", user=ROOT)
        assert wait_for(watcher, "the new watcher", PATIENCE) != first

        vm.shell("dpkg --purge pulsar-crash-desktop pulsar-crash", user=ROOT)
        assert not watcher()
        assert "pulsar" not in vm.run("systemctl", "--user", "--state=active").stdout
        assert vm.shell("find /etc -name '*pulsar*'", user=ROOT).stdout == ""


@pytest.mark.parametrize("kind, pattern", [("rpm", "*.rpm"), ("arch", "*.pkg.tar*")])
def test_other_format_builds_and_its_files_report(kind, pattern, bundle, bed):
    """With Debian's rpmbuild and makepkg, so neither dependencies nor scriptlets are tried."""
    bed.run("git", "clone", bundle, "src")
    bed.run("src/scripts/package", kind, "--nodeps", timeout=PATIENCE)
    bed.run("sh", "-ec", f"for file in src/build-package/{pattern}; do bsdtar -xf $file; done")
    bed.run("sh", "-ec", f"usr/bin/pulsar demo | grep '{LINES}'")
