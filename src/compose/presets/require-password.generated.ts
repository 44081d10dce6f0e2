// Generated from src/compose/presets/require-password.sh by `npm run generate`.
// prettier-ignore
export const REQUIRE_PASSWORD = "set -eu\nrules=$PGDATA/pg_hba.conf\n[ -f \"$rules\" ] || exit 0\nmethod=$(awk '$1 $2 $3 $4 == \"hostallallall\" && NF == 5 { print $5; exit }' \"$rules\")\nmethod=${method:-md5}\nloopback='^(host +(all|replication) +all +(127\\.0\\.0\\.1/32|::1/128) +)trust *$'\nif [ \"$method\" != trust ] && grep -Eq \"$loopback\" \"$rules\"; then\nsed -Ei \"s,$loopback,\\\\1$method,\" \"$rules\"\necho \"Connections from loopback now need a password ($method).\"\nfi";
