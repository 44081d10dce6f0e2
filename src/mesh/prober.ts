import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { LINK_MTU, PROBE_PORT } from "./plan.ts";

const IP_AND_UDP_HEADERS = 28;
const REQUEST = 1;
const REPLY = 2;
const requestBytes = Buffer.alloc(LINK_MTU, REQUEST);
const replyBytes = Buffer.alloc(LINK_MTU, REPLY);
// Send errors are ignored, because such a probe simply counts as lost.
const ignore = (): void => undefined;

/** Sends packets of a chosen size through the tunnel, and echoes those of its peers at the same size. */
export class Prober {
  private readonly sockets = new Map<string, Socket>();

  constructor(
    private readonly isPeer: (address: string) => boolean,
    /** Called with an echo's size, or with 0 for a peer's own probe. */
    private readonly onHeard: (address: string, size: number) => void,
  ) {}

  async listenOn(addresses: readonly string[]): Promise<void> {
    for (const [address, socket] of this.sockets) {
      if (addresses.includes(address)) continue;
      socket.close();
      this.sockets.delete(address);
    }
    for (const address of addresses.filter((each) => !this.sockets.has(each))) {
      const socket = createSocket("udp4").on("error", ignore);
      socket.on("message", (message, from) => {
        if (!this.isPeer(from.address)) return;
        if (message[0] === REQUEST)
          socket.send(replyBytes.subarray(0, message.length), PROBE_PORT, from.address, ignore);
        this.onHeard(from.address, message[0] === REPLY ? message.length + IP_AND_UDP_HEADERS : 0);
      });
      await once(socket.bind(PROBE_PORT, address), "listening").catch((error: unknown) => {
        socket.close();
        throw error;
      });
      this.sockets.set(address, socket);
    }
  }

  send(from: string, to: string, size: number): void {
    this.sockets.get(from)?.send(requestBytes.subarray(0, size - IP_AND_UDP_HEADERS), PROBE_PORT, to, ignore);
  }
}
