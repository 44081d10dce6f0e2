import { createHash } from "node:crypto";
import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { k3s, tokenFileContent } from "../../../src/agent/k3s.ts";
import { isK3s, releaseOf, type NodeConfig } from "../../../src/api/agent.ts";

const caCertificate = `${rootCertificates[0]}\n`;
const node: NodeConfig = {
  name: "box.dev.alice",
  version: "v1.33.4+k3s1",
  binarySource: "https://mirror.example.com/k3s",
  pauseImage: "pause:3.10",
  registryMirrors: [],
  api: { address: "172.19.0.2", port: 6443, names: [], caCertificate },
  dns: { addresses: [], domain: "cluster.local" },
  reserved: { cpu: "500m", memory: "1024Mi" },
};

test.each([
  ["v1.33.4+k3s1", "v1.33.4+k3s1", true],
  ["v1.34.3", "v1.34.3", false],
  ["v1.35.0-rc.1", "v1.35.0-rc.1", false],
  ["v1.34.3-vendor.7+abc", "v1.34.3", false],
])("a server of version %s needs release %s", (gitVersion, release, usesK3s) => {
  expect([releaseOf(gitVersion), isK3s(gitVersion)]).toEqual([release, usesK3s]);
});

test("the program and its digests are named as in k3s's releases", () => {
  const release = "https://mirror.example.com/k3s/v1.33.4%2Bk3s1";
  expect(k3s.download(node, "amd64")).toEqual({ url: `${release}/k3s`, checksumUrl: `${release}/sha256sum-amd64.txt` });
  expect(k3s.download(node, "arm64").url).toBe(`${release}/k3s-arm64`);
});

test("the token carries the hash of a lone CA's file", () => {
  const hash = createHash("sha256").update(caCertificate).digest("hex");
  expect(tokenFileContent(caCertificate, "abcdef.0123456789abcdef")).toBe(`K10${hash}::abcdef.0123456789abcdef\n`);
});

test("it registers tainted, on the tunnel, with the token in a file", () => {
  expect(k3s.arguments(node, "10.222.0.1", "0")).toEqual(
    expect.arrayContaining([
      "--server=https://172.19.0.2:6443",
      `--token-file=${k3s.tokenFile}`,
      "--node-ip=10.222.0.1",
      "--resolv-conf=/run/devenv/resolv.conf",
      "--flannel-iface=devenv0",
      "--node-taint=nodejoin.crossplane.io/path-unproven:NoSchedule",
      "--kube-proxy-arg=oom-score-adj=0",
      "--kubelet-arg=image-gc-high-threshold=98",
      "--kubelet-arg=system-reserved=cpu=500m,memory=1024Mi",
    ]),
  );
});
