import { createServer } from "node:net";
import { RELAY_PORT } from "../api/relay.ts";
import { SOCKET_OPTIONS } from "../async/splice.ts";
import { mutualTlsServer } from "../http/mutual-tls.ts";
import { relayServer } from "./server.ts";

/** Set when it stands in for a function. The key then stays in the cluster, and only Crossplane gets through. */
const certificates = process.env.TLS_SERVER_CERTS_DIR;

relayServer((accept) =>
  certificates ? mutualTlsServer(certificates, accept, console) : Promise.resolve(createServer(SOCKET_OPTIONS, accept)),
).listen(RELAY_PORT, "127.0.0.1");

// As PID 1, a process gets no default handler.
process.on("SIGTERM", () => process.exit());
