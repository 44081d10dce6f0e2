// Generated from src/compose/presets/require-password.sh by `npm run generate`.
// prettier-ignore
export const REQUIRE_PASSWORD = "set -eu\nrules=$PGDATA/pg_hba.conf\n[ -f \"$rules\" ] && [ \"${POSTGRES_HOST_AUTH_METHOD:-}\" != trust ] || exit 0\nmethod=md5\nif grep -q '^host all all all scram-sha-256$' \"$rules\"; then method=scram-sha-256; fi\ntrusting='^(host +(all|replication) +all +(127\\.0\\.0\\.1/32|::1/128|all) +)trust *$'\nif grep -Eq \"$trusting\" \"$rules\"; then\nsed -Ei \"s,$trusting,\\\\1$method,\" \"$rules\"\necho \"Connections over TCP now need a password.\"\nfi";
