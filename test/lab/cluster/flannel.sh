#!/bin/bash
# A stand-in for flannel with its VXLAN backend and --ip-masq. Like flannel it dials the API server by its Service,
# binds flannel.1 to the default route's link, publishes that link's address on its Node, and puts pods on cni0.
# Unlike flannel it can take over from the stand-in for kindnet, and hands back when it is stopped.
set -euo pipefail
account=/var/run/secrets/kubernetes.io/serviceaccount
prefix=flannel.alpha.coreos.com
config=/etc/cni/net.d/10-flannel.conflist

api() {
  curl --fail --silent --show-error --max-time 5 --cacert $account/ca.crt \
    --header @<(echo "Authorization: Bearer $(<$account/token)") "https://$KUBERNETES_SERVICE_HOST/api/v1/$1" "${@:2}"
}

# One line for each node with a pod range: its name, that range, and what its flannel has published.
list_nodes() {
  api nodes | jq --raw-output --arg prefix $prefix '.items[] | select(.spec.podCIDR) | (.metadata.annotations // {}) as $said
    | [.metadata.name, .spec.podCIDR, $said[$prefix + "/public-ip"], ($said[$prefix + "/backend-data"] // "{}" | fromjson).VtepMAC]
    | join(" ")'
}

drop_chain() {
  iptables-save -t "$1" | sed -n "s/^-A \(.* -j $2\)$/-D \1/p" | xargs -rL1 iptables -t "$1"
  iptables -t "$1" -F "$2" 2>/dev/null && iptables -t "$1" -X "$2" || true
}

hand_back() {
  rm -f $config
  drop_chain nat FLANNEL-POSTRTG
  drop_chain filter FLANNEL-FWD
  ip link delete flannel.1 2>/dev/null || true
  [ -n "$(ip link show master cni0 2>/dev/null)" ] || ip link delete cni0 2>/dev/null || true
}

set_up_firewall() {
  drop_chain nat LAB-MASQUERADE
  iptables-restore --noflush <<END
*nat
:FLANNEL-POSTRTG -
-A POSTROUTING -j FLANNEL-POSTRTG
-A FLANNEL-POSTRTG -m mark --mark 0x4000/0x4000 -j RETURN
-A FLANNEL-POSTRTG -s $own -d $POD_SUBNET -j RETURN
-A FLANNEL-POSTRTG -s $POD_SUBNET -d $own -j RETURN
-A FLANNEL-POSTRTG ! -s $POD_SUBNET -d $own -j RETURN
-A FLANNEL-POSTRTG -s $POD_SUBNET ! -d 224.0.0.0/4 -j MASQUERADE --random-fully
-A FLANNEL-POSTRTG ! -s $POD_SUBNET -d $POD_SUBNET -j MASQUERADE --random-fully
COMMIT
*filter
:FLANNEL-FWD -
-A FORWARD -j FLANNEL-FWD
-A FLANNEL-FWD -s $POD_SUBNET -j ACCEPT
-A FLANNEL-FWD -d $POD_SUBNET -j ACCEPT
COMMIT
END
}

set_up_link() {
  local outer address
  outer=$(ip -json route show default | jq --raw-output '.[0].dev')
  address=$(ip -json -4 address show dev "$outer" | jq --raw-output '.[0].addr_info[0].local')
  mtu=$(($(<"/sys/class/net/$outer/mtu") - 50))
  ip link add flannel.1 mtu $mtu type vxlan id 1 dev "$outer" local "$address" dstport 8472 nolearning
  ip address add "${own%/*}/32" dev flannel.1
  ip link set flannel.1 up
  published=$(jq --null-input --arg prefix $prefix --arg address "$address" --arg mac "$(</sys/class/net/flannel.1/address)" \
    '{metadata: {annotations: ({"kube-subnet-manager": "true", "backend-type": "vxlan", "public-ip": $address,
      "backend-data": ({VNI: 1, VtepMAC: $mac} | tojson)} | with_entries(.key |= $prefix + "/" + .))}}')
}

# The network keeps kindnet's name and folder, so that no running pod's address is handed out again.
write_config() {
  jq --null-input --arg range "$own" --arg pods "$POD_SUBNET" --argjson mtu $mtu '{
    cniVersion: "0.3.1", name: "kindnet", plugins: [
      {type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, ipMasq: false, mtu: $mtu,
        ipam: {type: "host-local", dataDir: "/run/cni-ipam-state", routes: [{dst: $pods}], ranges: [[{subnet: $range}]]}},
      {type: "portmap", capabilities: {portMappings: true}}]}' >$config.new && mv $config.new $config
}

# Pods from before the switch are not on the bridge, so it answers for them.
answer_for_earlier_pods() {
  ip link show cni0 >/dev/null 2>&1 || ip link add cni0 mtu $mtu type bridge
  ip -json route show root "$own" |
    jq --raw-output '.[] | select(.dev | startswith("veth")) | "neighbour replace proxy \(.dst) dev cni0"' | ip -batch -
}

# As in flannel, an entry that cannot be made is only logged.
route_to_others() {
  local name range address mac
  while read -r name range address mac; do
    [ "$name" != "$NODE_NAME" ] && [ -n "$mac" ] || continue
    ip neighbour replace "${range%/*}" lladdr "$mac" dev flannel.1 nud permanent &&
      bridge fdb replace "$mac" dev flannel.1 dst "$address" self permanent &&
      ip route replace "$range" via "${range%/*}" dev flannel.1 onlink || echo "Cannot route to $name" >&2
  done <<<"$nodes"
  ip route show dev flannel.1 | while read -r range _; do
    [[ $nodes == *" $range "* ]] || ip route delete "$range" dev flannel.1
  done
}

trap 'hand_back; exit' TERM
hand_back
until nodes=$(list_nodes) && read -r _ own _ < <(grep "^$NODE_NAME " <<<"$nodes"); do sleep 1; done
set_up_link
set_up_firewall
until api "nodes/$NODE_NAME/status" --request PATCH --header "Content-Type: application/merge-patch+json" \
  --data "$published" >/dev/null; do sleep 1; done
answer_for_earlier_pods
write_config

routed=""
while true; do
  [ "$nodes" = "$routed" ] || route_to_others
  routed=$nodes
  sleep 4 &
  wait $!
  if latest=$(list_nodes); then nodes=$latest; fi
done
