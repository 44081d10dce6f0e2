#!/bin/sh
# Removes a node's container and volumes. Prints the name of each volume kept.
# $1: the label that marks what is this node's. $2: Retain keeps a data volume that holds anything.
# $3, if given: the record to leave there, which no longer lists what was handed over.
set -eu

has docker || exit 0
take_turn
containers=$(docker ps --all --quiet --filter "label=$1")
for container in $containers; do
  # Pods that were not drained get their grace period here.
  docker stop "$container" >/dev/null
  docker rm --force "$container" >/dev/null
done

volumes=$(docker volume ls --quiet --filter "label=$1")
for volume in $volumes; do
  if [ "$2" != Retain ] || ! holds_data "$volume"; then
    docker volume rm "$volume" >/dev/null
    continue
  fi
  echo "$volume"
  record=$(docker volume inspect --format '{{.Mountpoint}}' "$volume")/.kept.json
  # A full disk must not keep the node from leaving.
  [ -z "${3-}" ] || (umask 077 && printf %s "$3" >"$record.new" && mv "$record.new" "$record") || true
done
