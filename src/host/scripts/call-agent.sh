#!/bin/sh
# $1: the container. The rest: a command for its devenv-ctl, which also gets standard input.
container=$1
shift
docker exec --interactive "$container" devenv-ctl "$@" && exit
status=$?

# Some settings make the agent restart its container, which kills the command that brought them.
[ "$1" = configure ] && [ "$status" -eq 137 ] || exit "$status"
tries=0
# Docker prints some of its own failures on standard output.
until report=$(docker exec "$container" devenv-ctl report 2>/dev/null); do
  tries=$((tries + 1))
  [ "$tries" -lt 100 ] || { echo "the agent did not come back from its restart" >&2 && exit 1; }
  sleep 0.2
done
printf '%s\n' "$report"
