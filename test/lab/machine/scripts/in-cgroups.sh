#!/bin/sh
# in-cgroups.sh LIST MACHINE COMMAND...: runs COMMAND in MACHINE's cgroup beneath each cgroup in the file LIST.
set -eu
while IFS= read -r group; do
  # With cgroup v2, a machine that has booted holds its processes in a leaf.
  if [ -d "$group/$2/init" ]; then group=$group/$2/init; else group=$group/$2; fi
  echo $$ >"$group/cgroup.procs"
done <"$1"
shift 2
# Nothing in the lab may reboot the computer, load a module, set the clock, or reach its hardware, log or consoles.
exec setpriv --bounding-set=-sys_boot,-sys_module,-sys_time,-sys_rawio,-syslog,-sys_tty_config "$@"
