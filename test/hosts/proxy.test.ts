// A host that has no Docker, and reaches every download only through an HTTP proxy.
import { afterAll, beforeEach, expect, test } from "vitest";
import {
  applyClaim,
  claimIsReady,
  kubectl,
  lab,
  showProviderLogOnFailure,
  useNamespaceAndHosts,
} from "../e2e/support/cluster.ts";
import { internetNetwork, servicesAddress } from "../lab/addresses.ts";

const [NAMESPACE, HOST, PORT] = ["proxy", "proxy-bare", 3128];
useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeEach(showProviderLogOnFailure);

// It prints each URL, and allows no tunnel, which the kubelet would ask for if its API calls came here.
const PROXY = `require("http").createServer((request, response) => {
  console.log(request.url);
  const { method, headers } = request;
  const onward = require("http").request(request.url, { method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  request.pipe(onward).on("error", () => response.destroy());
}).on("connect", (request, socket) => { console.log("CONNECT", request.url); socket.destroy(); }).listen(${PORT})`;

const setProxy = (httpProxy: string | null) =>
  kubectl(
    "patch",
    "providerconfigs.nodejoin.crossplane.io",
    "default",
    "--type=merge",
    `--patch=${JSON.stringify({ spec: { httpProxy } })}`,
  );
afterAll(() => setProxy(null));

test("Docker, the kubelet and images come through the proxy, and the cluster is reached without it", async () => {
  const firewall = `table ip proxied { chain out { type filter hook postrouting priority 0; ip daddr ${servicesAddress} meta l4proto tcp drop; }; }`;
  await lab.inNetworkOf(HOST, ["nft", "-f", "-"], { input: firewall });
  const stop = new AbortController();
  const proxy = lab.inNetworkOf(internetNetwork.router, [process.execPath, "-e", PROXY], {
    cancelSignal: stop.signal,
    reject: false,
  });
  try {
    await setProxy(`http://${internetNetwork.prefix}.1:${PORT}`);
    const workloads = [
      { name: "app", image: "busybox:1.37", command: ["sleep", "inf"], terminationGracePeriodSeconds: 0 },
    ];
    await applyClaim(NAMESPACE, "app", {
      ssh: { secretName: "lab-ssh" },
      nodes: [{ name: "one", host: HOST }],
      workloads,
    });
    await claimIsReady(NAMESPACE, "app");
  } finally {
    stop.abort();
  }
  const { stdout: asked } = await proxy;
  for (const part of ["/docker.io_", "/bin/linux/amd64/kubelet", "/v2/library/busybox/"]) expect(asked).toContain(part);
  expect(asked).not.toContain("CONNECT");
});
