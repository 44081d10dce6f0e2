import { pipeline, type Readable } from "node:stream";
import split from "split2";

/**
 * A stream's lines, which also end at a lone carriage return. The stream's failure is thrown to the reader.
 * readline would do, but some releases of Node 24 fail at the end of a stream whose reader is behind.
 */
export const linesOf = (input: Readable): AsyncIterable<string> =>
  pipeline(input, split(/\r?\n|\r(?=[^\n])/), () => undefined);
