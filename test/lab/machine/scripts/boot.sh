#!/bin/bash
# boot.sh LOWER_LAYERS [MODE INSIDE OUTSIDE]...: the first process in a machine's new namespaces, started in its folder.
set -euo pipefail
umask 022

# /proc is still the outer one, so it tells this process's id outside.
read -r pid _ </proc/self/stat
echo "$pid" >pid
read -r _ # The lab plugs in the network, then says so.
ip link set lo up

mkdir -p root work
mount -t overlay overlay -o "lowerdir=$1,upperdir=upper,workdir=work" root
shift
cd root
hostname --file etc/hostname

mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
mkdir dev/{pts,shm,net} run/{lock,old}
cp -a /dev/{null,zero,random,urandom,tty,full} dev/
mknod -m 666 dev/net/tun c 10 200
cp -a /dev/null dev/kmsg
mount -t tmpfs tmpfs dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

mount -t proc proc proc
mount -t sysfs sysfs sys
# These settings belong to the whole computer.
for path in proc/sys/{abi,debug,dev,fs,kernel,user,vm} proc/{bus,irq,sysrq-trigger} sys/{module,kernel}; do
  [ ! -e "$path" ] || mount --bind -o ro "$path" "$path"
done

if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  mount -t cgroup2 cgroup2 sys/fs/cgroup
else
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
fi
while IFS=: read -r _ controllers _; do
  if [ -z "$controllers" ] || [ -e sys/fs/cgroup/cgroup.controllers ]; then continue; fi
  mkdir "sys/fs/cgroup/${controllers#name=}"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "sys/fs/cgroup/${controllers#name=}"
done </proc/self/cgroup

while [ $# -gt 0 ]; do
  mkdir -p "./$2"
  mount --bind -o "$1" "$3" "./$2"
  shift 3
done
mkdir -p usr/lib/modules

pivot_root . run/old
hash -r
cd /
umount --lazy /run/old
rmdir /run/old
mount --make-rshared /
exec tini -- /etc/lab/init </dev/null
