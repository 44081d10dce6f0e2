// What the tests do from the laptop's network: client.ts ACTION PORT [NUMBER]
import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";

const [, , action, port, number] = process.argv;

async function open(first: string) {
  const socket = connect({ host: "127.0.0.1", port: Number(port), allowHalfOpen: true });
  await once(socket, "connect");
  socket.write(first);
  return socket;
}

const actions: Record<string, () => Promise<unknown>> = {
  halfClose: async () => text((await open("h")).end(Buffer.alloc(999_999))),
  count: async () => text((await open("c")).end()),
  /** Reads nothing of an endless answer, and writes to a server that reads nothing, until both have stalled. */
  async stall() {
    const [reader, writer] = [await open("f"), await open("s")];
    const isTaken = () => Promise.race([once(writer, "drain"), sleep(3000)]);
    while (writer.bytesWritten < 1e9 && (writer.write(Buffer.alloc(2 ** 20)) || (await isTaken())));
    console.log(`Stalled after ${writer.bytesWritten} bytes, and beside it: ${await actions.halfClose!()}`);
    await once(process, "SIGINT");
    reader.resetAndDestroy();
  },
  /** Resets 40 connections in mid-flood, and then 1500 more. One that was open goes on. */
  async reset() {
    const bystander = await open("h");
    async function resetOne(first: string) {
      const socket = await open(first);
      await once(socket, "data");
      socket.resetAndDestroy();
    }
    for (let round = 0; round < 40; round++) await resetOne("f");
    for (let round = 0; round < 30; round++) await Promise.all(Array.from({ length: 50 }, () => resetOne("c")));
    return text(bystander.end());
  },
  /** Attaches as an IDE would, and stays at the next breakpoint for that many seconds. */
  async debug() {
    const [target] = (await (await fetch(`http://127.0.0.1:${port}/json`)).json()) as {
      webSocketDebuggerUrl: string;
    }[];
    const link = new WebSocket(target!.webSocketDebuggerUrl);
    const hears = (word: string) =>
      new Promise((resolve) => link.on("message", (each) => String(each).includes(word) && resolve(each)));
    await once(link, "open");
    link.send(JSON.stringify({ id: 1, method: "Debugger.enable" }));
    await hears('"id":1');
    console.log("Attached");
    await hears('"Debugger.paused"');
    await sleep(Number(number) * 1000);
    link.send(JSON.stringify({ id: 2, method: "Debugger.resume" }));
    await hears('"Debugger.resumed"');
  },
  /** The seconds for that many requests, each on a new connection. */
  async requests() {
    const request = async () => {
      const [response] = await once(get(`http://127.0.0.1:${port}/`, { agent: false }), "response");
      const answer = await text(response);
      if (answer !== "pod") throw new Error(`The answer was ${answer}`);
    };
    await request();
    const started = performance.now();
    for (let round = 0; round < Number(number); round++) await request();
    return (performance.now() - started) / 1000;
  },
};

process.stdout.write(`${(await actions[action!]!()) ?? ""}\n`, () => process.exit());
