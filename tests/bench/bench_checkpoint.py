"""Checkpoints beside tar, on this machine's /etc and on a large ~/.config."""

import random
from collections.abc import Iterator

from testbed import ROOT, TESTER, Bed

from .comparison import Command, Comparison, benchmark

SUDO = {"SUDO_UID": str(TESTER.uid)}
METADATA = "--acls --xattrs --selinux --numeric-owner"
FOLDERS = f"etc {TESTER.home[1:]}/.config"


def fill_settings(bed: Bed, count: int) -> None:
    """Mostly small files and a few large ones, as editors and browsers leave."""
    chance = random.Random(1)
    for number in range(count):
        size = min(int(chance.lognormvariate(7.5, 2)), 8 << 20)
        bed.write(f"{TESTER.home}/.config/app{number % 40}/part{number % 23}/{number}",
                  chance.randbytes(size))


def as_root(script: str) -> Command:
    return Command("sh", "-ec", script, user=ROOT)


@benchmark
def checkpoint(bed: Bed) -> Iterator[Comparison]:
    def shell(script: str) -> None:
        bed.run("sh", "-ec", script, user=ROOT)

    def clear() -> None:
        shell("rm -rf /var/lib/* && sync -f /var/lib")

    shell("mkdir /var/tmp/lib; mount --bind /var/tmp/lib /var/lib")
    pack = f"tar -C / {METADATA} -cf /var/lib/all.tar {FOLDERS}"
    for name, count in (("/etc", 1), ("/etc and 20,000 files", 20_000)):
        fill_settings(bed, count)
        save = Command("pulsar", "checkpoint", expect="settings of", user=ROOT, env=SUDO,
                       before=clear)
        peers = {"`tar`": as_root(pack),
                 "`tar`, then `sync` of its file": as_root(f"{pack}; sync /var/lib/all.tar")}
        for peer in peers.values():
            peer.before = clear
        yield Comparison(f"Make a checkpoint of {name}", save, {**peers}, target=1 / 1.2)

        clear()
        bed.pulsar("checkpoint", user=ROOT, env=SUDO)
        shell(f"{pack}; echo '# {count}' >>/etc/hostname; mkdir /var/lib/old")
        unpack = Command(
            "sh", "-c", f"cd /var/lib/old; tar {METADATA} -xf ../all.tar; for each in {FOLDERS}; "
            "do diff -rq --no-dereference $each /$each; done; true", expect="/etc/hostname",
            user=ROOT, before=lambda: shell("rm -rf /var/lib/old/*"))
        yield Comparison(f"Compare {name} with a checkpoint",
                         Command("pulsar", "checkpoint", "diff", expect="/etc/hostname", user=ROOT),
                         {"`tar -x` and `diff -r`": unpack})
