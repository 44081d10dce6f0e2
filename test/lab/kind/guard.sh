#!/bin/bash
# The first process of a kind node in the lab. It keeps systemd to the lab's own cgroups, and hands over to kind.
set -euo pipefail

# systemd would mount, for the whole computer, each controller that this file lists and that is not mounted yet.
awk 'NR == 1 || $2 != 0' /proc/cgroups >/run/lab-cgroups
mount --bind /run/lab-cgroups /proc/cgroups
/etc/lab/kubelet-settings
# Nothing in the lab may make itself safer from the OOM killer.
sed -i "s/^KUBELET_EXTRA_ARGS=/&--oom-score-adj=$(</proc/self/oom_score_adj) /" /etc/default/kubelet

# In a container, systemd reads these as the kernel's command line. With them it stays out of a cgroup v2 beside v1.
if [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then
  set -- "$@" SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1 systemd.unified_cgroup_hierarchy=0 \
    systemd.legacy_systemd_cgroup_controller=1
fi
exec "$@"
