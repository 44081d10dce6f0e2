/**
 * The relay: one HTTP/2 session from a command carries all of its connections, each as a stream.
 *
 *   CONNECT host:port        a connection from the command into the cluster
 *   GET /listen?port=…       listens on those ports, and gives a line `id port` for each caller
 *   POST /accept/id          that caller's connection
 */
import { once } from "node:events";
import { createServer as createHttp2Server, type Http2Server, type ServerHttp2Stream } from "node:http2";
import { connect, type Server, type Socket } from "node:net";
import { messageOf } from "../api/fault.ts";
import { splitHostPort } from "../api/host-port.ts";
import { NO_ANSWER, SESSION_OPTIONS, SESSION_WINDOW } from "../api/relay.ts";
import { reset, SOCKET_OPTIONS, splice } from "../async/splice.ts";

const CONNECT_TIMEOUT_MS = 3000;
/** How long a caller waits for a command that is connecting again. */
const HOLD_MS = 30_000;

/** Makes the server for one of the workload's ports. */
export type ServerFor = (accept: (socket: Socket) => void) => Promise<Server>;

function answer(stream: ServerHttp2Stream, status: number, error?: unknown): boolean {
  if (stream.destroyed || stream.closed) return false;
  if (error === undefined) stream.respond({ ":status": status });
  else stream.respond({ ":status": status, error: messageOf(error) }, { endStream: true });
  return true;
}

async function dial(stream: ServerHttp2Stream, address: string): Promise<void> {
  const { host, port = 0 } = splitHostPort(address) ?? {};
  const socket = connect({ host, port, ...SOCKET_OPTIONS });
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  try {
    await once(socket, "connect", { signal });
  } catch (error) {
    socket.destroy();
    return void answer(stream, signal.aborted ? NO_ANSWER : 502, error);
  }
  if (answer(stream, 200)) splice(stream, socket);
  else reset(socket);
}

/** The callers of the workload's ports, until the command takes each. */
class Callers {
  readonly #servers = new Map<number, Promise<Server>>();
  readonly #waiting = new Map<string, { socket: Socket; line: string; timer: NodeJS.Timeout }>();
  #listener?: ServerHttp2Stream;
  #count = 0;

  constructor(private readonly serverFor: ServerFor) {}

  async listen(stream: ServerHttp2Stream, ports: readonly number[]): Promise<void> {
    for (const port of ports) if (!this.#servers.has(port)) this.#servers.set(port, this.#open(port));
    await Promise.all(this.#servers.values());
    if (!answer(stream, 200)) return;
    // The earlier session is of a command that has lost it.
    this.#listener?.session?.destroy(new Error("replaced"));
    this.#listener = stream;
    for (const { line } of this.#waiting.values()) stream.write(line);
  }

  take(id: string): Socket | undefined {
    const { socket, timer } = this.#waiting.get(id) ?? {};
    clearTimeout(timer);
    this.#waiting.delete(id);
    return socket;
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#servers.values())) if ("value" in opened) opened.value.close();
  }

  async #open(port: number): Promise<Server> {
    const server = await this.serverFor((socket) => {
      const id = String(++this.#count);
      const line = `${id} ${port}\n`;
      const timer = setTimeout(() => reset(this.take(id) ?? socket), HOLD_MS).unref();
      this.#waiting.set(id, { socket: socket.on("error", () => undefined), line, timer });
      if (this.#listener?.writable) this.#listener.write(line);
    });
    await once(server.listen(port), "listening");
    return server;
  }
}

export function relayServer(serverFor: ServerFor): Http2Server {
  const callers = new Callers(serverFor);
  async function serve(stream: ServerHttp2Stream, path: string): Promise<void> {
    const { pathname, searchParams } = new URL(path, "http://relay");
    if (pathname === "/listen") return callers.listen(stream, searchParams.getAll("port").map(Number));
    const socket = callers.take(pathname.replace("/accept/", ""));
    if (!socket) throw new Error("the caller has gone");
    if (answer(stream, 200)) splice(stream, socket);
    else reset(socket);
  }
  // A stream is reset whenever a program resets its connection, which is no attack.
  return createHttp2Server({ ...SESSION_OPTIONS, ...{ streamResetBurst: 2 ** 30, noDelay: true } })
    .on("session", (session) => session.setLocalWindowSize(SESSION_WINDOW))
    .on("stream", (stream, { ":method": method, ":authority": address = "", ":path": path = "" }) => {
      stream.on("error", () => undefined);
      const served = method === "CONNECT" ? dial(stream, address) : serve(stream, path);
      served.catch((error: unknown) => answer(stream, 502, error));
    })
    .on("close", () => void callers.close());
}
