import { expect, test } from "vitest";
import { firstImages } from "../../../src/provider/node-join/cluster/facts.ts";

const daemonSet = (namespace: string, name: string, image: string, init?: string) => ({
  apiVersion: "apps/v1",
  kind: "DaemonSet",
  metadata: { namespace, name },
  spec: { template: { spec: { containers: [{ image }], initContainers: init ? [{ image: init }] : undefined } } },
});

test("a node fetches the sandbox, kube-proxy and the CNI early, each once and by its full name, and nothing of a tenant's", () => {
  const daemonSets = [
    daemonSet("kube-system", "kube-proxy", "registry.k8s.io/kube-proxy:v1.34.3"),
    daemonSet("kube-flannel", "kube-flannel-ds", "flannel/flannel:v1", "flannel/flannel:v1"),
    daemonSet("kube-system", "kindnet", "--not an image"),
    daemonSet("kube-system", "devenv-gateway", "localhost:30500/gateway:1"),
    daemonSet("tenant", "kindnet", "example.com/huge:1"),
  ];
  expect(firstImages(daemonSets, "registry.k8s.io/pause:3.10")).toEqual([
    "registry.k8s.io/pause:3.10",
    "registry.k8s.io/kube-proxy:v1.34.3",
    "docker.io/flannel/flannel:v1",
  ]);
});
