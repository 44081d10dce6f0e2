#!/bin/sh
# Runs in the pod of `data import`, whose working folder has each volume at volumes/NAME.
#   import.sh stage NAME          unpacks that volume's part of the archive on standard input, beside its files
#   import.sh discard NAME        removes what was unpacked
#   import.sh replace NAME MARK   puts it in their place
set -eu
volume=volumes/$2
staging=$volume/.devenv-import
attribute=user.devenv.volume

[ "$1" != discard ] || exec rm -rf "$staging"

if [ "$1" = stage ]; then
  rm -rf "$staging"
  mkdir "$staging"
  tar -x --numeric-owner -C "$staging" "$volume" || { rm -rf "$staging" && exit 1; }
  exit
fi

new=$staging/$volume
[ -d "$new" ]
rm -rf "$new/.devenv-import"
# Without its mark, a folder that is half replaced does not pass for the data. Not every file system has one.
setfattr -x "$attribute" "$volume" 2>/dev/null || true
find "$volume" -mindepth 1 -maxdepth 1 ! -name .devenv-import -exec rm -rf {} +
find "$new" -mindepth 1 -maxdepth 1 -exec sh -c 'mv "$@" "$0"' "$volume" {} +
chown "$(stat -c %u:%g "$new")" "$volume"
chmod "$(stat -c %a "$new")" "$volume"
rm -rf "$staging"
sync -f "$volume"
setfattr -n "$attribute" -v "$3" "$volume" 2>/dev/null || true
