#!/bin/sh
# unpack.sh FOLDER STATUS PACKAGE...: unpacks Debian's packages for TARGETARCH into FOLDER, with each of their
# dependencies that the dpkg status file STATUS does not list. They come from APT_MIRROR, if that is set.
# None of their programs or scripts runs, so any architecture builds without emulation.
set -eu
folder=$1
cat "$2" >/tmp/status
shift 2

if [ -n "${APT_MIRROR:-}" ]; then
  rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
  echo "deb $APT_MIRROR trixie main" >/etc/apt/sources.list
fi
for_target() {
  apt-get -o "APT::Architecture=$TARGETARCH" -o "APT::Architectures=$TARGETARCH" -o Dir::State::status=/tmp/status "$@"
}
for_target update --error-on=any
for_target install --download-only --yes --no-install-recommends "$@"

# Scanners read the list of packages from this folder, as in distroless images.
mkdir -p "$folder/var/lib/dpkg/status.d" "$folder/usr/local/bin"
cd "$folder"
for archive in /var/cache/apt/archives/*.deb; do
  dpkg-deb --extract "$archive" .
  name=${archive##*/}
  { dpkg-deb --field "$archive" && echo "Status: install ok installed"; } >"var/lib/dpkg/status.d/${name%%_*}"
done

find usr/share -path 'usr/share/doc/*' -type f ! -name copyright -delete
rm -rf usr/share/info usr/share/locale usr/share/man usr/lib/*/gconv
# A host's AppArmor profiles attach by path, also in a container. Ubuntu's for /usr/bin/wg would deny it our key.
if [ -e usr/bin/wg ]; then mv usr/bin/wg usr/local/bin/; fi
