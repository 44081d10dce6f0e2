#!/bin/sh
# check.sh [PORT]: uses the shop on this machine's port, and fails unless every service does its part.
set -eu
shop=http://127.0.0.1:${1:-8080}

# expect PATH TEXT: waits up to a minute for the answer to hold that text.
expect() {
  tries=0
  until curl --silent --max-time 5 "$shop$1" | grep --quiet --fixed-strings -- "$2"; do
    tries=$((tries + 1))
    [ "$tries" -lt 300 ] || { echo "$1 does not show $2" >&2 && exit 1; }
    sleep 0.2
  done
}

expect / '<title>Shop</title>'
expect /api/motto "Everything under \$30"
expect /api/products '{"name": "teapot", "price": 18}'
order=$(curl --silent --fail --data teapot "$shop/api/orders")
expect /api/orders "{\"id\": $order, \"product\": \"teapot\", \"shipped\": true}"
echo "Order $order is shipped."
