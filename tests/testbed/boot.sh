#!/bin/sh
# Builds a bed and keeps it until standard input closes, so that it ends with the tests however
# they end. Usage: boot.sh STATE CGROUP SHARED LAYERS
set -eu
state=$1 cgroup=$2 shared=$3 layers=$4

if [ $$ != 1 ]; then
    mkdir -p "$cgroup/init.scope"
    (
        echo 0 >"$cgroup/cgroup.procs"
        exec unshare --mount --pid --net --uts --ipc --cgroup --fork --kill-child --mount-proc \
            sh "$0" "$@"
    ) || true
    # The nsenter processes in these groups end a moment after their children.
    for _ in $(seq 200); do
        find "$cgroup" -depth -type d -delete 2>/dev/null && break
        sleep 0.02
    done
    exit
fi

echo 0 >"$cgroup/init.scope/cgroup.procs"
mount -t cgroup2 bed /sys/fs/cgroup
cd "$state"
mkdir -p usr/upper usr/work etc/upper etc/work home root log/journal systemd/coredump var-tmp tmp
chmod 1777 tmp var-tmp
mount -t overlay bed -o "lowerdir=$layers:/usr,upperdir=usr/upper,workdir=usr/work" /usr
mount -t overlay bed -o lowerdir=/etc,upperdir=etc/upper,workdir=etc/work /etc
mount -t tmpfs -o mode=755 bed /run
mount --bind /dev/null /dev/kmsg || true
for name in boot_id:random/boot_id core_pattern:core_pattern; do
    mount --bind "${name%:*}" "/proc/sys/kernel/${name#*:}"
done
# Those two files make this /proc unlike a real machine's, where bubblewrap may mount another.
mkdir -p /run/testbed/proc
mount -t proc bed /run/testbed/proc

# From here on paths are relative, since these mounts may cover the state folder's own path.
mkdir -p /run/testbed/shared
mount --bind "$shared" /run/testbed/shared
for name in home:/home root:/root log:/var/log systemd:/var/lib/systemd var-tmp:/var/tmp tmp:/tmp; do
    mount --no-canonicalize --bind "${name%:*}" "${name#*:}"
done
mkdir -p "$shared"
mount --move /run/testbed/shared "$shared"
cd /

rm -rf /etc/pulsar /etc/systemd/user /etc/systemd/coredump.conf.d /etc/systemd/journald.conf.d \
    /usr/share/dbus-1/services/*dunst*
echo testbed >/proc/sys/kernel/hostname
ip link set lo up
chgrp systemd-journal /var/log/journal
chmod 2755 /var/log/journal

# The flag that `journalctl --flush` would leave: the journal is on disk from the first entry.
mkdir -p /run/systemd/journal
: >/run/systemd/journal/flushed
# As its socket unit would. Left to itself, journald asks for credentials only after accepting, and
# a line written just then has no PID.
/usr/bin/python3 -ISc '
import os, _socket as socket
stream, path = socket.socket(socket.AF_UNIX), "/run/systemd/journal/stdout"
stream.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
stream.bind(path)
os.chmod(path, 0o666)
stream.listen(4096)
os.dup2(stream.fileno(), 3)
os.set_inheritable(3, True)
journald = "/usr/lib/systemd/systemd-journald"
os.execve(journald, [journald], {"LISTEN_FDS": "1", "LISTEN_PID": str(os.getpid())})' &
journald=$!

# Like its unit, the handler cannot see /home. Each finished crash adds a byte to "handled".
: >/run/testbed/handled
# shellcheck disable=SC2016
systemd-socket-activate --seqpacket --accept --listen /run/systemd/coredump sh -c '
    unshare --mount sh -c "mount -t tmpfs bed /home
        LISTEN_PID=\$\$ exec /usr/lib/systemd/systemd-coredump"
    echo >>/run/testbed/handled' &

echo "$journald"
cat >/dev/null
