#!/bin/sh
# Tells this machine from its clones, which may share its host key and /etc/machine-id.
uname -n
cat /proc/sys/kernel/random/boot_id 2>/dev/null || true
