import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Userspace } from "../../../src/mesh/userspace.ts";

const dumpWith = (bytes: number) =>
  `private\tpublic\t51820\t0x1de\npeer\t(none)\t192.0.2.1:51820\t10.0.0.1/32\t0\t${bytes}\t${bytes}\toff\n`;

/** Starts a stand-in for wireguard-go, which runs `first` and then listens. */
async function started(first: string) {
  const folder = await mkdtemp(join(tmpdir(), "devenv-test-"));
  const [program, socket] = [join(folder, "wireguard-go"), join(folder, "control")];
  const listen = `require("fs").rmSync(${JSON.stringify(socket)}, { force: true }); require("net").createServer().listen(${JSON.stringify(socket)});`;
  await writeFile(program, `#!${process.execPath}\n${first}; ${listen}`);
  await chmod(program, 0o755);
  vi.stubEnv("PATH", `${folder}${delimiter}${process.env.PATH}`);
  // The time limit of a start then never passes.
  vi.useFakeTimers({ toFake: ["performance"] });
  const userspace = new Userspace(socket);
  onTestFinished(() => (userspace.stop(), rm(folder, { recursive: true })));
  await userspace.restart();
  return { userspace, socket };
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test("a restart returns only when the new process listens, though the old one has left its socket", async () => {
  const { userspace, socket } = await started("");
  await userspace.restart();
  const caller = connect(socket);
  await expect(once(caller, "connect")).resolves.toEqual([]);
  caller.destroy();
});

test("a start that fails is not waited for", async () => {
  expect(existsSync((await started("process.exit(1)")).socket)).toBe(false);
});

test.runIf(process.platform === "linux").each([
  [40, 50_000_000, [false, false, true]],
  [0, 50_000_000, [false, false, false]],
  [40, 1000, [false, false, false]],
])(
  "with %d MiB, whether wireguard-go is restarted in a transfer of %d bytes, in a short pause, and after it",
  async (mebibytes, bytes, expected) => {
    const { userspace } = await started(`globalThis.held = Buffer.alloc(${mebibytes} << 20, 1)`);
    const verdicts = [];
    for (const ms of [30_000, 1000, 29_000]) {
      vi.advanceTimersByTime(ms);
      verdicts.push(await userspace.isWorthRestarting(dumpWith(bytes)));
    }
    expect(verdicts).toEqual(expected);
  },
);
