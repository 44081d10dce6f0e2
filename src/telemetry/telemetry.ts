/** Logs and metrics, as both the provider and the function give them. */
import { createServer, type Server } from "node:http";
import { pino, type Logger } from "pino";
import type { Registry } from "prom-client";
import { messageOf } from "../api/fault.ts";

/** Logs JSON lines. With `stacks`, an `err` field holds the error's stack, and otherwise only its message. */
export const createLogger = ({ debug, stacks }: { debug?: boolean; stacks: boolean }): Logger =>
  pino({
    level: debug ? "debug" : "info",
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    // pino's own serializer prints every property of an error, and those may hold a key or a command's input.
    serializers: {
      err: (error: unknown) => (stacks && error instanceof Error ? error.stack : error && messageOf(error)),
    },
  });

/** A server for /metrics and, if `failures` is given, for a /healthz that lists them. */
export const metricsServer = (registry: Registry, failures?: () => string[]): Server =>
  createServer((request, response) => {
    const [path] = (request.url ?? "").split("?");
    const failing = path === "/healthz" && failures?.();
    if (failing) response.writeHead(failing.length > 0 ? 503 : 200).end(`${failing.join("\n") || "ok"}\n`);
    else if (path === "/metrics") {
      registry.metrics().then(
        (text) => response.writeHead(200, { "content-type": registry.contentType, connection: "close" }).end(text),
        (error: unknown) => response.writeHead(500).end(String(error)),
      );
    } else response.writeHead(404).end();
  });
