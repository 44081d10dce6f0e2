import { once } from "node:events";
import type { Server } from "node:http";
import { Registry } from "prom-client";
import { metricsServer, type BindAddress } from "../telemetry/telemetry.ts";
import type { Health } from "./health.ts";

/** Everything that /metrics shows. Controllers add their own metrics to it. */
export const registry = new Registry();

/** Serves /metrics and /healthz, on the leader and on standby replicas. */
export async function serveMetrics(address: BindAddress, health: Health): Promise<Server> {
  const server = metricsServer(registry, () => health.failures());
  await once(server.listen(address), "listening");
  return server;
}
