#!/bin/sh
# What changes the built-in registry's files. A command runs it in the registry's pod, so no writer runs at rest.
#   write.sh serve     takes pushes on the loopback port that its log names, until standard input ends
#   write.sh collect   frees the layers that no image has, and what interrupted pushes left
set -eu
data=/var/lib/registry
export REGISTRY_HTTP_ADDR=127.0.0.1:0 REGISTRY_LOG_LEVEL=info

if [ "$1" = serve ]; then
  command=serve
  exec 3<&0
  # This also keeps standard error open. containerd ends the input as soon as either output closes.
  { cat >/dev/null || true; kill "$$"; } <&3 &
  exec 2>&1
else
  command=garbage-collect
  find "$data" -type d -name _uploads -prune -exec rm -rf {} +
fi

exec registry "$command" /dev/stdin <<CONFIG
version: 0.1
log: {accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: $data}, delete: {enabled: true}}
CONFIG
