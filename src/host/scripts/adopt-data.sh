#!/bin/sh
# Moves folders, and then their record, from an earlier cluster's data volume to this node's. Each move is one rename.
# $1: the label that marks what is this node's. $2: the earlier volume. $3: this node's. The rest: paths in them.
set -eu
take_turn

docker volume create --label "$1" "$3" >/dev/null
from=$(docker volume inspect --format '{{.Mountpoint}}' "$2")
to=$(docker volume inspect --format '{{.Mountpoint}}' "$3")
shift 3
for path; do
  [ -d "$from/$path" ] || continue
  mkdir -p "$to/${path%/*}"
  mv -T "$from/$path" "$to/$path"
done
mv "$from/.kept.json" "$to/.kept.json"
