#!/bin/sh
# Replaces this node's container.
# $1: the label that marks what is this node's. $2, $3: its volumes. $4: its name.
# The rest: arguments for `docker create`.
set -eu
take_turn

label=$1
docker volume create --label "$label" "$2" >/dev/null
docker volume create --label "$label" "$3" >/dev/null
name=$4
shift 4

# The first release's agent lets its pods be killed. It borrows the program that stops them from the new container.
stop_pods_of_first_release() {
  docker unpause "$1" >/dev/null 2>&1 || true
  docker exec "$1" test ! -e /opt/devenv/stop-pods.mjs 2>/dev/null || return 0
  docker cp "$new:/opt/devenv/stop-pods.mjs" - | docker exec --interactive "$1" tar -xf - -C /run/devenv &&
    docker exec "$1" node /run/devenv/stop-pods.mjs
}

# Made before the old one goes, under another name, so that a mistake in the arguments costs nothing.
old=$(docker ps --all --quiet --filter "label=$label")
new=$(docker create "$@")
for container in $old; do
  # A container that ends meanwhile has no pods left to stop.
  stop_pods_of_first_release "$container" >/dev/null 2>&1 || true
  docker stop "$container" >/dev/null
  # The first release left minikube's volumes in the container itself.
  if docker diff "$container" | grep -q '^A /tmp/hostpath-provisioner/'; then
    docker cp "$container:/tmp/hostpath-provisioner" - | docker cp --archive - "$new:/devenv-data"
  fi
  docker rm --force "$container" >/dev/null
done
docker rename "$new" "$name" || { docker rm "$new" >/dev/null && exit 1; }
docker start "$new" >/dev/null || { docker rm --force "$new" >/dev/null && exit 1; }

await_agent "$new"
