#!/bin/sh
# All that a node needs, with nothing checked and nothing repaired. /opt/bare/files holds its settings.
set -eu
cp -r /opt/bare/files/. /
cat /run/bare/hosts >>/etc/hosts
setting() { cat "/run/bare/$1"; }
download() {
  /usr/local/bin/node -e 'http.get(process.argv[1], (body) => body.pipe(process.stdout))' "$(setting source)/$1" >"/var/$1"
  chmod +x "/var/$1"
}

containerd --config /run/devenv/containerd.toml &
download kubelet &
downloads=$!
if [ "$JOIN_WITH" = kubeadm ]; then
  download kubeadm &
  downloads="$downloads $!"
fi

ip link add wg0 type wireguard 2>/dev/null || wireguard-go wg0
wg setconf wg0 /run/bare/wireguard.conf
ip -batch /run/bare/routes
touch /run/link-is-up

for download in $downloads; do wait "$download"; done
until wg show wg0 latest-handshakes | grep -qv '\s0$' && [ -S /run/containerd/containerd.sock ]; do sleep 0.02; done

if [ "$JOIN_WITH" = kubeadm ]; then
  PATH=$PATH:/var kubeadm join --config /run/bare/kubeadm.json &
  # systemd would start the kubelet at this point.
  until [ -s /var/lib/kubelet/kubeadm-flags.env ]; do sleep 0.02; done
fi
exec xargs --arg-file="/run/bare/$JOIN_WITH-flags" /var/kubelet --oom-score-adj="$(cat /proc/self/oom_score_adj)"
