/** What a folder holds, as one value, to show that a copy is the same. */
import { createHash } from "node:crypto";
import { closeSync, lstatSync, opendirSync, openSync, readlinkSync, readSync } from "node:fs";

const chunk = Buffer.allocUnsafe(2 ** 20);

/** Covers names, contents, link targets and counts, owners, modes and times. Entries are added up, so their order does not count. */
export function digestOf(root: string): string {
  let sum = 0n;
  // Names are bytes, and need not be text.
  function add(relative: Buffer): void {
    const path = Buffer.concat([Buffer.from(root), relative]);
    const found = lstatSync(path, { bigint: true });
    // tar leaves these out, and they mean nothing without their program.
    if (found.isSocket()) return;
    const { mode, uid, gid, mtimeNs, nlink } = found;
    const hash = createHash("sha256")
      .update(relative)
      .update(`\0${mode} ${uid} ${gid} ${mtimeNs / 1_000_000_000n}\0`);
    if (found.isSymbolicLink()) hash.update(readlinkSync(path, "buffer"));
    else if (found.isFile()) {
      const file = openSync(path, "r");
      hash.update(`${nlink}\0`);
      for (let count; (count = readSync(file, chunk)) > 0;) hash.update(chunk.subarray(0, count));
      closeSync(file);
    } else if (found.isDirectory()) {
      const folder = opendirSync(path, { encoding: "latin1" });
      for (let entry; (entry = folder.readSync());)
        add(Buffer.concat([relative, Buffer.from(`/${entry.name}`, "latin1")]));
      folder.closeSync();
    }
    sum = BigInt.asUintN(256, sum + BigInt(`0x${hash.digest("hex")}`));
  }
  add(Buffer.of());
  return sum.toString(16);
}
