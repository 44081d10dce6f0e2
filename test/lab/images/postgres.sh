#!/bin/bash
# The entry point of the stand-in for the official PostgreSQL image. It reads the same variables and refuses the same
# mistakes. As there, initdb trusts every connection from loopback unless POSTGRES_INITDB_ARGS says otherwise.
set -euo pipefail
shopt -s nullglob
[[ $1 != -* ]] || set -- postgres "$@"
[ "$1" = postgres ] || exec "$@"

fail() {
  echo "error: $1" >&2
  exit 1
}

for name in POSTGRES_PASSWORD POSTGRES_USER POSTGRES_DB POSTGRES_INITDB_ARGS; do
  file=${name}_FILE
  [ -n "${!file:-}" ] || continue
  [ -z "${!name:-}" ] || fail "only one of $name and $file may be set"
  value=$(<"${!file}")
  export "$name=$value"
  unset "$file"
done
export POSTGRES_USER=${POSTGRES_USER:-postgres}
export POSTGRES_DB=${POSTGRES_DB:-$POSTGRES_USER}

mkdir -p "$PGDATA"
chmod 700 "$PGDATA" || true
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$PGDATA" /run/postgresql
  exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [ ! -s "$PGDATA/PG_VERSION" ]; then
  password=${POSTGRES_PASSWORD:-}
  [ -n "$password" ] || [ "${POSTGRES_HOST_AUTH_METHOD:-}" = trust ] || fail "a new database needs POSTGRES_PASSWORD"
  sql() { psql --no-psqlrc --no-password --set ON_ERROR_STOP=1 --username "$POSTGRES_USER" "$@"; }

  # The official image lets the shell split these, quotes and all.
  options=()
  eval "options=(${POSTGRES_INITDB_ARGS:-})"
  initdb --username "$POSTGRES_USER" --pwfile <(printf '%s\n' "$password") "${options[@]}"
  method=${POSTGRES_HOST_AUTH_METHOD:-$(postgres -C password_encryption "${@:2}")}
  echo "host all all all $method" >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"

  export PGPASSWORD=${PGPASSWORD:-$password}
  pg_ctl --wait --options "$(printf '%q ' "${@:2}" -c listen_addresses= -p "${PGPORT:-5432}")" start
  sql --dbname postgres --set name="$POSTGRES_DB" <<<"SELECT format('CREATE DATABASE %I', :'name')
    WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec"
  for file in /docker-entrypoint-initdb.d/*; do
    case $file in
      *.sh) bash -e "$file" ;;
      *.sql) sql --dbname "$POSTGRES_DB" --file "$file" ;;
    esac
  done
  pg_ctl --wait --mode fast stop
  unset PGPASSWORD
fi
exec "$@"
