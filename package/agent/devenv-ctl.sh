#!/bin/sh
# How the provider talks to the agent, through `docker exec`. Secrets and files come on standard input, never as arguments.
set -eu
umask 077

report=/run/devenv/report.json

is_fresh() { [ -n "$(find "$report" -mmin -1 2>/dev/null)" ]; }

# Waits up to 30 seconds for the report to hold some text.
await() {
  tries=0
  until grep -qsF "$1" "$report" && is_fresh; do
    tries=$((tries + 1))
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
register)
  shift
  echo "$*" >/run/devenv/first-images.new && mv /run/devenv/first-images.new /run/devenv/first-images
  cat >/run/devenv/token.new && mv /run/devenv/token.new /run/devenv/token
  ;;
relay) exec node /opt/devenv/agent.mjs relay ;;
*) echo "unknown command: $1" >&2 && exit 2 ;;
esac
