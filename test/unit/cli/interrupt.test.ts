import { execa } from "execa";
import { expect, it } from "vitest";

const PROGRAM = `
import { execa } from "execa";
import { untilInterrupted } from "./src/cli/program.ts";
const signal = untilInterrupted();
const child = execa("sleep", ["60"], { cancelSignal: signal, reject: false });
process.kill(process.pid, "SIGINT");
await child;
console.log("cleaned up");
process.kill(process.pid, "SIGINT");
setInterval(() => undefined, 1000);`;

it("an interrupted command cleans up although a child runs, and a second signal ends it as a failure", async () => {
  const args = ["--import=tsx", "--input-type=module", "--eval", PROGRAM];
  expect(await execa(process.execPath, args, { reject: false })).toMatchObject({ stdout: "cleaned up", exitCode: 130 });
});
