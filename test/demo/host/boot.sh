#!/bin/sh
# $1: the public key that may log in as root.
set -eu

mkdir -p /root/.ssh /run/sshd
echo "$1" >/root/.ssh/authorized_keys
ssh-keygen -q -N '' -t ed25519 -f /etc/ssh/ssh_host_ed25519_key

mount --make-rshared /
# With cgroup v2, a group that holds processes cannot hand its controllers down.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  mkdir -p /sys/fs/cgroup/init
  until sed 's/[^ ]\{1,\}/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control; do
    xargs -rn1 </sys/fs/cgroup/cgroup.procs >/sys/fs/cgroup/init/cgroup.procs || true
  done 2>/dev/null
fi

/usr/sbin/sshd
# Joining the cluster's network will swap these resolvers for one on loopback, which inner containers cannot reach.
# Left to itself, the inner bridge would take the very range that the outer Docker gave that network.
sed -n 's/^nameserver */--dns=/p' /etc/resolv.conf | xargs dockerd --bip=192.168.231.1/24
