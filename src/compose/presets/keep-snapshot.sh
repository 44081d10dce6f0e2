#!/bin/sh
# With appendonly on, Redis ignores its snapshot, and starts empty if it has no append-only file.
# So on the first such start the snapshot becomes that file. Usage: keep-snapshot.sh FOLDER
set -eu
cd "$1"
[ ! -e .appendonly ] || exit 0

find . -name appendonlydir\* -prune -o -name '*.rdb' ! -name 'temp-*' -type f -print | while read -r snapshot; do
  folder=${snapshot%/*}
  if find "$folder" -maxdepth 2 -name '*.aof' -newer "$snapshot" | grep -q .; then continue; fi
  cp "$snapshot" "$folder/appendonly.new"
  # An older log is from a time when appendonly was on before. It is kept, out of the server's sight.
  [ ! -d "$folder/appendonlydir" ] || mv "$folder/appendonlydir" "$folder/appendonlydir.$(date +%s)"
  mv "$folder/appendonly.new" "$folder/appendonly.aof"
done
touch .appendonly
