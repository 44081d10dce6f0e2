#!/bin/sh
# Prints facts as "name value" lines, and changes nothing.
# $1: the label that marks this node's container. $2: quick stops at a running agent's report.
set -u

fact() { printf '%s %s\n' "$1" "$2"; }
os_release() { sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d "\"'"; }
# An install that is under way, or was cut short, has left programs that cannot start yet.
half_installed() { dpkg-query --list docker.io 2>/dev/null | grep -q '^i[HUFWt]'; }
whole_lines() { while IFS= read -r line; do printf '%s\n' "$line"; done; }

# The ports of stopped containers count as taken too.
published_ports() {
  # shellcheck disable=SC2016 # the dollars are the template's
  docker ps --all --quiet | xargs -r docker inspect --format \
    '{{range $port, $all := .HostConfig.PortBindings}}{{range $all}}published {{.HostPort}} {{$port}} {{$.Id}}{{println}}{{end}}{{end}}' 2>/dev/null
}

# Other clusters' data volumes, each with the state of its agent and the record that the agent keeps there.
former_nodes() {
  docker volume ls --filter "label=${1%%=*}" --format '{{.Name}} {{.Mountpoint}}' | while read -r volume folder; do
    case $volume in *"-${1##*-}-data") continue ;; esac
    [ -s "$folder/.kept.json" ] || continue
    agent=$(docker ps --all --quiet --latest --filter "volume=$volume") || continue
    state=${agent:+cut-off}
    [ -z "$agent" ] || ! docker exec "$agent" devenv-ctl report | grep -q '"reachesCluster":true' || state=joined
    fact former "$volume ${state:-left} $(cat "$folder/.kept.json")"
  done 2>/dev/null
}

fact system "$(uname -s)"
fact machine "$(uname -m)"
fact cpus "$(grep -c '^cpu[0-9]' /proc/stat)"
fact memory-kib "$(sed -n 's/^MemTotal: *\([0-9]*\).*/\1/p' /proc/meminfo)"
if [ -d /lib/modules ]; then fact modules-folder yes; fi

storage=/var/lib
if ! has docker; then
  fact docker missing
elif ! version=$(docker version --format '{{.Server.Version}}' 2>/dev/null); then
  if { has dockerd || has snap; } && ! half_installed; then fact docker stopped; else fact docker missing; fi
else
  fact docker running
  fact docker-version "$version"
  docker images --no-trunc --format 'image {{.Repository}}:{{.Tag}} {{.ID}}' crossplane-devenv/agent || exit
  container=$(docker ps --all --quiet --latest --filter "label=$1") || exit
  if [ -n "$container" ]; then
    docker inspect --type container --format 'container {{json .}}' "$container" || exit
    # A healthy node needs no more than this.
    report=$(docker exec "$container" devenv-ctl report 2>/dev/null) && fact report "$report" && [ "$2" = quick ] && exit 0
  fi
  # Side by side, since each takes a while to start.
  docker network inspect bridge --format '{{range .IPAM.Config}}bridge {{.Subnet}}{{println}}{{end}}' 2>/dev/null | whole_lines &
  published_ports | whole_lines &
  info=$(docker info --format '{{json .SecurityOptions}}{{println}}{{.DockerRootDir}}' 2>/dev/null)
  storage=$(echo "$info" | sed -n 2p)
  former=$(former_nodes "$1")
  wait
  printf '%s\n' "$former"
  fact docker-security "$(echo "$info" | sed -n 1p)"
fi

fact kernel "$(uname -r)"
fact os "$(os_release ID) $(os_release ID_LIKE)"
fact clock "$(date +%s)"
fact free-kib "$(df -Pk "$storage" 2>/dev/null | awk 'NR == 2 { print $4 }')"
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  fact cgroups "$(cat /sys/fs/cgroup/cgroup.controllers)"
else
  fact cgroups "$(awk '$3 == "cgroup" { gsub(",", " ", $4); printf "%s ", $4 }' /proc/mounts)"
fi
if has docker && docker --version 2>&1 | grep -qi podman; then fact podman yes; fi
if [ -e /dev/net/tun ]; then fact module tun; fi
for module in tun wireguard nf_tables; do
  if [ -d "/sys/module/$module" ] || modprobe --dry-run "$module" 2>/dev/null; then fact module "$module"; fi
done
if [ -s "/lib/modules/$(uname -r)/modules.dep" ] && has modprobe; then
  # xt_MASQUERADE was ipt_MASQUERADE before Linux 5.2.
  for module in veth overlay nft_compat xt_addrtype xt_comment xt_conntrack xt_MASQUERADE br_netfilter vxlan; do
    [ -d "/sys/module/$module" ] || modprobe -n "$module" 2>/dev/null || modprobe -n "ipt_${module#xt_}" 2>/dev/null ||
      fact module-missing "$module"
  done
fi
if [ -e /proc/sys/net/bridge/bridge-nf-call-iptables ]; then fact bridge-filter yes; fi
fact inotify-instances "$(cat /proc/sys/fs/inotify/max_user_instances 2>/dev/null)"
# Built into the kernel, nf_tables shows only by its symbols.
if [ ! -s "/lib/modules/$(uname -r)/modules.dep" ] || grep -q ' nf_tables_newtable' /proc/kallsyms 2>/dev/null; then
  fact module nf_tables
fi
cat /proc/net/udp /proc/net/udp6 2>/dev/null | awk '$2 ~ /:/ { sub(".*:", "", $2); print "udp-hex", $2 }' | sort -u
exit 0
