#!/bin/sh
# Gives the agent image the local name $1: by pulling $2 if that is given, or else from standard input.
set -eu
lock_images -s

if [ $# -eq 1 ]; then
  docker load --quiet >/dev/null
elif docker image inspect -- "$2" >/dev/null 2>&1; then
  docker tag -- "$2" "$1"
else
  docker pull --quiet -- "$2" >/dev/null
  docker tag -- "$2" "$1"
  docker rmi -- "$2" >/dev/null
fi
docker image inspect --format '{{.Id}}' "$1"
