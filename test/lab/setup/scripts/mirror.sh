#!/bin/bash
# mirror.sh FOLDER DEBIAN SET...: a repository with all that each set of packages needs. A set is for installing on top
# of DEBIAN, unless its first word is an architecture: then it is for unpacking into an empty folder.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/overlay.sh"
repository=$1 debian=$2
shift 2
cd "$repository/.."
mkdir changes
mount_root changes "$debian"
for file in /etc/hosts /etc/resolv.conf; do mount --bind "$file" "root$file"; done

architectures=amd64
[[ " $* " != *" arm64 "* ]] || architectures=amd64,arm64
inside apt-get update --error-on=any -o APT::Architectures=$architectures
install -D -m 644 lists/*_InRelease "$repository/dists/trixie/InRelease"

# apt asks for an index by the hash in the signed release, and checks it.
read -r _ mirror < <(grep ^URIs: root/etc/apt/sources.list.d/debian.sources)
for architecture in ${architectures/,/ }; do
  index=main/binary-$architecture
  hash=$(awk -v file="$index/Packages.xz" 'length($1) == 64 && $3 == file { print $1 }' lists/*_InRelease)
  index=dists/trixie/$index
  inside /usr/lib/apt/apt-helper download-file "$mirror/$index/by-hash/SHA256/$hash" "/tmp/$hash" "SHA256:$hash"
  install -D -m 644 "root/tmp/$hash" "$repository/$index/by-hash/SHA256/$hash"
  ln "$repository/$index/by-hash/SHA256/$hash" "$repository/$index/Packages.xz"
done

for set; do
  read -ra packages <<<"$set"
  if [[ ${packages[0]} = a??64 ]]; then
    packages=(-oAPT::Architecture{,s}"=${packages[0]}" -oDir::State::status=/dev/null "${packages[@]:1}")
  fi
  download=(apt-get install -qq --no-install-recommends -o Acquire::Retries=3 "${packages[@]}")
  wanted=$(inside "${download[@]}" --print-uris)
  inside "${download[@]}" --download-only
  while read -r url file _; do
    [ -n "$url" ] || continue
    path=pool/${url#*/pool/}
    path=${path%\'}
    install -D -m 644 "archives/archives/$file" "$repository/$(printf %b "${path//%/\\x}")"
  done <<<"$wanted"
done
