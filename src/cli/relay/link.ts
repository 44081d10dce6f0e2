/** A command's end of the session with its relay. src/relay/server.ts has the protocol. */
import { once } from "node:events";
import { type ClientHttp2Session, type ClientHttp2Stream, connect, type OutgoingHttpHeaders } from "node:http2";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { SESSION_OPTIONS, SESSION_WINDOW } from "../../api/relay.ts";
import { reset, splice } from "../../async/splice.ts";

const PING_MS = 5000;
/** Pings are counted and not timed, so that a laptop that wakes does not drop a link that still works. */
const MOST_UNANSWERED = 3;

/** The relay works, and could not do what was asked. */
export class RelayError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export class Link {
  /** Resolves with the cause. */
  readonly closed: Promise<Error>;
  readonly #session: ClientHttp2Session;

  private constructor(transport: Duplex) {
    const session = connect("http://relay", { ...SESSION_OPTIONS, createConnection: () => transport });
    this.#session = session;
    let unanswered = 0;
    const pinging = setInterval(() => {
      if (++unanswered > MOST_UNANSWERED) this.close("the relay does not answer");
      else if (!session.destroyed) session.ping(() => (unanswered = 0));
    }, PING_MS).unref();
    // Left to itself the session would end its streams as if they were complete.
    transport.prependListener("end", () => this.close("the relay has gone"));
    this.closed = new Promise<Error>((resolve) => {
      session.on("error", resolve).on("close", () => resolve(new Error("the relay has gone")));
    }).finally(() => {
      clearInterval(pinging);
      transport.destroy();
    });
  }

  /** Resolves once the relay has answered. */
  static async over(transport: Duplex): Promise<Link> {
    const link = new Link(transport);
    await link.#unlessClosed(once(link.#session, "remoteSettings"));
    link.#session.setLocalWindowSize(SESSION_WINDOW);
    return link;
  }

  close(why = "the command has ended"): void {
    this.#session.destroy(new Error(why));
  }

  dial(host: string, port: number): Promise<Duplex> {
    return this.#request({ ":method": "CONNECT", ":authority": `${host}:${port}` });
  }

  /** Has the relay listen on these ports, and joins each caller to the connection that `dial` gives. */
  async serve(ports: readonly number[], dial: (port: number) => Promise<Duplex>): Promise<void> {
    const input = await this.#request({ ":path": `/listen?${ports.map((port) => `port=${port}`).join("&")}` });
    const accept = async (line: string): Promise<void> => {
      const [id, port] = line.split(" ");
      const caller = await this.#request({ ":method": "POST", ":path": `/accept/${id}` });
      await dial(Number(port)).then(
        (local) => splice(caller, local),
        () => reset(caller),
      );
    };
    createInterface({ input })
      .on("line", (line) => void accept(line).catch(() => undefined))
      .on("error", () => undefined);
  }

  async #request(headers: OutgoingHttpHeaders): Promise<ClientHttp2Stream> {
    const stream = this.#session.request(headers);
    const { ":status": status = 0, error = "" } = await new Promise<Record<string, unknown>>((resolve, reject) => {
      stream.on("response", resolve).on("error", reject);
      stream.on("close", () => reject(new Error("the relay has gone")));
    });
    if (status === 200) return stream;
    stream.destroy();
    throw new RelayError(Number(status), String(error));
  }

  #unlessClosed<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.closed.then((cause) => Promise.reject(cause))]);
  }
}
