import type { DaemonSet } from "../../../src/kube/resources.ts";

/** A CNI's DaemonSet, as its own manifest has it, that runs on one node. */
export const cniDaemonSet = (name: string, image: string, pod: object = {}, nodes = 1) =>
  ({
    metadata: { name, namespace: "kube-system" },
    spec: {
      selector: {},
      template: {
        spec: {
          hostNetwork: true,
          containers: [{ name: "main", image }],
          volumes: [{ name: "cni", hostPath: { path: "/etc/cni/net.d" } }],
          ...pod,
        },
      },
    },
    status: { desiredNumberScheduled: nodes },
  }) as DaemonSet;

export const KINDNET = cniDaemonSet("kindnet", "docker.io/kindest/kindnetd:v1");
export const CILIUM = cniDaemonSet("cilium", "quay.io/cilium/cilium:v1");
