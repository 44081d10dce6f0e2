#!/bin/sh
# runc, except that even a privileged container finds the settings of the whole computer read-only.
set -eu
previous=""
for argument; do
  if [ "$previous" = --bundle ]; then
    jq --compact-output '.linux.readonlyPaths +=
      ["/proc/sys/" + ("abi", "debug", "dev", "fs", "kernel", "user", "vm")] +
      ["/proc/bus", "/proc/irq", "/proc/sysrq-trigger", "/sys/module", "/sys/kernel"]
      # Docker asks for the console, which the lab may not open.
      | del(.linux.resources.devices[]? | select(.major == 5 and .minor == 1))' \
      "$argument/config.json" >"$argument/guarded.json"
    mv "$argument/guarded.json" "$argument/config.json"
  fi
  previous=$argument
done
exec /usr/sbin/runc "$@"
