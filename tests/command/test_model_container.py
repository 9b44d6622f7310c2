"""With no llama-server installed: real rootless podman and Quadlet.

A bed has no network, so the image is made here, from conda-forge's llama-server.
"""

import re
import tarfile

import pytest
from local_model import BIN, KEY, PORT, UNIT, Owner, llama_programs, programs

from testbed import ROOT, TESTER, conda, llama, run, scratch

IMAGE = "ghcr.io/ggml-org/llama.cpp:server"
SETTINGS = f"{TESTER.home}/.config/containers"
QUADLET = f"{SETTINGS}/systemd/pulsar-model.container"


@pytest.fixture(scope="module")
def image():
    server, archive = llama_programs() / "llama-server", scratch("image") / "image.tar"
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(server, "app/bin/llama-server")
        for library in re.findall(r"/\S+", run("ldd", server).stdout):
            tar.add(library, re.sub(r".*/\.\./", "app/", library))
    return archive


@pytest.fixture
def owner(bed):
    prefix = programs(conda.podman()).parent
    bed.run("mkdir", "-p", "/usr/lib/systemd/user-generators", user=ROOT)
    for target, link in [("bin/podman", "/usr/bin/podman"),
                         ("libexec/podman/quadlet",
                          "/usr/lib/systemd/user-generators/podman-user-generator")]:
        bed.run("ln", "-sf", prefix / target, link, user=ROOT)
    bed.write(f"{SETTINGS}/policy.json", prefix / "etc/containers/policy.json")
    # Every path is named, since this build's defaults lie in the cache it was installed to.
    bed.write(f"{SETTINGS}/containers.conf", f"""
        [containers]
        seccomp_profile = "{prefix}/share/containers/seccomp.json"
        [network]
        network_backend = "netavark"
        network_config_dir = "{SETTINGS}/networks"
        [engine]
        cgroup_manager = "cgroupfs"
        runtime = "runc"
        conmon_path = ["{prefix}/bin/conmon"]
        helper_binaries_dir = ["{prefix}/lib/podman"]
        """)
    for name in ("subuid", "subgid"):
        bed.write(f"/etc/{name}", "")
    bed.run("mount", "-t", "tmpfs", "shm", "/dev/shm", user=ROOT)
    # The host's own server would be preferred, and its graphics card would choose another image.
    bed.run("bash", "-ec", """rm -rf /usr/{,local/}bin/llama-server /etc/cdi
        ! test -d /dev/dri || mount -t tmpfs none /dev/dri""", user=ROOT)
    user = Owner(bed, manager={"PODMAN": "/usr/bin/podman"})
    bed.path(f"{BIN}/llama-server").unlink()
    return user


def test_the_container_answers_on_loopback_and_only_to_the_key(bed, owner, image):
    bed.run("podman", "import", "--change", 'ENTRYPOINT ["/app/bin/llama-server"]',
            "--change", "ENV LLAMA_ARG_THREADS=1", image, IMAGE, timeout=300)
    file = bed.write(f"{TESTER.home}/my models/100% $HOME.gguf", llama.tiny_model())
    owner.model("on", file, "--at-login")

    assert owner.chat(owner.key()) == (200, "tiny answer")
    assert owner.chat(None)[0] == 401
    listeners = bed.run("ss", "-Hltn").stdout.splitlines()
    assert [line.split()[3] for line in listeners] == [f"127.0.0.1:{PORT}"]
    assert (owner.status()["container"], owner.status()["server"]) == (True, IMAGE)
    mounts = bed.run("podman", "inspect", "pulsar-model").json()[0]["Mounts"]
    assert {mount["Source"]: mount["RW"] for mount in mounts} == {file: False, KEY: False}
    assert UNIT in bed.systemctl("show", "-PWants", "default.target").stdout

    bed.write(KEY, "", mode=0o600)
    assert bed.systemctl("restart", UNIT, check=False).returncode != 0
    assert owner.chat(None)[0] == 0

    owner.model("off")
    assert not bed.path(QUADLET).exists()
    assert bed.run("podman", "ps", "--all", "--quiet").stdout == ""


def test_an_image_that_cannot_be_pulled_leaves_it_off(bed, owner):
    bed.write(f"{SETTINGS}/registries.conf", '[[registry]]\nlocation = "ghcr.io"\nblocked = true\n')
    assert f"could not pull {IMAGE}" in owner.refused("on", owner.tiny)
    assert not owner.status()["enabled"] and not bed.path(QUADLET).exists()
