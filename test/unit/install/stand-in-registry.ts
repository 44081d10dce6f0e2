import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { digestOf } from "../../../src/oci/manifest.ts";

/** A registry on loopback. As a real one does, it checks digests, and refuses a manifest whose parts it lacks. */
export async function standInRegistry(account?: string) {
  /** By `<repository>/<blobs or manifests>/<digest or tag>`. */
  const files = new Map<string, Buffer>();
  const state = { uploads: 0, failures: 0 };

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { method, headers } = request;
    const url = new URL(request.url!, `http://${headers.host}`);
    const body = await buffer(request);
    const end = (status: number, fields = {}, content?: Buffer | string) =>
      response.writeHead(status, fields).end(content);
    if (url.pathname === "/token") {
      const isKnown = headers.authorization === `Basic ${btoa(account!)}` || body.includes("refresh_token=refresh");
      return isKnown ? end(200, {}, '{"token": "pass"}') : end(401);
    }
    if (account && headers.authorization !== "Bearer pass") {
      return end(401, { "www-authenticate": `Bearer realm="${url.origin}/token",scope="repository:a:pull,push"` });
    }
    const path = url.pathname.slice("/v2/".length);
    const repository = path.replace(/\/(blobs|manifests)\/.*/, "");
    if (method === "GET" || method === "HEAD") return end(files.has(path) ? 200 : 404, {}, files.get(path));
    if (state.failures-- > 0) return end(503);

    const { mount, from, digest } = Object.fromEntries(url.searchParams);
    const mounted = files.get(`${from}/blobs/${mount}`);
    if (mounted) return (files.set(`${repository}/blobs/${mount}`, mounted), end(201));
    if (method === "POST") return end(202, { location: `${url.pathname}1?state=a` });
    if (digest) {
      if (digest !== digestOf(body) || !url.searchParams.has("state")) return end(400);
      state.uploads++;
      return (files.set(`${repository}/blobs/${digest}`, body), end(201));
    }
    const { config, layers, manifests } = JSON.parse(body.toString());
    const [kind, parts] = manifests ? ["manifests", manifests] : ["blobs", [config, ...layers]];
    for (const part of parts)
      if (files.get(`${repository}/${kind}/${part.digest}`)?.length !== part.size) return end(400);
    files.set(path, body).set(`${repository}/manifests/${digestOf(body)}`, body);
    return end(201);
  }

  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { files, address: `127.0.0.1:${(server.address() as AddressInfo).port}` });
}
