"""A crashed program's package, after each real package manager has installed it in a bed."""

import pytest

from testbed import ROOT, compile_victim

PROGRAM = "/usr/bin/tilecache"

# The name is unlike the program's, so that guessing cannot find it.
INSTALL = {
    "dpkg": """
        mkdir -p /var/lib/dpkg/updates /var/lib/dpkg/info root/DEBIAN
        printf 'Package: pipewire\\nVersion: %s-1\\nArchitecture: all\\n' $1 >root/DEBIAN/control
        dpkg-deb -b root pipewire.deb && dpkg --log=/var/log/dpkg.log -i pipewire.deb""",
    "pacman": """
        mkdir -p /var/lib/pacman
        printf 'pkgname = pipewire\\npkgver = %s-1\\narch = any\\n' $1 >root/.PKGINFO
        tar -C root -cf pipewire.pkg.tar .PKGINFO usr
        pacman --config /dev/null --noconfirm --overwrite '*' -U pipewire.pkg.tar""",
    "rpm": """
        mkdir -p /etc/rpm && echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
        printf 'Name: pipewire\\nVersion: %s\\nRelease: 1\\nSummary: s\\nLicense: MIT
AutoReqProv: no\\n%%description\\n%%files\\n/usr/bin/tilecache\\n' $1 >pipewire.spec
        rpmbuild -bb --noclean --buildroot $PWD/root -D "_rpmdir $PWD" \\
            -D '_build_id_links none' pipewire.spec
        rpm -U --oldpackage --nodeps */pipewire-$1-1.*.rpm""",
}


@pytest.mark.parametrize("manager, before, action", [
    ("dpkg", "1.9", "upgraded"), ("dpkg", "1.11", "downgraded"), ("pacman", "1.11", "downgraded"),
    ("rpm", "1.9", "installed")])
def test_the_report_names_the_package_and_its_last_change(bed, manager, before, action):
    victim = compile_victim("int main(void) { return *(volatile int *)0; }", name="tilecache")
    bed.run("sh", "-ec", """
        mkdir /run/kept && mount --bind /var/lib/systemd /run/kept
        mount -t tmpfs -o mode=755 empty /var/lib
        mkdir /var/lib/systemd && mount --bind /run/kept /var/lib/systemd""", user=ROOT)
    for version in (before, "1.10"):
        bed.run("sh", "-ec", f"cd /root; install -D {victim} root{PROGRAM}\n{INSTALL[manager]}",
                "sh", version, user=ROOT)

    crash = bed.crash(PROGRAM)
    found = bed.pulsar("report", "--crash", crash.pid).json()["crash"]
    package = found["package"]
    assert (package["name"], package["version"]) == ("pipewire", "1.10-1")
    (change,) = found["changes"]
    assert (change["action"], change["version"]) == (action, "1.10-1")
    assert change["previous"] == (None if manager == "rpm" else f"{before}-1")
    components = bed.pulsar("manifest", "--json").json()["components"]
    assert components["pipewire"] == "1.10-1" and "flatpak" not in components
