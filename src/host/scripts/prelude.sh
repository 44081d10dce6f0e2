#!/bin/sh
# Sent ahead of every other script.

has() { command -v "$1" >/dev/null 2>&1; }

# One script at a time: a script keeps running when its SSH connection is cut, so the next must wait for it.
# The lock is on the docker binary, so that no lock file is left behind.
take_turn() {
  if has flock; then exec 9<"$(command -v docker)" && flock 9; fi
}

# A second lock, which image loads share, and which only the removal of images waits for. Arguments go to flock.
lock_images() { ! has flock || { exec 8<"$(command -v flock)" && flock "$@" 8; }; }

await_agent() {
  docker exec "$1" devenv-ctl await && return
  docker logs --tail 5 "$1" >&2
  exit 1
}

agent_images() {
  docker images --format '{{.Repository}}:{{.Tag}}' crossplane-devenv/agent | grep -E ':[0-9a-f]{16}$' || true
}

# Docker refuses to remove an image that a container uses.
remove_unused_agent_images() { agent_images | xargs -r docker rmi >/dev/null 2>&1 || true; }

# A data volume's first level is the agent's own empty folders. What cannot be read counts as data.
holds_data() {
  [ "${1%-data}" != "$1" ] || return 1
  ! stored=$(find "$(docker volume inspect --format '{{.Mountpoint}}' "$1")" -mindepth 2 -maxdepth 2) || [ -n "$stored" ]
}
