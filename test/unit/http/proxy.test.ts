import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { proxyEnv } from "../../../src/api/proxy.ts";
import { downloadText } from "../../../src/http/download.ts";

async function answering(host: string, text: (url: string, login?: string) => string) {
  const server = createServer(({ url, headers }, response) => response.end(text(url!, headers["proxy-authorization"])));
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return `${host}:${(server.address() as AddressInfo).port}`;
}

// Other loopback addresses than the first are not macOS's.
test.skipIf(process.platform !== "linux").each([
  ["", "proxy"],
  ["example.com,10.0.0.0/8", "proxy"],
  ["127.0.0.2", "direct"],
  ["example.com, 127.0.0.0/24", "direct"],
  ["*", "direct"],
])("with NO_PROXY=%j, a download goes by: %s", async (direct, expected) => {
  const [source, proxy] = [await answering("127.0.0.2", () => "direct"), await answering("127.0.0.1", () => "proxy")];
  expect(await downloadText(`http://${source}/file`, { HTTP_PROXY: proxy, NO_PROXY: direct })).toBe(expected);
});

test("a proxy gets the whole URL and its own login, and nothing that is for this machine", async () => {
  const proxy = await answering("127.0.0.1", (url, login) => `${url} ${login}`);
  const env = { http_proxy: `http://me:secret@${proxy}` };
  expect(await downloadText("http://mirror.invalid/a", env)).toBe(`http://mirror.invalid/a Basic ${btoa("me:secret")}`);
  expect(await downloadText(`http://${proxy}/a`, env)).toBe("/a undefined");
});

test("the setting wins over the proxy that Docker hands to the agent, and the cluster is direct with either", () => {
  const [noProxy, docker] = [["10.244.0.0/16"], { https_proxy: "http://docker", no_proxy: "lan" }];
  expect(proxyEnv({ noProxy })).toEqual({});
  expect(proxyEnv({ noProxy }, docker)).toMatchObject({ HTTPS_PROXY: "http://docker", NO_PROXY: "lan,10.244.0.0/16" });
  expect(proxyEnv({ url: "http://set", noProxy }, docker)).toMatchObject({
    https_proxy: "http://set",
    HTTP_PROXY: "http://set",
  });
});
