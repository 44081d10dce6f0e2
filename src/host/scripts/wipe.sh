#!/bin/sh
# Lists what is ours as "kind name state node" lines. remove-agent.sh does the removing, one node at a time.
# $1: the key of the label that marks a node's things. $2: --remove-images first removes unused agent images.
set -eu

# Each environment's key in anybody's authorized_keys, as "key user environment type key".
{ getent passwd 2>/dev/null || cat /etc/passwd; } | while IFS=: read -r user _ _ _ _ home _; do
  file=$home/.ssh/authorized_keys
  if [ ! -f "$file" ] || [ ! -r "$file" ]; then continue; fi
  grep -a '^ssh-ed25519 [^ ]* crossplane-devenv:' "$file" | while read -r type key mark _; do
    printf 'key %s %s %s %s\n' "$user" "${mark#*:}" "$type" "$key"
  done
done

has docker || exit 0
if [ "${2-}" = --remove-images ]; then remove_unused_agent_images; fi

docker ps --all --filter "label=$1" --format "container {{.Names}} {{.State}} {{.Label \"$1\"}}"

volumes=$(docker volume ls --quiet --filter "label=$1")
for volume in $volumes; do
  state=disposable
  if holds_data "$volume"; then state=data; fi
  docker volume inspect --format "volume {{.Name}} $state {{index .Labels \"$1\"}}" "$volume"
done

for image in $(agent_images); do
  users=$(docker ps --all --quiet --filter "ancestor=$image")
  if [ -n "$users" ]; then echo "image $image used"; else echo "image $image unused"; fi
done
