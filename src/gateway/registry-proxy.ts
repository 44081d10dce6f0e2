/** Proxies the cluster's local registry to joined nodes. The gateway uses its node's network, so it can reach it. */
import { once } from "node:events";
import { createServer, request, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../api/fault.ts";
import { readLocalRegistry, REGISTRY_HOSTING_WATCH, REGISTRY_PROXY_PORT } from "../api/local-registry.ts";
import type { Kube } from "../kube/client.ts";
import { CONFIG_MAPS } from "../kube/resources.ts";

const ANSWER_MS = 10_000;
const RETRY_MS = 5000;
const PULL_PATH = /^\/v2\/([\w./-]+\/(manifests|blobs|referrers)\/[\w:.-]+)?$/;

const log = (message: string): void => console.error(`gateway: local registry: ${message}`);

async function ask(address: string, path: string, { method, headers }: IncomingMessage): Promise<IncomingMessage> {
  const outgoing = request(`http://${address}${path}`, { method, headers: { ...headers, host: address } }).end();
  const timer = setTimeout(() => outgoing.destroy(new Error("no answer")), ANSWER_MS);
  const [answer] = (await once(outgoing, "response").finally(() => clearTimeout(timer))) as [IncomingMessage];
  // Later errors also show on the response stream, and are handled there.
  outgoing.on("error", () => undefined);
  return answer;
}

async function relay(addresses: readonly string[], incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname } = new URL(incoming.url ?? "", "http://registry");
  if (!/^(GET|HEAD)$/.test(incoming.method ?? "") || !PULL_PATH.test(pathname)) {
    return void response.writeHead(405).end("Joined nodes may only pull.\n");
  }
  const failures: string[] = [];
  for (const address of addresses) {
    const answer = await ask(address, pathname, incoming).catch((error: NodeJS.ErrnoException) => {
      failures.push(`${address} (${error.code ?? error.message})`);
    });
    if (answer) return pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers));
  }
  const problem = `The local registry does not answer at ${failures.join(" or ")}`;
  log(problem);
  // The status line is all that containerd puts in the pod's events.
  response.writeHead(502, problem).end();
}

/** Answers only addresses that `admits` accepts, because the node may be on a LAN that must not see the registry. */
export const registryProxy = (addresses: () => readonly string[], admits: (address: string) => boolean): Server =>
  createServer((incoming, response) => {
    if (!admits(incoming.socket.remoteAddress ?? "")) response.writeHead(403).end();
    else relay(addresses(), incoming, response).catch(() => response.destroy());
  });

/** Listens only while the cluster publishes a registry. */
export function serveLocalRegistry(kube: Kube, isJoinedNode: (address: string) => boolean): void {
  const hosting = kube.watch(CONFIG_MAPS, REGISTRY_HOSTING_WATCH);
  const addresses = (): readonly string[] => readLocalRegistry(hosting.list()[0])?.addresses ?? [];
  const server = registryProxy(addresses, isJoinedNode);
  let open = false;
  const follow = (): void => {
    if (open === addresses().length > 0) return;
    open = !open;
    if (open) server.listen(REGISTRY_PROXY_PORT, "0.0.0.0");
    else server.close();
  };
  server.on("error", (error) => {
    log(messageOf(error));
    open = false;
    setTimeout(follow, RETRY_MS);
  });
  hosting.onChange(follow);
  void hosting.synced.then(follow);
}
