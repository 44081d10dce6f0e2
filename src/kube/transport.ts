import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { messageOf } from "../api/fault.ts";
import { KubeError } from "./client.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const ATTEMPTS = 4;
/** Each concurrent call needs its own TLS connection, which costs both ends far more than the call. */
const CALLS_AT_ONCE = 16;
const SLOT_MS = 250;
const KEEPALIVE_MS = 15_000;

export interface Endpoint {
  readonly server: string;
  /** Called for each request, because tokens and certificates rotate. */
  credentials(): Promise<https.RequestOptions>;
  /** The server has refused them. */
  onUnauthorized?(): void;
}

export interface Call {
  readonly method: "GET" | "POST" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: object;
  readonly contentType?: string;
  /** Covers the whole exchange, the response's body included. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface ApiStatus {
  code?: number;
  reason?: string;
  message?: string;
}

/**
 * Limits how many calls run at once. A call that takes longer than `slotMs` goes on but frees its slot, so calls that
 * hang, as on a dead admission webhook, hardly delay the others.
 */
export function callLimit(concurrency: number, slotMs: number): <T>(call: () => Promise<T>) => Promise<T> {
  const queue = new PQueue({ concurrency, timeout: slotMs });
  return (call) => new Promise((resolve, reject) => void queue.add(() => call().then(resolve, reject)).catch(() => {}));
}

/** JSON over kept-alive connections, with a deadline on every call. */
export class Transport {
  readonly #url: URL;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #limit = callLimit(CALLS_AT_ONCE, SLOT_MS);

  constructor(private readonly endpoint: Endpoint) {
    this.#url = new URL(endpoint.server);
    this.#protocol = this.#url.protocol === "http:" ? http : https;
    this.#agent = new this.#protocol.Agent({
      keepAlive: true,
      keepAliveMsecs: KEEPALIVE_MS,
      maxFreeSockets: 2 * CALLS_AT_ONCE,
      timeout: 60_000,
    });
  }

  json<T>(call: Call): Promise<T> {
    const exchange = async (): Promise<T> => {
      const response = await this.open(call);
      const body = await text(response).catch((error: unknown) => this.#unreachable(error));
      return (isJson(response) ? JSON.parse(body) : body) as T;
    };
    // Lease calls skip the queue, because a leader that renews its lease late has to stop.
    return call.path.startsWith("/apis/coordination.k8s.io/") ? exchange() : this.#limit(exchange);
  }

  /** Resolves with a successful response whose body is still to be read. */
  async open(call: Call): Promise<http.IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#send(call).catch((error: unknown) => this.#unreachable(error));
      const code = response.statusCode ?? 0;
      if (code >= 200 && code < 300) return response;
      if (code === 401) this.endpoint.onUnauthorized?.();

      const body = await text(response).catch((error: unknown) => this.#unreachable(error));
      const status: ApiStatus = isJson(response) ? (JSON.parse(body) as ApiStatus) : { message: body.trim() };
      // An eviction that a budget refuses is a 429 too, but waiting for that is the caller's decision.
      const overloaded = code === 429 && "retry-after" in response.headers && !call.path.endsWith("/eviction");
      if (!overloaded || attempt === ATTEMPTS) {
        throw new KubeError(code, status.reason ?? "", status.message || `HTTP ${code} from ${call.path}`);
      }
      await sleep(Math.min(Number(response.headers["retry-after"]) || 1, 5) * 1000, undefined, { signal: call.signal });
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  async #send(call: Call): Promise<http.IncomingMessage> {
    const { method, body, signal, timeoutMs = REQUEST_TIMEOUT_MS } = call;
    const payload = body && Buffer.from(JSON.stringify(body));
    const credentials = await this.endpoint.credentials();
    const request = this.#protocol.request(this.#url, {
      ...credentials,
      agent: credentials.agent ?? this.#agent,
      method,
      path: this.#url.pathname.replace(/\/$/, "") + call.path + queryString(call.query),
      signal,
      headers: {
        ...(credentials.headers as http.OutgoingHttpHeaders | undefined),
        accept: "application/json",
        "user-agent": "crossplane-devenv",
        // Without a content-length, Node.js sends the body of a DELETE in a way that the server ignores.
        ...(payload && {
          "content-type": call.contentType ?? "application/json",
          "content-length": payload.length,
        }),
      },
    });
    request.setSocketKeepAlive(true, KEEPALIVE_MS);
    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      const deadline = setTimeout(() => {
        (response ?? request).destroy(new Error(`no answer within ${Math.round(timeoutMs / 1000)} s`));
        // The idle connections have most likely died with this one, so do not reuse them.
        for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
      }, timeoutMs);
      request.once("close", () => clearTimeout(deadline));
      request.once("response", (answer) => resolve((response = answer)));
      request.on("error", (error: NodeJS.ErrnoException) => {
        const closedWhileIdle = !response && request.reusedSocket && error.code === "ECONNRESET";
        if (closedWhileIdle && method !== "POST") resolve(this.#send(call));
        else reject(error);
      });
      request.end(payload);
    });
  }

  #unreachable(cause: unknown): never {
    const detail = (cause as NodeJS.ErrnoException).code?.match(/^E[A-Z]+$/)?.[0] ?? messageOf(cause);
    throw new Error(`Cannot reach the Kubernetes API at ${this.#url.origin}: ${detail}`, { cause });
  }
}

const isJson = (response: http.IncomingMessage): boolean =>
  response.headers["content-type"]?.startsWith("application/json") ?? false;

function queryString(query: Call["query"] = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.size > 0 ? `?${search.toString()}` : "";
}
