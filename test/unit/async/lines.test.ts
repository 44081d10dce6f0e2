import { PassThrough, Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { linesOf } from "../../../src/async/lines.ts";

async function readSlowly(input: Readable) {
  const lines = [];
  for await (const line of linesOf(input)) lines.push(await setImmediate(line));
  return lines;
}

it("ends a line at LF, CRLF or CR, however the bytes are cut", async () => {
  const bytes = [...Buffer.from("é\r\n\n10%\r20%\nend")].map((byte) => Buffer.of(byte));
  expect(await readSlowly(Readable.from(bytes))).toEqual(["é", "", "10%", "20%", "end"]);
});

it("gives a reader that is behind every line", async () => {
  expect(await readSlowly(new PassThrough().end("line\n".repeat(1500)))).toHaveLength(1500);
});

it("throws the stream's failure", async () => {
  await expect(readSlowly(new PassThrough().destroy(new Error("reset")))).rejects.toThrow("reset");
});
