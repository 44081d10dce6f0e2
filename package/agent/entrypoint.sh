#!/bin/sh
# Makes this container fit to be a node, touching nothing outside its own namespaces, and runs the agent.
set -eu

mkdir -p /run/devenv/sysctl /var/lib/devenv /var/log/containers /etc/cni/net.d
chmod 700 /run/devenv /var/lib/devenv

# The kubelet would write these for the whole host. A borrowed workstation must not start rebooting on an oops.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  name=${setting%=*}
  [ -e "/proc/sys/$name" ] || continue
  echo "${setting#*=}" >"/run/devenv/sysctl/${name##*/}"
  mount --bind "/run/devenv/sysctl/${name##*/}" "/proc/sys/$name"
done

# These belong to the container's network. Outer packets may come from an address that is also routed into the tunnel.
echo 1 >/proc/sys/net/ipv4/ip_forward
for interface in /proc/sys/net/ipv4/conf/*; do
  echo 0 >"$interface/rp_filter"
  echo 0 >"$interface/arp_ignore"
done

# Where kind, k3s and upstream keep local volumes. All three live on the volume that outlasts the node.
for folder in kind=/var/local-path-provisioner k3s=/var/lib/rancher/k3s/storage upstream=/opt/local-path-provisioner; do
  mkdir -p "/devenv-data/${folder%=*}" "${folder#*=}"
  mount --bind "/devenv-data/${folder%=*}" "${folder#*=}"
done
# The image links minikube's folder to this one.
mkdir -p /devenv-data/hostpath-provisioner

# k3s keeps the node's password here.
mkdir -p /var/lib/devenv/rancher
ln -sfn /var/lib/devenv/rancher /etc/rancher

# Under systemd, Docker may allow a billion open files. Pods inherit that, and RabbitMQ and MySQL size their tables by it.
most_files=1048576
# shellcheck disable=SC3045 # dash has these flags
[ "$(ulimit -H -n)" -le $most_files ] || ulimit -n $most_files

mount --make-rshared /
[ -e /dev/kmsg ] || ln -s /dev/null /dev/kmsg
[ -e /dev/net/tun ] || { mkdir -p /dev/net && mknod /dev/net/tun c 10 200; }
[ -s /var/lib/devenv/machine-id ] || tr -d - </proc/sys/kernel/random/uuid >/var/lib/devenv/machine-id
cp /var/lib/devenv/machine-id /etc/machine-id

# With cgroup v2, a group that holds processes cannot hand its controllers down.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  mkdir -p /sys/fs/cgroup/agent
  until sed 's/[^ ]\{1,\}/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control 2>/dev/null &&
    ! grep -q . /sys/fs/cgroup/cgroup.procs; do
    # A process may end before it is moved, and `docker exec` may add one.
    xargs -rn1 </sys/fs/cgroup/cgroup.procs >/sys/fs/cgroup/agent/cgroup.procs 2>/dev/null || true
    tries=$((${tries:-0} + 1))
    [ "$tries" -lt 100 ] || { echo "cannot hand the cgroup controllers down to pods" >&2 && exit 1; }
  done
fi

# The host's AppArmor profiles attach to programs by path, in pods too. So the agent, and all that it starts, runs in
# a policy namespace of its own, which has no profiles.
namespace=devenv-$(cat /etc/machine-id)
policy=/run/securityfs/apparmor/policy/namespaces/$namespace
if grep -qs Y /sys/module/apparmor/parameters/enabled; then
  { mkdir /run/securityfs && mount -t securityfs securityfs /run/securityfs && mkdir -p "$policy"; } || true
fi
run_agent() {
  label=/proc/self/attr/apparmor/current
  [ -e $label ] || label=/proc/self/attr/current
  [ ! -d "$policy" ] || printf %s "changeprofile :$namespace:unconfined" >$label ||
    echo "the host's AppArmor profiles will apply in pods" >&2
  exec node /opt/devenv/agent.mjs
}

# The container's end kills every pod. So they are stopped first, whether SIGTERM comes or the agent ends by itself.
trap 'status=0' TERM
run_agent &
wait $! || status=${status:-$?}
: >/run/devenv/stopping
node /opt/devenv/stop-pods.mjs
[ ! -d "$policy" ] || rmdir "$policy"
exit "${status:-0}"
