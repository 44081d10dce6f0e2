#!/bin/bash
# make-disk.sh FOLDER REPOSITORY LAYER...: the layers as an ext4 image in FOLDER/srv/guest, with their kernel and initrd.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../setup/scripts/overlay.sh"
output=$1/srv/guest repository=$2
cd "$1/.."
shift 2
mkdir -p changes "$output"
mount_root changes "$@"

# Emulated, reading Debian's whole index and unpacking xz take minutes. So the guest gets a repository of its own, with
# only Docker's packages, compressed anew.
sources=root/etc/apt/sources.list.d
rm $sources/*
echo "deb file:/mnt trixie main" >$sources/lab.list
mount --bind -o ro "$repository" root/mnt
inside apt-get update --error-on=any
wanted=$(inside apt-get install -qq --no-install-recommends --print-uris docker.io docker-cli)
mkdir root/srv/packages
while read -r url file _; do
  path=${url#\'file:} package=/srv/packages/${file%%_*}.deb
  path=${path%\'}
  inside dpkg-deb --raw-extract "$(printf %b "${path//%/\\x}")" /tmp/package
  inside dpkg-deb -Zzstd -z1 --build /tmp/package "$package" >/dev/null
  rm -r root/tmp/package
  read -r hash _ < <(sha256sum "root$package")
  inside dpkg-deb --field "$package"
  printf '%s\n' "Filename: ${package##*/}" "Size: $(stat -c %s "root$package")" "SHA256: $hash" ""
done <<<"$wanted" >root/srv/packages/Packages
echo "deb [trusted=yes] file:/srv/packages ./" >$sources/lab.list
umount root/mnt

# Nor does it compile a hundred AppArmor profiles for programs that it will never see.
find root/etc/apparmor.d -maxdepth 1 -type f ! -name runc ! -name busybox ! -name unix-chkpwd -delete
# A stand-in for Ubuntu's profile, which keeps wg from every key outside /etc/wireguard, in containers too.
cat >root/etc/apparmor.d/wg <<END
profile wg /usr/bin/wg flags=(attach_disconnected) {
  capability, network, /usr/** mr, /etc/** r,
}
END
# Spares the first boot the work that follows an upgrade.
touch root/etc/.updated root/var/.updated

# Bound without what is mounted beneath it, so the image holds neither /proc nor itself.
mount --bind root root/mnt
mount --bind "$output" root/media
inside mke2fs -q -t ext4 -E lazy_itable_init=0 -d /mnt /media/disk.raw 8G
cp root/boot/vmlinuz-* "$output/vmlinuz"
cp root/boot/initrd.img-* "$output/initrd"
