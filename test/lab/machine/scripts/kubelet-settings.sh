#!/bin/bash
# The kubelet insists on these settings of the whole computer, so it is shown stand-ins that already have them.
set -euo pipefail
for setting in vm/{overcommit_memory=1,panic_on_oom=0} kernel/{panic=10,panic_on_oops=1} \
  kernel/keys/{root_maxkeys=1000000,root_maxbytes=25000000}; do
  path=${setting%=*}
  file=/run/${path##*/}
  [ ! -e "$file" ] || continue
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/$path"
done
