/** Exec and port-forward, through the API server. */
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import { PortForward } from "@kubernetes/client-node/dist/portforward.js";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import type { WebSocket } from "ws";
import type { Key } from "../../kube/client.ts";

const { StdinStream, StderrStream, StatusStream, CloseStream } = WebSocketHandler;
const KEPT_CHARACTERS = 2000;

/** A refused WebSocket arrives as an event that wraps the error. */
const unwrapped = (failure: unknown): unknown => (failure as { error?: unknown }).error ?? failure;

interface Outcome {
  readonly status?: string;
  readonly message?: string;
}

export interface ExecOptions {
  /** The only one by default. */
  readonly container?: string;
  /** Writes the command's standard input. */
  readonly feed?: (stdin: Writable) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Runs a command in a pod. The library's `Exec` has no back pressure, so it would buffer all input. */
export async function execInPod(
  config: KubeConfig,
  { namespace, name }: Key,
  command: readonly string[],
  { container, feed, signal }: ExecOptions,
): Promise<void> {
  const query = new URLSearchParams({ stdin: String(!!feed), stdout: "true", stderr: "true" });
  if (container) query.set("container", container);
  for (const word of command) query.append("command", word);
  let stderr = "";
  let finish: (outcome: Outcome) => void;
  const finished = new Promise<Outcome>((resolve) => (finish = resolve));
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/exec?${query.toString()}`;
  const link = await new WebSocketHandler(config)
    .connect(path, null, (stream, data) => {
      if (stream === StderrStream) stderr = (stderr + data.toString()).slice(-KEPT_CHARACTERS);
      if (stream === StatusStream && data.length > 0) finish(JSON.parse(data.toString()) as Outcome);
      return true;
    })
    .catch((failure: unknown) => {
      throw unwrapped(failure);
    });

  // If the command ends first, its outcome says why, and a failed send does not.
  const send = (frame: Buffer, done: () => void): void => link.send(frame, (error) => error || done());
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) => send(Buffer.concat([Buffer.of(StdinStream), chunk]), done),
    final: (done) => send(Buffer.of(CloseStream, StdinStream), done),
  }).on("error", () => undefined);
  // The status frame ends the wait too, because the close may be queued behind input that nobody reads.
  const ended = Promise.race([finished, once(link, "close", { signal }).then(() => undefined)]);
  const outcome = await Promise.race([ended, Promise.resolve(feed?.(stdin)).then(() => ended)]).finally(() => {
    link.terminate();
    stdin.destroy(new Error("the command has ended"));
  });
  if (outcome?.status === "Success") return;
  throw new Error(outcome ? stderr.trim().split("\n").at(-1) || outcome.message : "the connection broke off");
}

export interface PodPort {
  readonly namespace: string;
  readonly pod: string;
  readonly port: number;
}

export interface Forward {
  readonly localPort: number;
  close(): void;
}

const DATA_CHANNEL = Buffer.of(0);

async function carry(
  config: KubeConfig,
  target: PodPort,
  socket: Socket,
  onError: (error: unknown) => void,
): Promise<void> {
  const errors = new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (chunk.length > 0) onError(new Error(chunk.toString()));
      done();
    },
  });
  // The library would send without regard for back pressure, so it gets no input and the sending is done here.
  const noInput = new Readable({ read: () => undefined });
  const link = (await new PortForward(config).portForward(
    target.namespace,
    target.pod,
    [target.port],
    socket,
    errors,
    noInput,
  )) as WebSocket;
  link.on("close", () => socket.end());
  const upstream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      link.send(Buffer.concat([DATA_CHANNEL, chunk]), done);
    },
  });
  // Either side may hang up at any time. That is not an error of the forward.
  await pipeline(socket, upstream).catch(() => socket.destroy());
  link.close();
}

/** Listens on loopback and forwards each connection to a pod's port. `target` is called for every connection. */
export async function forwardPort(
  config: KubeConfig,
  options: { target: () => Promise<PodPort>; localPort?: number; onError: (error: unknown) => void },
): Promise<Forward> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
    options
      .target()
      .then((target) => carry(config, target, socket, options.onError))
      .catch((error: unknown) => {
        socket.destroy();
        options.onError(unwrapped(error));
      });
  });
  await once(server.listen(options.localPort ?? 0, "127.0.0.1"), "listening");
  return {
    localPort: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
