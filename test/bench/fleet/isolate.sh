#!/bin/sh
# Furnishes the rig's new namespaces, which have no route out, and runs a command in them.
# $1, $2: the home nodes' addresses. $3: the range of the stand-in hosts. The rest: the command.
set -eu
[ $$ -eq 1 ] || { echo "isolate.sh must be the first process of its own namespaces" >&2 && exit 1; }

# The provider and the gateway use fixed paths under these.
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /var/lib

ip link set lo up
ip link add home0 type veth peer name home1
ip address add "$1/24" dev home0
ip address add "$2/24" dev home0
ip link set home0 up
ip link set home1 up
ip route add local "$3" dev lo

shift 3
exec "$@"
