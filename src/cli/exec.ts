import { once } from "node:events";
import { Writable } from "node:stream";
import type { KubeConfig } from "@kubernetes/client-node";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import type { Key } from "../kube/client.ts";

const { StdinStream, StderrStream, StatusStream, CloseStream } = WebSocketHandler;
const KEPT_CHARACTERS = 2000;

interface Outcome {
  readonly status?: string;
  readonly message?: string;
}

export interface ExecOptions {
  /** Writes the command's standard input. */
  readonly feed?: (stdin: Writable) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Runs a command in a pod's only container. The library's own would read all input into memory on a slow line. */
export async function execInPod(
  config: KubeConfig,
  { namespace, name }: Key,
  command: readonly string[],
  { feed, signal }: ExecOptions,
): Promise<void> {
  const query = new URLSearchParams({ stdin: String(!!feed), stdout: "true", stderr: "true" });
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
    .catch((failure: Error & { error?: Error }) => {
      // A refused WebSocket arrives as an event that wraps the error.
      throw failure.error ?? failure;
    });

  // If the command ends first, its outcome says why, and a failed send does not.
  const send = (frame: Buffer, done: () => void): void => link.send(frame, (error) => error || done());
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) => send(Buffer.concat([Buffer.of(StdinStream), chunk]), done),
    final: (done) => send(Buffer.of(CloseStream, StdinStream), done),
  }).on("error", () => undefined);
  // Not the close alone: that may queue behind input that nobody reads.
  const ended = Promise.race([finished, once(link, "close", { signal }).then(() => undefined)]);
  const outcome = await Promise.race([ended, Promise.resolve(feed?.(stdin)).then(() => ended)]).finally(() => {
    link.terminate();
    stdin.destroy(new Error("the command has ended"));
  });
  if (outcome?.status === "Success") return;
  throw new Error(outcome ? stderr.trim().split("\n").at(-1) || outcome.message : "the connection broke off");
}
