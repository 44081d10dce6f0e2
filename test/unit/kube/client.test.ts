// The client against a scripted stand-in for the API server, on loopback.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connectKube } from "../../../src/kube/connect.ts";
import { HttpKube } from "../../../src/kube/http-kube.ts";
import { DEPLOYMENTS, NODES } from "../../../src/kube/resources.ts";

type Reply = (response: ServerResponse) => unknown;

const JSON_TYPE = { "content-type": "application/json" };
const json =
  (body: object, code = 200, headers = {}): Reply =>
  (response) =>
    response.writeHead(code, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));
const node = (name: string, resourceVersion = "1") => ({ metadata: { name, uid: name, resourceVersion } });
const list = (...items: object[]) => json({ items, metadata: { resourceVersion: "5" } });
const events =
  (...lines: object[]): Reply =>
  (response) =>
    response.writeHead(200, JSON_TYPE).end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

/** Answers in order, and then no more. */
async function scripted(...replies: Reply[]) {
  const seen: { line: string; body: string; token?: string; port?: number }[] = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers, socket } = request;
    seen.push({
      line: `${method} ${url}`,
      body: await text(request),
      token: headers.authorization,
      port: socket.remotePort,
    });
    replies.shift()?.(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  let calls = 0;
  const kube = new HttpKube(
    {
      server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      credentials: async () => ({ headers: { authorization: `token-${++calls}` } }),
    },
    { watchTiming: { renewSeconds: 1, graceMs: 0, firstRetryMs: 1, lastRetryMs: 5 } },
  );
  onTestFinished(() => {
    kube.close();
    server.close().closeAllConnections();
  });
  return { kube, seen };
}

describe("calls", () => {
  it("share a connection, and ask for credentials each time", async () => {
    const { kube, seen } = await scripted(json({}), json({}, 404), json({}, 404));
    const key = { namespace: "a", name: "b" };
    await kube.apply(DEPLOYMENTS, { metadata: key }, { fieldManager: "me" });
    expect(await kube.get(NODES, { name: "n" })).toBeUndefined();
    await kube.delete(DEPLOYMENTS, key, { uid: "1" });
    expect(seen).toMatchObject([
      { line: "PATCH /apis/apps/v1/namespaces/a/deployments/b?fieldManager=me&force=true", token: "token-1" },
      { line: "GET /api/v1/nodes/n", token: "token-2", port: seen[0]?.port },
      { body: '{"preconditions":{"uid":"1"}}' },
    ]);
  });

  it("page through a list, and name each item's kind", async () => {
    const { kube } = await scripted(json({ items: [node("a")], metadata: { continue: "x" } }), list(node("b")));
    expect(await kube.list(NODES)).toMatchObject([{ kind: "Node" }, { metadata: { name: "b" } }]);
  });

  it("carry the server's refusal", async () => {
    const { kube } = await scripted(json({ reason: "Forbidden", message: "no" }, 403));
    await expect(kube.list(NODES)).rejects.toMatchObject({ code: 403, reason: "Forbidden", message: "no" });
  });

  it("are repeated when throttled, or when an idle connection had been closed", async () => {
    const { kube } = await scripted(
      json({}, 429, { "retry-after": "0.01" }),
      (response) => response.destroy(),
      json(node("a")),
    );
    expect(await kube.get(NODES, { name: "a" })).toEqual(node("a"));
  });

  it.each(["", "..", "a/b"])("refuse the name %j", async (name) => {
    const { kube, seen } = await scripted();
    await expect(kube.delete(NODES, { name })).rejects.toMatchObject({ code: 400 });
    expect(seen).toEqual([]);
  });
});

