"""A crashed program's package, after each real package manager has installed it in a bed."""

import pytest

from testbed import ROOT, compile_victim

PROGRAM = "/usr/bin/tilecache"

# The name is unlike the program's, so that guessing cannot find it.
INSTALL = {
    "dpkg": """
        mkdir -p /var/lib/dpkg/updates /var/lib/dpkg/info root/DEBIAN
        printf 'Package: maps\\nVersion: %s-1\\nArchitecture: all\\n' $1 >root/DEBIAN/control
        dpkg-deb -b root maps.deb && dpkg --log=/var/log/dpkg.log -i maps.deb""",
    "pacman": """
        mkdir -p /var/lib/pacman
        printf 'pkgname = maps\\npkgver = %s-1\\narch = any\\n' $1 >root/.PKGINFO
        tar -C root -cf maps.pkg.tar .PKGINFO usr
        pacman --config /dev/null --noconfirm --overwrite '*' -U maps.pkg.tar""",
    "rpm": """
        mkdir -p /etc/rpm && echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
        printf 'Name: maps\\nVersion: %s\\nRelease: 1\\nSummary: s\\nLicense: MIT\\nAutoReqProv: no
%%description\\n%%files\\n/usr/bin/tilecache\\n' $1 >maps.spec
        rpmbuild -bb --noclean --buildroot $PWD/root -D "_rpmdir $PWD" \\
            -D '_build_id_links none' maps.spec
        rpm -U --nodeps */maps-$1-1.*.rpm""",
}


@pytest.mark.parametrize("manager", INSTALL)
def test_the_report_names_the_package_and_its_last_change(bed, manager):
    victim = compile_victim("int main(void) { return *(volatile int *)0; }", name="tilecache")
    bed.run("sh", "-ec", """
        mkdir /run/kept && mount --bind /var/lib/systemd /run/kept
        mount -t tmpfs -o mode=755 empty /var/lib
        mkdir /var/lib/systemd && mount --bind /run/kept /var/lib/systemd""", user=ROOT)
    for version in ("1.0", "1.1"):
        bed.run("sh", "-ec", f"cd /root; install -D {victim} root{PROGRAM}\n{INSTALL[manager]}",
                "sh", version, user=ROOT)

    crash = bed.crash(PROGRAM)
    found = bed.pulsar("report", "--crash", crash.pid).json()["crash"]
    package = found["package"]
    assert (package["name"], package["version"]) == ("maps", "1.1-1")
    (change,) = found["changes"]
    assert change["version"] == "1.1-1"
    assert change["previous"] == (None if manager == "rpm" else "1.0-1")
