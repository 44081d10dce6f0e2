import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { useScratch } from "./support.ts";

useScratch();
const root = join(import.meta.dirname, "../../..");

/** `redirect` is shell text that ends in the command, as "$@". */
const run = (redirect: string, ...args: string[]) =>
  execa("sh", ["-c", redirect, "sh", process.execPath, "--import=tsx", "src/cli/main.ts", ...args], {
    cwd: root,
    env: { TSX_DISABLE_CACHE: "1" },
    reject: false,
  });

const ONE_MESSAGE = {
  exitCode: 1,
  stderr: expect.stringMatching(/^error: Cannot write to standard output .*To fix: .*$/),
};

test.skipIf(!existsSync("/dev/full"))(
  "output to a full disk is one message, even for a command that exits at once",
  async () => {
    expect(await run('"$@" >/dev/full', "--version")).toMatchObject(ONE_MESSAGE);
  },
);

test("output that only partly fits is no success", async () => {
  expect(await run('ulimit -f 1; "$@" >"$HOME/out"', "node", "add", "--help")).toMatchObject(ONE_MESSAGE);
});
