/** Datagrams over a byte stream: each is preceded by its length, in two bytes. */

export function frame(datagram: Buffer): Buffer {
  const framed = Buffer.allocUnsafe(2 + datagram.length);
  framed.writeUInt16BE(datagram.length);
  datagram.copy(framed, 2);
  return framed;
}

/** Returns a function to call with each of the stream's chunks. */
export function unframe(onDatagram: (datagram: Buffer) => void): (chunk: Buffer) => void {
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    rest = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
    while (rest.length >= 2 && rest.length >= 2 + rest.readUInt16BE()) {
      const end = 2 + rest.readUInt16BE();
      onDatagram(rest.subarray(2, end));
      rest = rest.subarray(end);
    }
  };
}

/** Past this many waiting bytes a datagram is dropped, as a full link would drop it, so that TCP inside slows down. */
export const MAX_BACKLOG_BYTES = 256 * 1024;
