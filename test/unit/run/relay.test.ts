// The real relay and the real link, over loopback.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { LISTEN } from "../../../src/api/relay.ts";
import { Link } from "../../../src/async/link.ts";
import { SOCKET_OPTIONS } from "../../../src/async/splice.ts";
import { dialPod } from "../../../src/cli/cluster/streams.ts";
import { listen } from "../../../src/cli/relay/listen.ts";
import { relayServer } from "../../../src/relay/server.ts";

const HOST = "127.0.0.1";
const dial = (port: number) => connect({ host: HOST, port, ...SOCKET_OPTIONS });

async function started(server: Server) {
  await once(server.listen(0, HOST), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

const serve = (handle: (socket: Socket) => unknown) =>
  started(createServer(SOCKET_OPTIONS, (socket) => handle(socket.on("error", () => undefined))));

async function linkTo(port: number) {
  const wire = dial(port);
  const link = new Link(wire, { isInitiator: true });
  onTestFinished(() => link.close());
  return { link, wire };
}

const startRelay = () =>
  started(
    relayServer(async (accept) => {
      const server = createServer(SOCKET_OPTIONS, accept);
      onTestFinished(() => void server.close());
      const onLoopback = server.listen.bind(server);
      return Object.assign(server, { listen: (port: number) => onLoopback(port, HOST) });
    }),
  );

async function freePort() {
  const server = createServer();
  const port = await started(server);
  await once(server.close(), "close");
  return port;
}

async function listenOn(link: Link, port: number, target: number) {
  link.dial = async () => dial(target);
  await link.open(`${LISTEN} ${port}`);
}

/** Each gives the port on which a caller reaches `target` through a relay. */
const WAYS = {
  async out(link: Link, target: number) {
    const listener = await listen({ dial: () => link.open(`${HOST}:${target}`), onError: () => undefined });
    onTestFinished(() => listener.close());
    return listener.port;
  },
  async in(link: Link, target: number) {
    const port = await freePort();
    await listenOn(link, port, target);
    return port;
  },
};

const sha = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");
const endless = () =>
  new Readable({
    read() {
      this.push(Buffer.alloc(2 ** 16));
    },
  });

/** Resolves with how much was written, once that has stopped growing. */
async function stalledAt(socket: Socket) {
  for (let before = -1; socket.bytesWritten !== before && socket.bytesWritten < 2e8; await sleep(200))
    before = socket.bytesWritten;
  return socket.bytesWritten;
}

for (const [way, open] of Object.entries(WAYS)) {
  async function through(handle: (socket: Socket) => unknown) {
    const { link, wire } = await linkTo(await startRelay());
    const port = await open(link, await serve(handle));
    const call = () => {
      const socket = dial(port).on("error", () => undefined);
      onTestFinished(() => void socket.destroy());
      return socket;
    };
    return { call, wire };
  }

  test(`${way}: each side may end first, and still gets all that the other sends`, async () => {
    const bytes = randomBytes(5e6);
    const late = await through((socket) => {
      const chunks: Buffer[] = [];
      socket.on("data", (chunk) => chunks.push(chunk)).on("end", () => socket.end(Buffer.concat(chunks)));
    });
    expect(sha(await buffer(late.call().end(bytes)))).toBe(sha(bytes));

    let received!: Promise<Buffer>;
    const early = await through((socket) => (received = buffer(socket.end("hello"))));
    const caller = early.call();
    await once(caller.resume(), "end");
    caller.end(bytes);
    expect(sha(await received)).toBe(sha(bytes));
  });

  test(`${way}: a side that does not read holds the other back, and no other connection`, async () => {
    const served: Socket[] = [];
    const { call } = await through((socket) =>
      served.push(socket) === 1 ? endless().pipe(socket) : socket.end("beside"),
    );
    const caller = endless().pipe(call());
    await vi.waitFor(() => expect(served).toHaveLength(1), 20_000);
    expect(Math.max(...(await Promise.all([stalledAt(caller), stalledAt(served[0]!)])))).toBeLessThan(5e7);
    expect(await text(call())).toBe("beside");
  });

  test(`${way}: a reset or a lost link never passes for the end of the data`, async () => {
    const outcomes: Promise<string>[] = [];
    const outcomeOf = (socket: Socket) =>
      text(socket).then(
        () => "complete",
        () => "reset",
      );
    const { call, wire } = await through((socket) => outcomes.push(outcomeOf(socket)) && socket.write("part"));
    for (let round = 0; round < 20; round++) {
      const caller = call();
      await once(caller, "data");
      caller.resetAndDestroy();
    }
    const last = call();
    await once(last, "readable");
    outcomes.push(outcomeOf(last));
    wire.end();
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(["reset"]));
  });
}

test("the link outlasts a refusal and a thousand resets", async () => {
  const { link } = await linkTo(await startRelay());
  await expect(link.open(`${HOST}:${await freePort()}`)).rejects.toThrow("ECONNREFUSED");
  const target = `${HOST}:${await serve((socket) => socket.end("here"))}`;
  for (let round = 0; round < 11; round++) {
    await Promise.all(Array.from({ length: 100 }, async () => (await link.open(target)).destroy()));
  }
  expect(await text((await link.open(target)).end())).toBe("here");
});

test("a caller that comes while the command is away is served once it is back", async () => {
  const [relay, target, port] = [await startRelay(), await serve((socket) => socket.end("back")), await freePort()];
  const first = await linkTo(relay);
  await listenOn(first.link, port, await freePort());
  await once(first.wire.end(), "close").catch(() => undefined);
  const caller = dial(port).end();
  await once(caller, "connect");
  await listenOn((await linkTo(relay)).link, port, target);
  expect(await text(caller)).toBe("back");
});

test("a link closes when the other side falls silent, or is no relay", async () => {
  const stranger = await linkTo(await serve((socket) => socket.write("HTTP/1.1 400 Bad Request\r\n")));
  expect((await stranger.link.closed).message).toContain("another protocol");
  const port = await serve(() => undefined);
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { link } = await linkTo(port);
  const opening = link.open("anything");
  vi.advanceTimersByTime(15_000);
  await expect(opening).rejects.toThrow("does not answer");
});

test("a link closes if its port-forward's refusal arrives together with the handshake", async () => {
  // A stand-in for the API server, before the relay's program listens.
  const api = new WebSocketServer({ noServer: true });
  const server = createHttpServer().on("upgrade", (request, socket, head) => {
    socket.cork();
    api.handleUpgrade(request, socket, head, (client) => client.send(Buffer.from("\x01\0\0connection refused")));
    socket.uncork();
  });
  const config = new KubeConfig();
  const cluster = { name: "c", server: `http://${HOST}:${await started(server)}`, skipTLSVerify: true };
  config.loadFromClusterAndUser(cluster, { name: "u" });
  const link = new Link(await dialPod(config, { namespace: "n", name: "relay" }, 1), { isInitiator: true });
  expect((await link.closed).message).toBe("connection refused");
});
