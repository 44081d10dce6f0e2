#!/bin/sh
# The bare script's part on the host. $1: the node's name. $2: the image. $3: kubelet or kubeadm.
set -eu

# The image's entry point makes the container fit to be a node, and then runs `node`, whose place bare-node.sh takes.
docker run --detach --name=bare --hostname="$1" --env=JOIN_WITH="$3" --privileged --cgroupns=private \
  --publish=51900:51820/udp --tmpfs=/run:exec --volume=/var --volume=/opt/bare:/opt/bare:ro \
  --volume=/opt/bare/bare-node.sh:/usr/local/sbin/node:ro "$2" >/dev/null
# A handshake that finds nobody listening is not repeated for five seconds.
docker exec bare sh -c 'until [ -e /run/link-is-up ]; do sleep 0.02; done'
