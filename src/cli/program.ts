/** Where this program is installed, and how it runs and ends. */
import { existsSync, fstatSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { Fault, messageOf } from "../api/fault.ts";
import { removeDeadRuns } from "./relay/runs.ts";
import { dieWhenInterrupted } from "./signals.ts";

export const VERSION = manifest.version;

/** The folder that holds dist/, package/ and apis/, whether this runs as a bundle or from source. */
export function packageRoot(from = import.meta.dirname): string {
  return existsSync(join(from, "package.json")) || from === dirname(from) ? from : packageRoot(dirname(from));
}

/** EPIPE only means that the reader, such as `head`, has stopped reading. */
const isFailure = (error: NodeJS.ErrnoException): boolean => error.code !== "EPIPE";

function endOnOutputError(error: Error): never {
  if (!isFailure(error)) process.exit();
  const problem = `Cannot write to standard output (${error.message})`;
  const remedy = "free some space, or send the output elsewhere";
  console.error(`error: ${new Fault({ reason: "OutputFailed", problem, remedy }).message}`);
  process.exit(1);
}

function watchOutput(): void {
  const { stdout, stderr } = process;
  stdout.on("error", endOnOutputError);
  // The work can finish even if its progress cannot be shown.
  stderr.on("error", (error: Error) => {
    if (isFailure(error)) process.exitCode = 1;
  });
  const target = fstatSync(stdout.fd);
  if (stdout.isTTY || !(target.isFile() || target.isCharacterDevice())) return;
  // Node's own stream drops the rest of a write that only partly fits, and reports errors after `--help` has exited.
  stdout._write = (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(stdout.fd, chunk);
    } catch (error) {
      endOnOutputError(error as Error);
    }
    done();
  };
}

/** Parses the arguments and runs the command. As with kubectl, a failure is one message and exit code 1. */
export async function runProgram(program: Command): Promise<void> {
  watchOutput();
  dieWhenInterrupted();
  try {
    removeDeadRuns();
    await program.parseAsync();
  } catch (error) {
    console.error(`error: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
