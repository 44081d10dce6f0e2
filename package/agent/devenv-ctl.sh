#!/bin/sh
# How the provider talks to the agent, through `docker exec`. Secrets and files come on standard input, never as arguments.
set -eu
umask 077

report=/run/devenv/report.json

is_fresh() { [ -n "$(find "$report" -mmin -1 2>/dev/null)" ]; }

# Waits up to 30 seconds for the report to hold some text. A container that is stopping ends the wait by ending.
await() {
  tries=0
  until grep -qsF "$1" "$report" && is_fresh; do
    if [ -e /run/devenv/stopping ]; then tries=20; else tries=$((tries + 1)); fi
    [ "$tries" -lt 120 ] || { echo "the agent did not answer" >&2 && exit 1; }
    # A busy host needs its processor for the agent.
    if [ "$tries" -lt 20 ]; then sleep 0.02; else sleep 0.3; fi
  done
}

case $1 in
report) is_fresh && cat "$report" ;;
await) await publicKey ;;
configure)
  await publicKey
  incoming=$(mktemp /var/lib/devenv/incoming.XXXXXX)
  trap 'rm -f "$incoming"' EXIT
  cat >"$incoming"
  # A connection that was cut leaves half a file.
  echo "$2  $incoming" | sha256sum --check --quiet
  sync "$incoming"
  mv "$incoming" /var/lib/devenv/config.json
  await "$2"
  cat "$report"
  ;;
request)
  # The key stays the same until its certificate arrives, so that a request can be repeated.
  key=/run/devenv/requested.key
  [ -s $key ] || openssl ecparam -name prime256v1 -genkey -noout -out $key
  openssl req -new -config /opt/devenv/request.cnf -key $key -subj "/O=system:nodes/CN=system:node:$2"
  ;;
register)
  shift
  echo "$*" >/run/devenv/first-images.new && mv /run/devenv/first-images.new /run/devenv/first-images
  cat >/run/devenv/credential.new && mv /run/devenv/credential.new /run/devenv/credential
  ;;
relay) exec node /opt/devenv/agent.mjs relay ;;
*) echo "unknown command: $1" >&2 && exit 2 ;;
esac
