#!/bin/sh
# Removes a node's container and volumes. Prints the name of each volume kept.
# $1: the label that marks what is this node's. $2: Retain keeps a data volume that holds anything.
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
  if [ "$2" = Retain ] && holds_data "$volume"; then echo "$volume"; else docker volume rm "$volume" >/dev/null; fi
done