describe("watches", () => {
  it.each<[string, Reply]>([
    ["an expired version", events({ type: "ERROR", object: { code: 410 } })],
    ["a server error", json({}, 503)],
    ["a cut in mid-line", (response) => response.writeHead(200).write('{"type":', () => response.destroy())],
    ["a silent stall", (response) => response.writeHead(200).flushHeaders()],
    ["no answer at all", () => undefined],
  ])("list again after %s, and tell only what changed", async (_name, failure) => {
    const { kube } = await scripted(list(node("same"), node("gone")), failure, list(node("same"), node("new")));
    const changes: string[] = [];
    kube
      .watch(NODES)
      .onChange((next, previous) => changes.push(next ? `+${next.metadata.name}` : `-${previous?.metadata.name}`));
    await vi.waitFor(() => expect(changes).toEqual(["+same", "+gone", "-gone", "+new"]), 20_000);
  });

  it("go on from the last bookmark", async () => {
    const { kube, seen } = await scripted(
      list(),
      events({ type: "ADDED", object: node("é") }, { type: "BOOKMARK", object: node("", "9") }),
    );
    const cache = kube.watch(NODES);
    await vi.waitFor(() => expect(seen[2]?.line).toContain("resourceVersion=9"), 20_000);
    expect(cache.list()).toEqual([node("é")]);
  });

  it("are shared by resource and selection, until stopped", async () => {
    const { kube } = await scripted();
    const cache = kube.watch(NODES, { labelSelector: "a=b", fieldSelector: "c=d" });
    expect(kube.watch({ ...NODES }, { fieldSelector: "c=d", labelSelector: "a=b" })).toBe(cache);
    expect(kube.watch(NODES, { labelSelector: "a=b" })).not.toBe(kube.watch(NODES, { fieldSelector: "a=b" }));
    expect(kube.watch(DEPLOYMENTS, { namespace: "a" })).not.toBe(kube.watch(DEPLOYMENTS));
    cache.stop();
    expect(kube.watch(NODES, { labelSelector: "a=b", fieldSelector: "c=d" })).not.toBe(cache);
  });

  it("keep only the fields in use", async () => {
    const template = { metadata: { labels: { app: "a" } } };
    const metadata = { ...node("a").metadata, labels: { b: "c" } };
    const whole = {
      metadata: { ...metadata, annotations: { large: "x" }, managedFields: [{}] },
      spec: { replicas: 1, template: { ...template, spec: { containers: [] } } },
      status: { replicas: 1 },
    };
    const { kube } = await scripted(list(whole));
    const cache = kube.watch(DEPLOYMENTS);
    await cache.synced;
    expect(cache.list()).toEqual([{ apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { template } }]);
  });

  it.each([
    [403, [{ what: "The watch of /api/v1/nodes is dead", cause: "no" }]],
    [404, []],
  ])("that keep getting %i are stale: %j", async (code, expected) => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const { kube, seen } = await scripted(...Array<Reply>(10_000).fill(json({ message: "no" }, code)));
    kube.watch(NODES);
    expect(kube.staleWatches()).toEqual([]);
    vi.advanceTimersByTime(60_000);
    await vi.waitFor(() => expect(seen.length).toBeGreaterThan(1), 20_000);
    await vi.waitFor(() => expect(kube.staleWatches()).toEqual(expected), 20_000);
  });

  it("sync on a missing kind, and notice when it comes", async () => {
    const { kube } = await scripted(json({}, 404), list(node("a")));
    const cache = kube.watch(NODES);
    await cache.synced;
    expect(cache.list()).toEqual([]);
    await vi.waitFor(() => expect(cache.list()).toHaveLength(1), 20_000);
  });
});

describe("kubeconfigs", () => {
  function files(...contents: string[]) {
    const folder = mkdtempSync(join(tmpdir(), "kubeconfig-"));
    onTestFinished(() => {
      rmSync(folder, { recursive: true });
      vi.unstubAllEnvs();
    });
    const paths = contents.map(
      (content, index) => (writeFileSync(join(folder, `${index}`), content), join(folder, `${index}`)),
    );
    vi.stubEnv("KUBECONFIG", [join(folder, "missing"), ...paths].join(delimiter));
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
  }
  const config = (name: string) => `current-context: ${name}
clusters: [{name: shared, cluster: {server: "https://${name}.invalid"}}]
contexts: [{name: ${name}, context: {cluster: shared, user: me, namespace: ${name}-space}}]`;

  it("merge as in kubectl, whatever editor saved them", () => {
    files("", `\uFEFF${config("one").replaceAll("\n", "\r\n")}`, config("two"));
    expect(connectKube()).toMatchObject({ context: "one", server: "https://one.invalid", namespace: "one-space" });
    expect(connectKube({ context: "two" }).namespace).toBe("two-space");
  });

  it.each([
    [[], undefined, /no kubeconfig at/],
    [[config("one")], "three", /"three".*it has: one/],
    [["token: secret\n  bad: ["], undefined, /^(?!.*secret)Cannot read/],
  ])("%j with context %s is refused", (contents, context, message) => {
    files(...contents);
    expect(() => connectKube({ context })).toThrow(message);
  });
});
