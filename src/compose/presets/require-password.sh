#!/bin/sh
# By default initdb trusts connections from loopback, which is where a port-forward arrives. And data that was made
# with POSTGRES_HOST_AUTH_METHOD=trust goes on trusting everyone when that variable is gone.
# This has those rules ask for the password. The socket's rule and the user's own stay as they are.
set -eu
rules=$PGDATA/pg_hba.conf
[ -f "$rules" ] && [ "${POSTGRES_HOST_AUTH_METHOD:-}" != trust ] || exit 0

# md5 asks for a password however it is stored: the server uses SCRAM where it can.
method=md5
if grep -q '^host all all all scram-sha-256$' "$rules"; then method=scram-sha-256; fi
trusting='^(host +(all|replication) +all +(127\.0\.0\.1/32|::1/128|all) +)trust *$'
if grep -Eq "$trusting" "$rules"; then
  sed -Ei "s,$trusting,\\1$method," "$rules"
  echo "Connections over TCP now need a password."
fi
