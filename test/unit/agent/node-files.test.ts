import { expect, test } from "vitest";
import * as files from "../../../src/agent/node-files.ts";
import * as paths from "../../../src/agent/paths.ts";
import type { NodeConfig } from "../../../src/api/agent.ts";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../../../src/api/labels.ts";

const node: NodeConfig = {
  name: "nuc.shop.alice",
  version: "v1.34.3",
  binarySource: "https://mirror.example",
  pauseImage: "registry.k8s.io/pause:3.10",
  registryMirrors: [{ registry: "docker.io", endpoints: ["http://b.example:5000", "https://a.example"] }],
  api: { address: "172.18.0.2", port: 6443, names: ["kind-control-plane"], caCertificate: "the CA" },
  dns: { addresses: ["10.96.0.10"], domain: "cluster.local" },
  reserved: { cpu: "4000m" },
};
const kubeletFile = (path: string) => JSON.parse(files.kubeletFiles(node)[path]!);

test("the kubelet lets in no stranger, and registers already tainted", () => {
  expect(kubeletFile(paths.KUBELET_CONFIG_FILE)).toMatchObject({
    authentication: { anonymous: { enabled: false }, x509: { clientCAFile: paths.CA_FILE } },
    authorization: { mode: "Webhook" },
    rotateCertificates: true,
    clusterDNS: ["10.96.0.10"],
    systemReserved: { cpu: "4000m" },
    registerWithTaints: [{ key: UNPROVEN_TAINT, effect: "NoSchedule" }],
  });
  expect(files.kubeletArguments({ ...node, labels: { tier: "gold" } }, "10.222.0.1", "0")).toEqual(
    expect.arrayContaining([
      "--hostname-override=nuc.shop.alice",
      "--node-ip=10.222.0.1",
      `--node-labels=tier=gold,${JOINED_LABEL}=true`,
    ]),
  );
});

test("the kubelet checks the API server, and has no login but its certificate", () => {
  const cluster = { server: "https://172.18.0.2:6443", "certificate-authority": paths.CA_FILE };
  const user = { "client-certificate": paths.CERTIFICATE_FILE, "client-key": paths.CERTIFICATE_FILE };
  expect(kubeletFile(paths.KUBECONFIG_FILE)).toMatchObject({ clusters: [{ cluster }], users: [{ user }] });
  expect(files.kubeletFiles(node)[paths.CA_FILE]).toBe("the CA");
  expect(files.kubeletArguments(node, "10.222.0.1", "0").join()).not.toContain("bootstrap");
});

test("pods get the home nodes' search domains, and nothing of the host's resolv.conf but its name servers", () => {
  const hosts =
    "# nameserver 192.0.2.9\ndomain a.example\nsearch b.example\nnameserver 192.0.2.1\noptions ndots:2 rotate";
  expect(kubeletFile(paths.KUBELET_CONFIG_FILE).resolvConf).toBe(paths.RESOLV_FILE);
  expect(files.resolvFile(hosts, node)).toBe("nameserver 192.0.2.1\n");
  const dns = { ...node.dns, searches: ["home.example", "corp.example"] };
  expect(files.resolvFile(hosts, { ...node, dns })).toBe("nameserver 192.0.2.1\nsearch home.example corp.example\n");
});

test("mirrors keep their order", () => {
  const toml = files.mirrorFiles(node)[`${paths.MIRRORS_DIR}/docker.io/hosts.toml`]!;
  expect(toml.match(/^\[.*/gm)).toEqual(['[host."http://b.example:5000"]', '[host."https://a.example"]']);
});

test("a setting cannot add a line to containerd's configuration", () => {
  const config = files.containerdConfig({ ...node, pauseImage: 'a"\nroot = "/' });
  expect(config.split("\n")).toHaveLength(files.containerdConfig(node).split("\n").length);
  expect(config).toContain(String.raw`sandbox = "a\"\nroot = \"/"`);
});

test("/etc/hosts keeps Docker's lines, and follows the API server", () => {
  const dockers = "127.0.0.1\tlocalhost\n172.17.0.2\tnuc.shop.alice\n";
  const first = files.hostsFile(dockers, node);
  expect(first).toBe(`${dockers}172.18.0.2\tkind-control-plane # control plane\n`);
  expect(files.hostsFile(first, node)).toBe(first);
  const moved = { ...node, api: { ...node.api, address: "172.18.0.5" } };
  expect(files.hostsFile(first, moved)).toBe(first.replace("172.18.0.2", "172.18.0.5"));
});
