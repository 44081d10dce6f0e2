// The caller. /http/PATH, /ws and /grpc pass on what api says. /held says who last answered on a lasting connection,
// and /until/WHO waits until that is who answers.
import { once } from "node:events";
import { createServer, get } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, credentials } from "@grpc/grpc-js";
import { WebSocket } from "ws";
import { ECHO } from "./echo-service.ts";

const channel = new Client("api:3001", credentials.createInsecure(), { "grpc.max_reconnect_backoff_ms": 1000 });

let held = "";
function hold() {
  const link = new WebSocket("ws://api:3000", { handshakeTimeout: 2000 });
  link.on("open", () => link.send("held")).on("message", (answer) => (held = String(answer)));
  link.on("error", () => undefined).on("close", () => setTimeout(hold, 200));
}
hold();

async function call(path: string): Promise<string> {
  if (path === "/held") return held;
  if (path.startsWith("/until/")) {
    const isAnswered = async () => `/until/${await Promise.race([call("/http/").catch(String), sleep(200)])}` === path;
    while (!(await isAnswered())) await sleep(50);
    return "answered";
  }
  if (path === "/grpc") {
    const { path, requestSerialize: write, responseDeserialize: read } = ECHO;
    return new Promise((resolve, reject) =>
      channel.makeUnaryRequest(path, write, read, "grpc", (error, answer) =>
        error ? reject(error) : resolve(answer!),
      ),
    );
  }
  if (path === "/ws") {
    const link = new WebSocket("ws://api:3000");
    await once(link, "open");
    link.send("ws");
    return String((await once(link, "message").finally(() => link.close()))[0]);
  }
  return text((await once(get(`http://api:3000${path.slice("/http".length)}`, { agent: false }), "response"))[0]);
}

createServer(async (request, response) => response.end(await call(request.url!.split("?")[0]!).catch(String))).listen(
  8080,
  () => console.log("web is listening"),
);
process.on("SIGTERM", () => process.exit());
