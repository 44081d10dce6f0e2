#!/bin/sh
# The bare script, run on the home node: starts the node's container over SSH, and adds the peer.
# $1: the host's address. $2: the node's name. $3: the image. $4: kubelet or kubeadm. $5, $6: the node's key and address.
set -eu

ssh -i /opt/bare/ssh-key -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=/opt/bare/known-hosts \
  -o LogLevel=error "root@$1" sh /opt/bare/bare-run.sh "$2" "$3" "$4"
wg set bench0 peer "$5" endpoint "$1:51900" allowed-ips "$6" persistent-keepalive 25
