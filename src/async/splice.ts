import { Socket } from "node:net";
import type { Duplex } from "node:stream";

/** For a socket that is to be spliced. Keep-alives find a peer that has vanished. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Ends a connection so that its peer sees a failure, and does not take what it has received for the whole. */
export function reset(stream: Duplex): void {
  if (stream.destroyed) return;
  stream.on("error", () => undefined);
  // A TLS socket cannot send a TCP reset, and neither can one that is sending its FIN.
  if (stream instanceof Socket && !("encrypted" in stream) && !stream.writableEnded) stream.resetAndDestroy();
  else stream.destroy(new Error("the other end was reset"));
}

/** Joins two connections, with back-pressure. Each direction ends by itself, and a failure of one resets the other. */
export function splice(one: Duplex, other: Duplex): void {
  const carry = (from: Duplex, to: Duplex): void => {
    if (from.destroyed) return reset(to);
    from.on("error", () => reset(to));
    from.on("close", () => (from.readableEnded && from.writableEnded) || reset(to));
    from.pipe(to);
  };
  carry(one, other);
  carry(other, one);
}
