import { expect, test } from "vitest";
import { podRangesOf, readClusterFacts, type ClusterFacts } from "../../../src/provider/node-join/cluster/facts.ts";

const KIND = {
  "kubeadm-config/ClusterConfiguration":
    "controlPlaneEndpoint: kind-control-plane:6443\nnetworking: {podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/16}",
  "kubelet-config/kubelet": "clusterDNS: [10.96.0.10]\nclusterDomain: corp.internal",
  "kube-proxy/config.conf": "conntrack: {maxPerCore: 0}",
  "kube-proxy/kubeconfig.conf": "clusters: [{cluster: {server: 'https://kind-control-plane:6443'}}]",
};

function read(values: Record<string, string>, addresses = ["172.18.0.2"], previous?: ClusterFacts) {
  return readClusterFacts({
    configMapValue: (name, key) => (name === "kube-root-ca.crt" ? "the CA" : values[`${name}/${key}`]),
    apiSlice: {
      metadata: { name: "kubernetes" },
      endpoints: addresses.map((address) => ({ addresses: [address] })),
      ports: addresses.length > 0 ? [{ port: 6443 }] : null,
    },
    dnsService: { metadata: { name: "kube-dns" }, spec: { clusterIP: "10.43.0.10" } },
    previous,
  });
}

test("kind", () => {
  expect(read(KIND)).toMatchObject({
    api: { address: "172.18.0.2", port: 6443, names: ["kind-control-plane"], caCertificate: "the CA" },
    dns: { addresses: ["10.96.0.10"], domain: "corp.internal" },
    podRange: "10.244.0.0/16",
    serviceRange: "10.96.0.0/16",
    proxySetsConntrack: false,
  });
});

test("plain kubeadm is known by its address, and its kube-proxy sets conntrack", () => {
  const facts = read({
    "kube-proxy/config.conf": "clusterCIDR: 10.32.0.0/12\nconntrack: {maxPerCore: null}",
    "kube-proxy/kubeconfig.conf": "clusters: [{cluster: {server: 'https://192.0.2.5:6443'}}]",
  });
  expect(facts).toMatchObject({ api: { names: [] }, podRange: "10.32.0.0/12", proxySetsConntrack: true });
});

test("k3s has none of those ConfigMaps", () => {
  expect(read({})).toMatchObject({
    dns: { addresses: ["10.43.0.10"], domain: "cluster.local" },
    proxySetsConntrack: false,
  });
});

test.each(["conntrack: {maxPerCore: [", "a: b: c\n\t- d", "just words"])("the mistake %j stops nothing", (text) => {
  expect(read({ ...KIND, "kube-proxy/config.conf": text }).api).toEqual(read(KIND).api);
});

test("the API server's address stays while it restarts, and changes when it moves", () => {
  const before = read(KIND, ["172.18.0.5"]);
  expect(read(KIND, [], before).api).toEqual(before.api);
  expect(read(KIND, ["172.18.0.2", "172.18.0.5"], before).api).toEqual(before.api);
  expect(read(KIND, ["172.18.0.2"], before).api?.address).toBe("172.18.0.2");
});

test.each([
  [
    "search ns.svc.cluster.local svc.cluster.local cluster.local lan corp.example\nnameserver 10.96.0.10",
    ["lan", "corp.example"],
  ],
  ["search ns.svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5", undefined],
  ["search outside-a-pod.example", undefined],
])("the home nodes' search domains in %j are %j", (resolvConf, searches) => {
  expect(readClusterFacts({ configMapValue: () => undefined, resolvConf }).dns.searches).toEqual(searches);
});

test("pod ranges are the published one, and the /16 around any node outside it", () => {
  const nodes = ["10.42.1.0/24", "10.42.0.0/24", "10.244.3.0/24", undefined].map((podCIDR) => ({
    metadata: { name: "node" },
    spec: { podCIDR },
  }));
  expect(podRangesOf("10.244.0.1/17", nodes)).toEqual(["10.244.0.0/17", "10.42.0.0/16"]);
  expect(podRangesOf(undefined, nodes)).toEqual(["10.244.0.0/16", "10.42.0.0/16"]);
});
