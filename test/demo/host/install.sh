#!/bin/sh
set -eu

if [ -n "$APT_MIRROR" ]; then
  rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
  echo "deb $APT_MIRROR trixie main" >/etc/apt/sources.list
fi
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
  systemd-standalone-sysusers openssh-server docker.io docker-cli iproute2 ca-certificates
rm -f /etc/ssh/ssh_host_*
