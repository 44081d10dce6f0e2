#!/bin/bash
# The kubelet of a home node.
set -euo pipefail
until [ -e /etc/kubernetes/kubelet.conf ] && [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done

/etc/lab/kubelet-settings
exec kubelet --config /etc/kubernetes/kubelet.json --kubeconfig /etc/kubernetes/kubelet.conf \
  --oom-score-adj="$(</proc/self/oom_score_adj)"
