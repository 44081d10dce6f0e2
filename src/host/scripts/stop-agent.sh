#!/bin/sh
# Stops a node's container, which first gives its pods their grace period.
# $1: the label that marks what is this node's.
set -eu

has docker || exit 0
take_turn
containers=$(docker ps --all --quiet --filter "label=$1")
for container in $containers; do docker stop "$container" >/dev/null; done
