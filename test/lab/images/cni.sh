#!/bin/bash
# A stand-in for kindnet, and as strict: it dials the control plane by name, ships no plugins, routes every other
# node's pod range by way of that node's InternalIP, and dies when a route cannot be added. It is as slow, too:
# kindnet's first pass comes before its cache has filled, so it writes no configuration for ten seconds.
set -euo pipefail
trap exit TERM
account=/var/run/secrets/kubernetes.io/serviceaccount

# One line for each node with a pod range: its InternalIP and that range.
list_nodes() {
  curl --fail --silent --show-error --max-time 5 --cacert $account/ca.crt \
    --header @<(echo "Authorization: Bearer $(<$account/token)") "https://$CONTROL_PLANE_ENDPOINT/api/v1/nodes" |
    jq --raw-output '.items[] | select(.spec.podCIDR)
      | "\(first(.status.addresses[]? | select(.type == "InternalIP")).address) \(.spec.podCIDR)"'
}

masquerade() {
  iptables -t nat -S LAB-MASQUERADE >/dev/null 2>&1 && return
  iptables-restore --noflush <<END
*nat
:LAB-MASQUERADE -
-A LAB-MASQUERADE -d $POD_SUBNET -j RETURN
-A LAB-MASQUERADE -j MASQUERADE
-A POSTROUTING -m addrtype ! --dst-type LOCAL -j LAB-MASQUERADE
COMMIT
END
}

write_config() {
  local file=/etc/cni/net.d/10-kindnet.conflist
  [ "$1" != "$configured" ] || return 0
  jq --null-input --arg range "$1" --argjson mtu "$(</sys/class/net/eth0/mtu)" '{
    cniVersion: "0.3.1", name: "kindnet", plugins: [
      {type: "ptp", ipMasq: false, mtu: $mtu, ipam: {type: "host-local", dataDir: "/run/cni-ipam-state",
        routes: [{dst: "0.0.0.0/0"}], ranges: [[{subnet: $range}]]}},
      {type: "portmap", capabilities: {portMappings: true}}]}' >$file.new && mv $file.new $file && configured=$1
}

reconcile() {
  local address range
  while read -r address range; do
    if [ "$address" = "$HOST_IP" ]; then
      write_config "$range" || return
    elif [ -n "$range" ] && [ -z "$(ip route show "$range" via "$address")" ]; then
      ip route replace "$range" via "$address" || return
    fi
  done <<<"$nodes"
}

configured="" nodes=""
while true; do
  masquerade
  sleep 10 &
  wait $!
  # Like an informer's cache, the last list serves while the API server is away.
  if latest=$(list_nodes); then nodes=$latest; fi
  for attempt in 0 1 2 3 4 5; do
    [ "$attempt" -lt 5 ] || { echo "Cannot reconcile the routes after five tries" >&2 && exit 1; }
    reconcile && break
    sleep "$attempt"
  done
done
