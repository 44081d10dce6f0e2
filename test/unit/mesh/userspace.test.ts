import { chmod, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Userspace } from "../../../src/mesh/userspace.ts";

const dumpWith = (bytes: number) =>
  `private\tpublic\t51820\t0x1de\npeer\t(none)\t192.0.2.1:51820\t10.0.0.1/32\t0\t${bytes}\t${bytes}\toff\n`;

/** A stand-in for wireguard-go, which fills that much memory. */
async function running(mebibytes: number) {
  const folder = await mkdtemp(join(tmpdir(), "devenv-test-"));
  const [program, started] = [join(folder, "wireguard-go"), join(folder, "started")];
  const code = `globalThis.held = Buffer.alloc(${mebibytes} << 20, 1); require("fs").writeFileSync(${JSON.stringify(started)}, "yes"); setInterval(() => {}, 1000);`;
  await writeFile(program, `#!${process.execPath}\n${code}`);
  await chmod(program, 0o755);
  vi.stubEnv("PATH", `${folder}${delimiter}${process.env.PATH}`);
  vi.useFakeTimers({ toFake: ["performance"] });
  const userspace = new Userspace();
  onTestFinished(() => (userspace.stop(), rm(folder, { recursive: true })));
  await userspace.restart();
  await vi.waitFor(() => readFile(started), { timeout: 30_000 });
  return userspace;
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test.runIf(process.platform === "linux").each([
  [40, 50_000_000, [false, false, true]],
  [0, 50_000_000, [false, false, false]],
  [40, 1000, [false, false, false]],
])(
  "with %d MiB, whether wireguard-go is restarted in a transfer of %d bytes, in a short pause, and after it",
  async (mebibytes, bytes, expected) => {
    const userspace = await running(mebibytes);
    const verdicts = [];
    for (const ms of [30_000, 1000, 29_000]) {
      vi.advanceTimersByTime(ms);
      verdicts.push(await userspace.isWorthRestarting(dumpWith(bytes)));
    }
    expect(verdicts).toEqual(expected);
  },
);
