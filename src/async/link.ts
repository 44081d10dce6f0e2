/**
 * Many connections over one, in both directions, each with its own back-pressure, half-close and reset. HTTP/2 would
 * do, but it takes a thousand resets for an attack and ends them all, and Node has no setting for that in a client.
 */
import { Duplex } from "node:stream";
import { messageOf } from "../api/fault.ts";
import { reset, splice } from "./splice.ts";

/** A frame is one of these, a connection's number, and the length of the data that follows. */
const FRAME = { open: 0, accept: 1, data: 2, credit: 3, end: 4, reset: 5, heartbeat: 6 };
const HEADER_BYTES = 9;
const MAX_DATA_BYTES = 2 ** 16;
/** How much one connection may have on its way. */
const WINDOW_BYTES = 2 ** 19;
const HEARTBEAT_MS = 5000;
/** Heartbeats are counted and not timed, so that a laptop that wakes does not drop a link that still works. */
const MOST_MISSED = 3;

type Send = (type: number, data?: Buffer) => void;

class Connection extends Duplex {
  #credit = WINDOW_BYTES;
  #toCredit = 0;
  #sendMore?: () => void;

  constructor(private readonly send: Send) {
    super();
    // Until it is spliced, and afterwards, nobody else listens.
    this.on("error", () => undefined);
  }

  receive(type: number, data: Buffer): void {
    if (type === FRAME.accept) this.emit("connect");
    else if (type === FRAME.end) this.push(null);
    else if (type === FRAME.reset) this.destroy(new Error(data.toString()));
    else if (type === FRAME.credit) {
      this.#credit += Number(data.toString());
      this.#sendMore?.();
    } else {
      this.#toCredit += data.length;
      this.push(data);
    }
  }

  override _read(): void {
    if (this.#toCredit < WINDOW_BYTES / 4) return;
    this.send(FRAME.credit, Buffer.from(String(this.#toCredit)));
    this.#toCredit = 0;
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    let rest = chunk;
    while (rest.length > 0 && this.#credit > 0) {
      const part = rest.subarray(0, Math.min(this.#credit, MAX_DATA_BYTES));
      this.#credit -= part.length;
      this.send(FRAME.data, part);
      rest = rest.subarray(part.length);
    }
    this.#sendMore = rest.length > 0 ? () => this._write(rest, encoding, done) : undefined;
    if (rest.length === 0) done();
  }

  override _final(done: () => void): void {
    this.send(FRAME.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.readableEnded || !this.writableFinished) this.send(FRAME.reset, Buffer.from(error?.message ?? "closed"));
    done(error);
  }
}

/** Gives the connection that the other side asks for. Its error's message goes back. */
export type Dial = (target: string) => Promise<Duplex>;

export class Link {
  /** Resolves when the other side has first been heard. */
  readonly heard: Promise<void>;
  /** Resolves with the cause. */
  readonly closed: Promise<Error>;
  dial: Dial = () => Promise.reject(new Error("nothing is served"));
  readonly #connections = new Map<number, Connection>();
  #lastNumber: number;

  /** One side is the `initiator`, so that the two never choose the same number. */
  constructor(
    private readonly transport: Duplex,
    { isInitiator }: { isInitiator: boolean },
  ) {
    this.#lastNumber = Number(isInitiator);
    let missed = 0;
    let unread: Buffer = Buffer.of();
    const beat = (): void =>
      ++missed > MOST_MISSED ? this.close("the other side does not answer") : this.#send(FRAME.heartbeat, 0);
    const beating = setInterval(beat, HEARTBEAT_MS).unref();
    this.heard = new Promise((resolve) => transport.once("data", () => resolve()));
    this.closed = new Promise((resolve) => {
      transport.on("end", () => this.close("the other side has gone")).on("error", () => undefined);
      const onClose = (): void => {
        const cause = transport.errored ?? new Error("the other side has gone");
        clearInterval(beating);
        for (const connection of this.#connections.values()) connection.destroy(cause);
        resolve(cause);
      };
      // A refusal may arrive together with the handshake, before anyone can listen.
      if (transport.closed) onClose();
      else transport.on("close", onClose);
    });
    transport.on("data", (chunk: Buffer) => {
      missed = 0;
      unread = this.#readFrames(unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk);
    });
    beat();
  }

  close(why = "the command has ended"): void {
    this.transport.destroy(new Error(why));
  }

  /** Resolves once the other side's `dial` has. */
  open(target: string): Promise<Duplex> {
    if (this.transport.destroyed) return Promise.reject(new Error("the other side has gone"));
    const number = (this.#lastNumber += 2);
    const connection = this.#add(number);
    this.#send(FRAME.open, number, Buffer.from(target));
    return new Promise((resolve, reject) =>
      connection.once("connect", () => resolve(connection)).once("error", reject),
    );
  }

  #add(number: number): Connection {
    const connection = new Connection((type, data) => this.#connections.has(number) && this.#send(type, number, data));
    this.#connections.set(
      number,
      connection.on("close", () => this.#connections.delete(number)),
    );
    return connection;
  }

  /** It ignores the transport's back-pressure, since the windows limit what can pile up. */
  #send(type: number, number: number, data: Buffer = Buffer.of()): void {
    const frame = Buffer.concat([Buffer.alloc(HEADER_BYTES, type), data]);
    frame.writeUInt32BE(number, 1);
    frame.writeUInt32BE(data.length, 5);
    if (this.transport.writable) this.transport.write(frame);
  }

  /** Gives the start of a frame that has not arrived whole. */
  #readFrames(bytes: Buffer): Buffer {
    let rest = bytes;
    while (rest.length >= HEADER_BYTES) {
      const [type, number, length] = [rest.readUInt8(0), rest.readUInt32BE(1), rest.readUInt32BE(5)];
      if (type > FRAME.heartbeat || length > MAX_DATA_BYTES) this.close("the other side speaks another protocol");
      if (this.transport.destroyed || rest.length < HEADER_BYTES + length) break;
      const data = rest.subarray(HEADER_BYTES, HEADER_BYTES + length);
      rest = rest.subarray(HEADER_BYTES + length);
      const connection = this.#connections.get(number);
      // It needs no reset in return.
      if (type === FRAME.reset) this.#connections.delete(number);
      if (type === FRAME.open) void this.#serve(number, data.toString());
      else connection?.receive(type, data);
    }
    return rest;
  }

  async #serve(number: number, target: string): Promise<void> {
    const connection = this.#add(number);
    try {
      const local = await this.dial(target);
      if (connection.destroyed) return reset(local);
      this.#send(FRAME.accept, number);
      splice(connection, local);
    } catch (error) {
      connection.destroy(new Error(messageOf(error)));
    }
  }
}
