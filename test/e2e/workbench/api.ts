// The workload that is swapped: HTTP and WebSocket on 3000, gRPC on 3001, and plain TCP on 3002.
// Every answer starts with its first argument, which says where it runs.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { Readable, pipeline } from "node:stream";
import { Server, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import postgres from "postgres";
import { WebSocketServer } from "ws";
import { ECHO } from "./echo-service.ts";

const [, , who] = process.argv;
const sql = postgres(process.env.DATABASE_URL!);

const routes: Record<string, () => unknown> = {
  "/": () => "",
  "/sum": async () => (await sql`SELECT 40 + 2 AS sum`)[0]!.sum,
  "/config": () => readFileSync(process.env.CONFIG!, "utf8"),
  "/pause": () => {
    // eslint-disable-next-line no-debugger
    debugger;
    return "resumed";
  },
};
const http = createServer(async (request, response) => {
  const answer = await Promise.resolve(routes[request.url!]!()).catch(String);
  response.end(`${who} ${answer}`.trim());
});
new WebSocketServer({ server: http }).on("connection", (link) =>
  link.on("error", () => undefined).on("message", (text) => link.send(`${who} ${text}`)),
);
http.listen(3000, () => console.log(`${who} is listening`));

const grpc = new Server();
const say: handleUnaryCall<string, string> = ({ request }, reply) => reply(null, `${who} ${request}`);
grpc.addService({ say: ECHO }, { say });
grpc.bindAsync("0.0.0.0:3001", ServerCredentials.createInsecure(), (error) => error && process.exit(1));

// The first byte asks for an endless answer, for none and no reading, for a count of connections, or for a late answer.
const tcp = createTcpServer({ allowHalfOpen: true }, (socket) => {
  socket.on("error", () => undefined);
  socket.once("data", (first) => {
    const endless = new Readable({ read: () => endless.push(Buffer.alloc(2 ** 16)) });
    if (first[0] === 102) pipeline(endless, socket, () => undefined);
    else if (first[0] === 115) socket.pause();
    else if (first[0] === 99) tcp.getConnections((_, count) => socket.end(String(count - 1)));
    // Later than a port-forward would stay open.
    else socket.on("end", () => setTimeout(() => socket.end(`${who} read ${socket.bytesRead}`), 2500));
  });
}).listen(3002);

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(signal === "SIGINT" ? 7 : 0));
