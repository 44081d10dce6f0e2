#!/bin/sh
# With appendonly on, Redis ignores its snapshot, and starts empty if it has no append-only file.
# So on the first such start the newest snapshot becomes that file. Usage: keep-snapshot.sh FOLDER
set -eu
cd "$1"
# Named like a snapshot, because newer images take over a folder only if it holds nothing else.
done=.appendonly.rdb
[ ! -e "$done" ] || exit 0

find . \( -name 'appendonly*' -o -name '*.aof' -o -name 'temp-*' -o -name lost+found \) -prune -o -type f -print |
  while read -r snapshot; do
    folder=${snapshot%/*}
    head -c 5 "$snapshot" | grep -q REDIS || continue
    if find "$folder" -maxdepth 2 -name lost+found -prune -o -name '*.aof' -newer "$snapshot" -print | grep -q .; then
      continue
    fi
    cp -p "$snapshot" "$folder/appendonly.new"
    # An older log is from a time when appendonly was on before. It is kept, out of the server's sight.
    [ ! -d "$folder/appendonlydir" ] || mv "$folder/appendonlydir" "$folder/appendonlydir.$(date +%s)"
    mv "$folder/appendonly.new" "$folder/appendonly.aof"
  done
touch "$done"
