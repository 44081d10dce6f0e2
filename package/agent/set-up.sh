#!/bin/sh
# set-up.sh FOLDER: does for the packages unpacked in FOLDER what their install scripts would have, and trims them.
set -eu
cd "$1"

echo root:x:0:0:root:/root:/bin/sh >etc/passwd
echo root:x:0: >etc/group
echo 'hosts: files dns' >etc/nsswitch.conf
rm -rf var/run var/lock
ln -s /run var/run
for name in iptables ip6tables; do
  for verb in '' -save -restore; do ln -s xtables-nft-multi "usr/sbin/$name$verb"; done
done

# A base image of the user's own may trust more authorities.
mkdir -p /usr/local/share/ca-certificates etc/ssl/certs
find usr/share/ca-certificates /usr/local/share/ca-certificates -name '*.crt' -exec sed -s "\$G" {} + \
  >etc/ssl/certs/ca-certificates.crt
rm -r usr/share/ca-certificates

# The plugins that kindnet and flannel use.
mkdir -p opt/cni/bin
for plugin in bridge host-local loopback portmap ptp bandwidth firewall; do mv "usr/lib/cni/$plugin" opt/cni/bin/; done
rm -r usr/lib/cni
# These serve only debconf and arpd.
rm -rf usr/share/perl5 usr/share/debconf usr/lib/*/libdb-*

# minikube's provisioner keeps volumes here. A link, unlike a mount, is harmless when the user mounts a folder at /tmp.
ln -s /devenv-data/hostpath-provisioner tmp/hostpath-provisioner
