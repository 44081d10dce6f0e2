#!/bin/sh
# Runs before a workload's containers, and fails if a volume is not the folder that the workload used before.
# The mark is an extended attribute, because initdb and others refuse a folder that holds a stranger's file.
# Usage: check-volumes.sh FOLDER REPORT [NAME IDENTITY EXPECTED:TOKEN]...
set -eu
root=$1 report=$2 attribute=user.devenv.volume status=0
shift 2
while [ $# -gt 0 ]; do
  name=$1 folder=$root/$1 identity=$2 expected=${3%:*} token=${3#*:}
  shift 3
  # A file, or a folder that is closed to us, is not one that the kubelet has just made.
  if [ ! -d "$folder" ] || ! (true <"$folder") 2>/dev/null; then
    found=filled
  else
    found=new
    if find "$folder" -mindepth 1 -maxdepth 1 ! -name lost+found | grep -q .; then found=filled; fi
    if getfattr -n "$attribute" "$folder" 2>/dev/null | grep -qF "\"$identity\""; then found=marked; fi
    case $expected:$found in
      *:marked) ;;
      new:* | filled:filled) if setfattr -n "$attribute" -v "$identity" "$folder"; then found=marked; fi ;;
      pending:*) found=pending status=1 ;;
      *) found=missing status=1 ;;
    esac
  fi
  echo "$name $found:$token" | tee -a "$report"
done
exit "$status"
