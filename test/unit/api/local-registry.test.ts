import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { readLocalRegistry, withLocalRegistry } from "../../../src/api/local-registry.ts";
import { registryProxy } from "../../../src/gateway/registry-proxy.ts";

const published = (text: string) => readLocalRegistry({ data: { "localRegistryHosting.v1": text } });

test("kind's registry is looked for on the node, and then under its container's name", () => {
  expect(published('host: "localhost:5001"\r\nhelp: "https://example.com"\r\n')).toEqual({
    names: ["localhost:5001"],
    addresses: ["localhost:5001", "kind-registry:5000"],
  });
});

test("k3d's registry has every name that its nodes know", () => {
  const text = "host: localhost:41000\nhostFromContainerRuntime: k3d-dev:5000\nhostFromClusterNetwork: k3d-dev:5000";
  expect(published(text)).toEqual({
    names: ["localhost:41000", "k3d-dev:5000", "k3d-dev:41000"],
    addresses: ["k3d-dev:5000", "localhost:41000"],
  });
});

test.each(["", "[", "- a", "text", "host: 5", "host: ../../etc", "host: a:99999", "host: *alias", 'host: "a\\"b:1"'])(
  "%j publishes nothing",
  (text) => expect(published(text)).toBeUndefined(),
);

test("the user's own mirrors come first, and stay as they are without a local registry", () => {
  const own = ["docker.io", "localhost:5001"].map((registry) => ({ registry, endpoints: ["https://m.example"] }));
  expect(withLocalRegistry(own, undefined, ["172.18.0.2"])).toEqual(own);
  expect(withLocalRegistry(own, published("host: localhost:5001"), ["172.18.0.3", "172.18.0.2"])).toEqual([
    own[0],
    {
      registry: "localhost:5001",
      endpoints: ["https://m.example", "http://172.18.0.2:15181", "http://172.18.0.3:15181"],
    },
  ]);
});

async function listening(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("the gateway relays pulls to the first address that answers, and nothing else", async () => {
  const asked: string[] = [];
  const broken = await listening(createServer((request) => request.destroy()));
  const registry = await listening(createServer((request, response) => response.end(String(asked.push(request.url!)))));
  let [addresses, joined] = [[broken, registry], true];
  const proxy = await listening(
    registryProxy(
      () => addresses,
      () => joined,
    ),
  );
  const status = async (path: string, method = "GET") => (await fetch(`http://${proxy}${path}`, { method })).status;

  expect(await status("/v2/shop/api/manifests/1?ns=localhost%3A5001")).toBe(200);
  expect(await status("/v2/shop/api/blobs/sha256:abc", "HEAD")).toBe(200);
  expect(await status("/v2/shop/api/manifests/1", "PUT")).toBe(405);
  expect(await status("/v2/_catalog")).toBe(405);
  addresses = [broken];
  expect(await status("/v2/")).toBe(502);
  [addresses, joined] = [[registry], false];
  expect(await status("/v2/")).toBe(403);
  expect(asked).toEqual(["/v2/shop/api/manifests/1", "/v2/shop/api/blobs/sha256:abc"]);
});
