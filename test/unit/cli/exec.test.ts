// The API server is a stand-in that speaks its exec protocol.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { expect, onTestFinished, test } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import { execInPod } from "../../../src/cli/cluster/streams.ts";

const frame = (stream: number, text: string) => Buffer.concat([Buffer.of(stream), Buffer.from(text)]);
const endless = function* () {
  for (;;) yield Buffer.alloc(2 ** 16);
};
const feedForEver = (stdin: Writable) => pipeline(Readable.from(endless()), stdin);

async function exec(
  serve: (link: WebSocket) => void,
  feed: (stdin: Writable) => Promise<void>,
  signal = new AbortController().signal,
) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", serve);
  await once(server, "listening");
  onTestFinished(() => {
    server.clients.forEach((client) => client.terminate());
    server.close();
  });
  const config = new KubeConfig();
  const cluster = {
    name: "test",
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    skipTLSVerify: true,
  };
  config.loadFromClusterAndUser(cluster, { name: "test" });
  return execInPod(config, { namespace: "a", name: "b" }, ["cat"], { feed, signal });
}

test("input arrives whole, and then its end", async () => {
  const frames: Buffer[] = [];
  const serve = (link: WebSocket) =>
    link.on(
      "message",
      (data: Buffer) => frames.push(data) && data[0] === 255 && link.send(frame(3, '{"status":"Success"}')),
    );
  await exec(serve, (stdin) => pipeline(Readable.from(["one", "two"]), stdin));
  expect(frames).toEqual([frame(0, "one"), frame(0, "two"), Buffer.of(255, 0)]);
});

test("a command that fails without reading its input gives its last words", async () => {
  const serve = (link: WebSocket) => {
    link.pause();
    link.send(frame(2, "a warning\nno space left on device\n"));
    link.send(frame(3, '{"status":"Failure","message":"exit code 1"}'));
  };
  await expect(exec(serve, feedForEver)).rejects.toThrow(/^no space left on device$/);
});

test("a connection that breaks is no success", async () => {
  await expect(exec((link) => link.once("message", () => link.terminate()), feedForEver)).rejects.toThrow("broke off");
});

test("a failure of the input, or an interruption, ends it", async () => {
  await expect(
    exec(
      () => undefined,
      () => Promise.reject(new Error("no image")),
    ),
  ).rejects.toThrow("no image");
  const stop = new AbortController();
  await expect(exec((link) => link.once("message", () => stop.abort()), feedForEver, stop.signal)).rejects.toThrow(
    "aborted",
  );
});
