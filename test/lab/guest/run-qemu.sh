#!/bin/bash
# run-qemu.sh HARDWARE_ADDRESS [CREDENTIAL=BASE64]...: hands this machine's network port to the guest, and boots it.
set -euo pipefail
hardware=$1
shift

ip address flush dev eth0
ip -batch - <<END
link add wire type bridge
tuntap add tap0 mode tap
link set eth0 master wire
link set tap0 master wire up
link set wire up
END

# systemd reads its credentials from the firmware's tables.
credentials=()
for credential; do credentials+=(-smbios "type=11,value=io.systemd.credential.binary:$credential"); done

# Spares an emulated processor work that no test is about.
quicker="mitigations=off init_on_alloc=0 norandmaps preempt=none cryptomgr.notests systemd.ssh_auto=no"

# The first accelerator that works is used. Emulating a newer processor's vector instructions costs more than it gains.
cd /srv/guest
exec qemu-system-x86_64 -nodefaults -display none -daemonize -serial file:/var/log/guest-console.log \
  -machine q35,sata=off,smbus=off,i8042=off -accel kvm -accel tcg -cpu Westmere -smp 1 -m 2G \
  -kernel vmlinuz -initrd initrd -append "root=/dev/vda rw console=ttyS0 quiet $quicker" \
  -drive file=disk.raw,format=raw,if=virtio,snapshot=on,cache=unsafe \
  -netdev tap,id=wire,ifname=tap0,script=no,downscript=no -device "virtio-net-pci,netdev=wire,mac=$hardware,romfile=" \
  -device virtio-rng-pci "${credentials[@]}"
