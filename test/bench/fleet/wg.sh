#!/bin/sh
# Runs Debian's wg on Debian's libc, which may be newer than the machine's.
for loader in "$DEBIAN"/usr/lib/*/ld-linux*.so.*; do break; done
exec "$loader" --library-path "${loader%/*}" "$WIREGUARD_TOOLS/usr/bin/wg" "$@"
