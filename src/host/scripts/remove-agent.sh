#!/bin/sh
# Removes a node's container and volumes, and agent images that nothing uses. Prints the name of each volume kept.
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

# A load that has all its bytes goes on without its connection, and would put the image back.
tries=0
until lock_images -n || [ "$tries" -ge 120 ]; do
  tries=$((tries + 1))
  sleep 1
done
remove_unused_agent_images
