#!/bin/sh
# Removes the agent images that no container uses.
set -eu

has docker || exit 0
take_turn
# A `docker load` that has all its input continues after its connection is cut, and would put the image back.
tries=0
until lock_images -n || [ "$tries" -ge 120 ]; do
  tries=$((tries + 1))
  sleep 1
done
remove_unused_agent_images
