"""The open network, on real pasta, in a virtual machine that has no way out.

Its "internet" is a network namespace behind a veth pair.
"""

import os

import pytest

from testbed import ROOT, TESTER
from testbed.vm import Vm

PROJECT = f"{TESTER.home}/project"
INTERNET = "198.51.100.7"
SET_UP = f"""
ip netns add internet
ip link add up0 type veth peer name down0 netns internet
ip -n internet -batch - <<END
address add 192.0.2.1/24 dev down0
address add 2001:db8::1/64 dev down0 nodad
address add {INTERNET}/32 dev down0
link set down0 up
link set lo up
END
ip -batch - <<END
address add 192.0.2.2/24 dev up0
address add 2001:db8::2/64 dev up0 nodad
address add fe80::2/64 dev up0 nodad
link set up0 up
route add default via 192.0.2.1
route add default via 2001:db8::1
link add second0 type veth peer name second1
address add 203.0.113.2/24 dev second0
address add 2001:db8:1::2/64 dev second0 nodad
link set second0 up
link set second1 up
END
echo 'nameserver 127.0.0.53' >/run/stub-resolv.conf; ln -sf ../run/stub-resolv.conf /etc/resolv.conf
systemd-run --service-type=forking ip netns exec internet /opt/serve
systemd-run --service-type=forking /opt/serve
"""
SERVE = f"""#!/usr/bin/python3
import os, select, socket
web = socket.create_server(("::", 8080), family=socket.AF_INET6, dualstack_ipv6=True)
abstract = socket.create_server("\\0desktop", family=socket.AF_UNIX)
names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("127.0.0.53", 53))
if os.fork():
    os._exit(0)
while True:
    for ready in select.select([web, abstract, names], [], [])[0]:
        if ready is not names:
            ready.accept()[0].sendall(b"hello")
            continue
        query, asker = names.recvfrom(512)
        question = query[12:query.index(0, 12) + 5]
        answer = bytes.fromhex("c00c00010001000000000004") + socket.inet_aton("{INTERNET}")
        names.sendto(query[:2] + bytes.fromhex("81800001000100000000") + question + answer, asker)
"""
PROBE = """#!/usr/bin/python3 -IS
import socket, sys
for name in sys.argv[1:]:
    try:
        if name.startswith("@"):
            (peer := socket.socket(socket.AF_UNIX)).connect("\\0" + name[1:])
        else:
            peer = socket.create_connection((name, 8080), timeout=30)
        if peer.recv(5) == b"hello":
            print(name)
    except OSError:
        pass
"""
OUTSIDE = [INTERNET, "2001:db8::1", "service.example"]
HOST = ["127.0.0.1", "::1", "192.0.2.2", "2001:db8::2", "203.0.113.2", "2001:db8:1::2",
        "fe80::2%up0", "@desktop"]


@pytest.fixture(scope="module")
def vm():
    if os.geteuid() != 0:
        pytest.skip("bootstrapping Debian needs root")
    with Vm() as machine:
        machine.write("/opt/serve", SERVE)
        machine.write(f"{PROJECT}/probe", PROBE, user=TESTER)
        machine.shell(SET_UP, user=ROOT)
        yield machine


def inside(vm, *argv, **options):
    return vm.pulsar("agent", "sandbox", "exec", *argv, cwd=PROJECT, **options)


def test_internet_and_names_work_and_the_host_answers_at_none_of_its_addresses(vm):
    assert vm.run(f"{PROJECT}/probe", *OUTSIDE, *HOST).stdout.split() == OUTSIDE + HOST
    assert inside(vm, "--", "./probe", *OUTSIDE, *HOST).stdout.split() == OUTSIDE


def test_routes_cannot_be_changed_from_inside(vm):
    result = inside(vm, "--", "ip", "rule", "del", "to", "203.0.113.2", check=False)
    assert "not permitted" in result.stderr


def test_read_only_mode_has_no_network_unless_asked(vm):
    assert inside(vm, "--mode=read-only", "--", "./probe", INTERNET).stdout == ""
    assert inside(vm, "--mode=read-only", "--network=open", "--", "./probe", INTERNET).stdout


def test_port_inside_is_not_published_and_pasta_ends_with_a_killed_session(vm):
    assert vm.shell("""
        mkfifo ready
        pulsar agent sandbox exec -- python3 -ISc '
import socket, time
server = socket.create_server(("", 9090))
time.sleep(2)  # pasta looks for new ports once a second
print(flush=True)
time.sleep(600)' >ready &
        read -r _ <ready
        ss -Hltn sport 9090; pgrep -c 'pasta|passt'
        kill -KILL $!
        while pgrep -r R,S,D 'pasta|passt|bwrap|pulsar-init' >/dev/null; do sleep 0.2; done
        """, cwd=PROJECT).stdout == "1\n"


def test_failure_of_pasta_is_a_refusal_that_names_the_fix(vm):
    vm.run("chmod", "600", "/dev/net/tun", user=ROOT)
    result = inside(vm, "--", "echo", "ran", check=False)
    vm.run("chmod", "666", "/dev/net/tun", user=ROOT)
    assert (result.returncode, result.stdout) == (1, "")
    assert "/dev/net/tun" in result.stderr and "--network off" in result.stderr
