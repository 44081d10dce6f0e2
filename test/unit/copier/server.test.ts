// The target's copier and GNU tar, against a stand-in source.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { execaSync } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { askCopier, type Measure } from "../../../src/api/copier.ts";
import { copierServer } from "../../../src/copier/server.ts";
import { useScratch } from "../cli/support.ts";

const scratch = useScratch();
const token = "token";

async function addressOf(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function ask<Result>(path: string) {
  const tokenDigest = createHash("sha256").update(token).digest("hex");
  const server = copierServer({
    folder: join(scratch.home, "copy"),
    tokenDigest,
    digestCommand: ["printf", "same%.0s"],
  });
  return askCopier<Result>({ address: await addressOf(server), token }, path, new AbortController().signal);
}

async function pull(send: (archive: Buffer, response: ServerResponse) => unknown) {
  const folder = dirname(scratch.write("source/file", "x".repeat(500_000)));
  const { stdout } = execaSync("tar", ["-cb512", "-C", folder, "."], { encoding: "buffer", stripFinalNewline: false });
  const source = createServer(({ url }, response) =>
    url === "/archive" ? send(Buffer.from(stdout), response) : response.end('{"result": "same"}\n'),
  );
  return ask(`/pull?from=${await addressOf(source)}`);
}

/** As a busy source would be, so that the target's tar has ended by then. */
const LATE_MS = 300;

it.each([0, LATE_MS])("takes a whole archive whose source ends the answer %d ms later", async (ms) => {
  expect(await pull((archive, response) => response.write(archive, () => setTimeout(() => response.end(), ms)))).toBe(
    true,
  );
  expect(readFileSync(join(scratch.home, "copy/file"))).toHaveLength(500_000);
});

it.each([300_000, Infinity])("keeps nothing if the source breaks off after %d bytes", async (bytes) => {
  const cut = pull((archive, response) =>
    response.write(archive.subarray(0, bytes), () => setTimeout(() => response.destroy(), LATE_MS)),
  );
  await expect(cut).rejects.toThrow("the source broke off");
  expect(existsSync(join(scratch.home, "copy"))).toBe(false);
});

it("measures its own folder, or one beside it", async () => {
  scratch.write("other/file", "x");
  const measures = [await ask<Measure>("/measure"), await ask<Measure>("/measure?beside=/elsewhere/other")];
  expect(measures.map(({ holdsData }) => holdsData)).toEqual([false, true]);
});
