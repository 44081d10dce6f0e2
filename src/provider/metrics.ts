import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { Registry } from "prom-client";
import type { Health } from "./health.ts";

/** Everything that /metrics shows. Controllers add their own metrics to it. */
export const registry = new Registry();

export interface BindAddress {
  readonly host?: string;
  readonly port: number;
}

/** Serves /metrics and /healthz, on the leader and on standby replicas. */
export async function serveMetrics(address: BindAddress, health: Health): Promise<Server> {
  const server = createServer((request, response) => {
    const [path] = (request.url ?? "").split("?");
    if (path === "/healthz") {
      const failures = health.failures();
      response.writeHead(failures.length > 0 ? 503 : 200).end(`${failures.join("\n") || "ok"}\n`);
    } else if (path === "/metrics") {
      registry.metrics().then(
        (text) => response.writeHead(200, { "content-type": registry.contentType }).end(text),
        (error: unknown) => response.writeHead(500).end(String(error)),
      );
    } else response.writeHead(404).end();
  });
  await once(server.listen(address), "listening");
  return server;
}
