/** The relay's end of a link. A command asks it for `host:port`, or to listen, and it asks the command for a port's number. */
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { type Duplex, PassThrough } from "node:stream";
import { splitHostPort } from "../api/host-port.ts";
import { LISTEN, NO_ANSWER } from "../api/relay.ts";
import { Link } from "../async/link.ts";
import { reset, SOCKET_OPTIONS, splice } from "../async/splice.ts";
import { waitFor } from "../async/wait.ts";

const CONNECT_TIMEOUT_MS = 3000;
/** How long a caller waits for a command that is connecting again. */
const HOLD_MS = 30_000;

/** Makes the server for one of the workload's ports. */
export type ServerFor = (accept: (socket: Socket) => void) => Promise<Server>;

async function dial(address: string): Promise<Socket> {
  const { host, port = 0 } = splitHostPort(address) ?? {};
  const socket = connect({ host, port, ...SOCKET_OPTIONS });
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  await once(socket, "connect", { signal }).catch((error: unknown) => {
    socket.destroy();
    throw signal.aborted ? new Error(NO_ANSWER) : error;
  });
  return socket;
}

export function relayServer(serverFor: ServerFor): Server {
  const servers = new Map<number, Promise<Server>>();
  /** The link that last asked to listen, while it lasts. */
  let listener: Link | undefined;

  async function passOn(caller: Socket, port: number): Promise<void> {
    caller.on("error", () => undefined);
    const link = await waitFor(() => listener, { intervalMs: 100, timeoutMs: HOLD_MS });
    const connection = await link?.open(String(port)).catch(() => undefined);
    if (connection) splice(caller, connection);
    else reset(caller);
  }

  async function open(port: number): Promise<Server> {
    const server = await serverFor((caller) => void passOn(caller, port));
    await once(server.listen(port), "listening");
    return server;
  }

  async function listen(link: Link, ports: readonly number[]): Promise<Duplex> {
    for (const port of ports) if (!servers.has(port)) servers.set(port, open(port));
    await Promise.all(servers.values());
    listener = link;
    void link.closed.then(() => (listener = listener === link ? undefined : listener));
    return new PassThrough();
  }

  return createServer({ noDelay: true }, (socket) => {
    const link = new Link(socket, { isInitiator: false });
    link.dial = (target) => {
      const [word, ...ports] = target.split(" ");
      return word === LISTEN ? listen(link, ports.map(Number)) : dial(target);
    };
  });
}
