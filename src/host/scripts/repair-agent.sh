#!/bin/sh
# Repairs what can be changed without replacing the container, and makes sure that it runs.
# $1: the container. The rest: arguments for `docker update`.
set -eu

container=$1
shift
docker update "$@" "$container" >/dev/null
case $(docker inspect --format '{{.State.Status}}' "$container") in
paused) docker unpause "$container" >/dev/null ;;
running) docker exec "$container" devenv-ctl await || docker restart "$container" >/dev/null ;;
*) docker restart "$container" >/dev/null ;;
esac
await_agent "$container"
