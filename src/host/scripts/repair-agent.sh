#!/bin/sh
# Puts right what can be changed on a container in place, and has it running.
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
