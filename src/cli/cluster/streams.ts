/** Exec and port-forward, through the API server. Each is a WebSocket whose frames start with a channel's number. */
import { once } from "node:events";
import { Duplex, Writable } from "node:stream";
import type { KubeConfig } from "@kubernetes/client-node";
import { type ClientOptions, WebSocket } from "ws";
import type { Key } from "../../kube/client.ts";

const EXEC = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };
const FORWARD = { data: 0, error: 1 };
/** The close code of a WebSocket that ended with no close frame. */
const BROKEN = 1006;
const HANDSHAKE_MS = 15_000;
const KEPT_CHARACTERS = 2 ** 20;

/** The socket is still opening, so that the caller can listen before the first frame. */
async function openChannels(config: KubeConfig, { namespace, name }: Key, subresource: string): Promise<WebSocket> {
  const options: ClientOptions = { handshakeTimeout: HANDSHAKE_MS, perMessageDeflate: false };
  await config.applyToHTTPSOptions(options);
  const server = config.getCurrentCluster()?.server.replace(/^http/, "ws").replace(/\/$/, "");
  const url = `${server}/api/v1/namespaces/${namespace}/pods/${name}/${subresource}`;
  // Later errors also close it, and are handled there.
  return new WebSocket(url, ["v5.channel.k8s.io", "v4.channel.k8s.io"], options).on("error", () => undefined);
}

const frame = (channel: number, data: Buffer): Buffer => Buffer.concat([Buffer.of(channel), data]);

interface Outcome {
  readonly status?: string;
  readonly message?: string;
}

export interface ExecOptions {
  /** The only one by default. */
  readonly container?: string;
  /** Writes the command's standard input. */
  readonly feed?: (stdin: Writable) => Promise<void>;
  /** Gets its standard output instead, and is left open. */
  readonly output?: Writable;
  readonly signal: AbortSignal;
}

/** Runs a command in a pod, and gives the end of its output. The library's `Exec` would buffer all input. */
export async function execInPod(
  config: KubeConfig,
  pod: Key,
  command: readonly string[],
  { container, feed, output, signal }: ExecOptions,
): Promise<string> {
  const query = new URLSearchParams({ stdin: String(!!feed), stdout: "true", stderr: "true" });
  if (container) query.set("container", container);
  for (const word of command) query.append("command", word);
  let [stdout, stderr] = ["", ""];
  let finish: (outcome: Outcome) => void;
  const finished = new Promise<Outcome>((resolve) => (finish = resolve));
  const link = await openChannels(config, pod, `exec?${query.toString()}`);
  output?.on("drain", () => link.resume());
  link.on("message", (message: Buffer) => {
    if (message[0] === EXEC.stdout && output) return void (output.write(message.subarray(1)) || link.pause());
    const text = message.subarray(1).toString();
    if (message[0] === EXEC.stdout) stdout = (stdout + text).slice(-KEPT_CHARACTERS);
    if (message[0] === EXEC.stderr) stderr = (stderr + text).slice(-KEPT_CHARACTERS);
    if (message[0] === EXEC.status && text) finish(JSON.parse(text) as Outcome);
  });
  await once(link, "open");

  // If the command ends first, its outcome says why, and a failed send does not.
  const send = (message: Buffer, done: () => void): void => link.send(message, (error) => error || done());
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) => send(frame(EXEC.stdin, chunk), done),
    final: (done) => send(Buffer.of(EXEC.close, EXEC.stdin), done),
  }).on("error", () => undefined);
  // The status frame ends the wait too, because the close may be queued behind input that nobody reads.
  const ended = Promise.race([finished, once(link, "close", { signal }).then(() => undefined)]);
  const outcome = await Promise.race([ended, Promise.resolve(feed?.(stdin)).then(() => ended)]).finally(() => {
    link.terminate();
    stdin.destroy(new Error("the command has ended"));
  });
  if (outcome?.status === "Success") return stdout;
  throw new Error(outcome ? stderr.trim().split("\n").at(-1) || outcome.message : "the connection broke off");
}

/** A port-forward cannot pass on the end of its input, so it closes once the pod has then been silent for this long. */
const LINGER_MS = 10_000;

/** A connection to a port on a pod's loopback. The library's `PortForward` has no back-pressure. */
export async function dialPod(config: KubeConfig, pod: Key, port: number): Promise<Duplex> {
  const link = await openChannels(config, pod, `portforward?ports=${port}`);
  let linger: NodeJS.Timeout | undefined;
  const stream = new Duplex({
    read: () => link.resume(),
    // One frame for all that has piled up, since each costs the servers on the way a call.
    writev: (chunks, done) =>
      link.send(frame(FORWARD.data, Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer))), done),
    final(done) {
      linger = setTimeout(() => (link.isPaused ? linger?.refresh() : link.close()), LINGER_MS).unref();
      done();
    },
    destroy(error, done) {
      clearTimeout(linger);
      link.terminate();
      done(error);
    },
  }).on("error", () => undefined);
  const greeted = new Set<number | undefined>();
  link.on("message", (message: Buffer) => {
    const [channel] = message;
    // Each channel starts with the port's number.
    const data = message.subarray(greeted.has(channel) ? 1 : 3);
    greeted.add(channel);
    linger?.refresh();
    if (data.length === 0) return;
    if (channel === FORWARD.error) stream.destroy(new Error(data.toString()));
    else if (!stream.push(data)) link.pause();
  });
  link.on("close", (code) =>
    code === BROKEN ? stream.destroy(new Error("the port-forward broke off")) : stream.push(null),
  );
  await once(link, "open");
  return stream;
}
