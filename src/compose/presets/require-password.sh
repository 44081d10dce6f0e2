#!/bin/sh
# By default initdb trusts connections from loopback, which is where a port-forward arrives.
# This gives them the method that connections from other addresses have. The socket stays as it is.
set -eu
rules=$PGDATA/pg_hba.conf
[ -f "$rules" ] || exit 0

# md5 asks for a password however it is stored: the server uses SCRAM where it can.
method=$(awk '$1 $2 $3 $4 == "hostallallall" && NF == 5 { print $5; exit }' "$rules")
method=${method:-md5}
loopback='^(host +(all|replication) +all +(127\.0\.0\.1/32|::1/128) +)trust *$'
if [ "$method" != trust ] && grep -Eq "$loopback" "$rules"; then
  sed -Ei "s,$loopback,\\1$method," "$rules"
  echo "Connections from loopback now need a password ($method)."
fi
