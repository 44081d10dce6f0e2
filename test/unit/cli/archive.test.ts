import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type Header, pack } from "tar-stream";
import { expect, test } from "vitest";
import { checkArchive, describeArchive } from "../../../src/cli/data/archive.ts";

const description = { format: 1, login: { password: "p1" } } as const;

async function archiveOf(...headers: (Partial<Header> & { name: string })[]) {
  const files = pack();
  files.entry({ name: "volumes/data/", type: "directory" });
  for (const header of headers) {
    if (header.type) files.entry(header);
    else files.entry(header, "x".repeat(700));
  }
  files.finalize();
  return Buffer.concat([await describeArchive(description), await buffer(files)]);
}
const check = (bytes: Buffer) => checkArchive(Readable.from([bytes]));
const link = { name: "volumes/data/link", type: "symlink", linkname: "/etc" } as const;

test("a whole archive gives its login and its volumes, and may hold links that point anywhere", async () => {
  expect(await check(await archiveOf({ name: "volumes/data/a" }, link))).toEqual({ ...description, volumes: ["data"] });
});

test("one that is cut anywhere is refused, also between two files", async () => {
  const whole = await archiveOf({ name: "volumes/data/a" }, { name: "volumes/data/b" });
  for (let length = 0; length < whole.length; length += 128)
    await expect(check(whole.subarray(0, length)), `${length}`).rejects.toThrow("cut short");
});

test.each([
  [[{ name: "/etc/passwd" }]],
  [[{ name: "volumes/data/../../x" }]],
  [[{ name: "other/x" }]],
  [[link, { name: "volumes/data/link/passwd" }]],
  [[link, { name: "volumes/./data//link" }]],
  [[{ name: "volumes/data/hard", type: "link", linkname: "/etc/passwd" }]],
  [[link, { name: "volumes/data/hard", type: "link", linkname: link.name }, { name: "volumes/data/hard/passwd" }]],
] as const)("%j reaches outside its folder", async (headers) => {
  await expect(check(await archiveOf(...headers))).rejects.toThrow("reaches outside its folder");
});

test("a device is refused", async () => {
  await expect(check(await archiveOf({ name: "volumes/data/disk", type: "block-device" }))).rejects.toThrow("no file");
});
