import { createSocket } from "node:dgram";
import { AGENT_PORT } from "../api/agent.ts";
import { frame, MAX_BACKLOG_BYTES, unframe } from "../mesh/frames.ts";
import { runAgent } from "./agent.ts";

// Probes pass every second, so silence means that the SSH connection has died unnoticed.
const IDLE_MS = 60_000;

/** The host's end of a tunnel inside SSH: relays datagrams between standard input and output and WireGuard's port. */
function relay(): void {
  const socket = createSocket("udp4").on("error", () => undefined);
  const idle = setTimeout(() => process.exit(0), IDLE_MS);
  socket.on("message", (datagram) => {
    if (process.stdout.writableLength < MAX_BACKLOG_BYTES) process.stdout.write(frame(datagram));
  });
  socket.connect(AGENT_PORT, "127.0.0.1", () => {
    const feed = unframe((datagram) => socket.send(datagram));
    process.stdin.on("data", (chunk: Buffer) => {
      idle.refresh();
      feed(chunk);
    });
    process.stdin.on("end", () => process.exit(0));
  });
}

if (process.argv[2] === "relay") relay();
else await runAgent();
