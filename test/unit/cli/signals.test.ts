import { execa } from "execa";
import { expect, it } from "vitest";

/** Runs the lines as a command of a program that starts as ours does. */
function runCommand(lines: string) {
  const program = `
import { execFileSync } from "node:child_process";
import { Command } from "commander";
import { execa } from "execa";
import { runProgram } from "./src/cli/program.ts";
import { exitWhenInterrupted, untilInterrupted } from "./src/cli/signals.ts";
await runProgram(new Command().action(async () => {${lines}}));`;
  return execa(process.execPath, ["--import=tsx", "--input-type=module", "--eval", program], { reject: false });
}

it("an interrupted command cleans up although a child runs, and a second signal ends it as a failure", async () => {
  const ended = await runCommand(`
    const signal = untilInterrupted();
    const child = execa("sleep", ["60"], { cancelSignal: signal, reject: false });
    process.kill(process.pid, "SIGINT");
    await child;
    console.log("cleaned up");
    process.kill(process.pid, "SIGINT");
    setInterval(() => undefined, 1000);`);
  expect(ended).toMatchObject({ stdout: "cleaned up", exitCode: 130 });
});

it("Ctrl-C kills a command that only computes, at once", async () => {
  const ended = await runCommand(`process.kill(process.pid, "SIGINT"); console.log("outlived it");`);
  expect(ended).toMatchObject({ stdout: "", signal: "SIGINT" });
});

it.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s is not lost when it comes just as a child ends", async (signal) => {
  const ended = await runCommand(`
    const { pid } = execa("true", { stdio: "ignore" });
    // Blocks, so that Node learns of the child's end and of the signal at once.
    while (!String(execFileSync("ps", ["-o", "state=", "-p", pid])).startsWith("Z"));
    process.kill(process.pid, "${signal}");
    setTimeout(() => console.log("outlived it"), 5000);`);
  expect(ended).toMatchObject({ stdout: "", signal });
});

it("a signal is not lost when it comes just before the command takes it over", async () => {
  const ended = await runCommand(`
    await execa("true");
    process.kill(process.pid, "SIGTERM");
    const timer = setTimeout(() => console.log("outlived it"), 5000);
    untilInterrupted().onabort = () => clearTimeout(timer);`);
  expect(ended).toMatchObject({ stdout: "", exitCode: 0 });
});

it.each([
  ["kills", "", { signal: "SIGTERM" }],
  ["exits", "exitWhenInterrupted();", { exitCode: 143 }],
])("a signal that %s the command ends its child too", async (_, first, end) => {
  // The child holds our pipe open, so the result would be a minute late, and say so.
  const ended = await runCommand(`
    ${first}
    const child = execa(process.execPath, ["--eval", "setTimeout(console.log, 60_000, 'outlived it')"], { stdout: "inherit" });
    process.kill(process.pid, "SIGTERM");
    await child;`);
  expect(ended).toMatchObject({ stdout: "", ...end });
});
