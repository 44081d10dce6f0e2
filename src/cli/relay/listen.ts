/** Ports on this machine's loopback whose connections lead into the cluster. */
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { reset, SOCKET_OPTIONS, splice } from "../../async/splice.ts";

export const LOOPBACK = "127.0.0.1";

export interface Listener {
  readonly port: number;
  /** Also ends its connections. */
  close(): void;
}

export interface ListenOptions {
  readonly host?: string;
  /** Any free one by default. */
  readonly port?: number;
  /** Called for every connection. */
  readonly dial: () => Promise<Duplex>;
  readonly onError: (error: unknown) => void;
}

export async function listen({ host = LOOPBACK, port = 0, dial, onError }: ListenOptions): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer(SOCKET_OPTIONS, (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => undefined);
    const fail = (error: unknown): void => {
      // What follows from the caller's own hanging up is not a failure.
      if (!socket.destroyed) onError(error);
      reset(socket);
    };
    // Once it is connected, the program at this end reports a reset itself.
    const failEarly = (error: unknown): void => void (socket.bytesWritten === 0 && fail(error));
    dial().then((remote) => splice(socket, remote.on("error", failEarly)), fail);
  });
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      sockets.forEach(reset);
    },
  };
}

/** A connection to whatever listens on that port of either loopback address. */
export async function connectLocally(port: number): Promise<Socket | undefined> {
  for (const host of [LOOPBACK, "::1"]) {
    const socket = connect({ host, port, ...SOCKET_OPTIONS });
    const isConnected = await once(socket, "connect").catch(() => undefined);
    // A port that nothing listens on may be given to our own end, which then connects to itself.
    if (isConnected && socket.localPort !== port) return socket;
    socket.destroy();
  }
  return undefined;
}

/** Whether another program has a port that we could take all the same. macOS allows that beside one on all addresses. */
export const isShadowed = async (port: number): Promise<boolean> =>
  process.platform !== "linux" && (await connectLocally(port))?.destroy() !== undefined;
