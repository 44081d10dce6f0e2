#!/bin/sh
# The hand-made link on the home node. $1: the bare nodes' range. $2: the home node's address.
set -eu

ip link add bench0 type wireguard 2>/dev/null || /opt/bare/wireguard-go bench0 >/dev/null 2>&1
wg set bench0 private-key /opt/bare/wireguard.key
ip link set bench0 mtu 1420 up
ip route add "$1" dev bench0 src "$2"
