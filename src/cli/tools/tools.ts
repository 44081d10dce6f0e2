/** Finds and runs the other programs that commands need. */
import { basename } from "node:path";
import { execa } from "execa";
import { Fault } from "../../api/fault.ts";
import { fetchOnce } from "./fetch.ts";
import { BUILDX, COMPOSE, type Pin } from "./pins.ts";

const PROBE_TIMEOUT_MS = 30_000;
const OUTPUT_LINES = 25;

/** A program and its arguments. */
export type CommandLine = readonly [string, ...string[]];

/** The first line that a command prints. Undefined if it fails. */
export async function probe([program, ...args]: CommandLine): Promise<string | undefined> {
  const { failed, all } = await execa(program, args, {
    reject: false,
    all: true,
    stdin: "ignore",
    timeout: PROBE_TIMEOUT_MS,
  });
  return failed ? undefined : all.split("\n", 1).join();
}

/** The version and platform of Docker's daemon. Throws if there is none to use. */
export async function requireDocker(): Promise<string> {
  const server = await probe(["docker", "version", "--format={{.Server.Version}} on {{.Server.Os}}/{{.Server.Arch}}"]);
  if (server !== undefined) return server;
  const [problem, remedy] =
    (await probe(["docker", "--version"])) === undefined
      ? ["Docker is not on PATH", "install Docker (https://docs.docker.com/get-docker/)"]
      : ["Docker's daemon does not answer", "start Docker, and check that you may use it"];
  throw new Fault({ reason: "ToolMissing", problem, remedy });
}

/** The command that says which version of a pinned program is installed. Buildx is a plugin of Docker. */
export const versionCommand = (pin: Pin): CommandLine =>
  pin === BUILDX ? ["docker", "buildx", "version"] : [pin.name, "version"];

const isInstalled = async (pin: Pin): Promise<boolean> => (await probe(versionCommand(pin))) !== undefined;

/** The program on PATH, or else the pinned release, which is fetched from `mirror` or from its makers. */
export const findTool = async (pin: Pin, mirror?: string): Promise<string> =>
  (await isInstalled(pin)) ? pin.name : fetchOnce(pin, mirror);

/** `docker build` with BuildKit. */
export const findBuilder = async (mirror?: string): Promise<CommandLine> => [
  (await isInstalled(BUILDX)) ? "docker" : await fetchOnce(BUILDX, mirror),
  "build",
];

export async function findCompose(mirror?: string): Promise<CommandLine> {
  for (const command of [["docker", "compose"], [COMPOSE.name]] as const) {
    const version = await probe([...command, "version", "--short"]);
    // Earlier ones do not show which values came from env files.
    if (version !== undefined && !/^v?(1\.|2\.(1?\d|2[0-5])\.)/.test(version)) return command;
  }
  return [await fetchOnce(COMPOSE, mirror)];
}

/** Shows the end of what a tool printed, and gives the fault to throw. `purpose` completes "Cannot …". */
export function toolFault(program: string, purpose: string, printed: string): Fault {
  console.error(printed.split("\n").slice(-OUTPUT_LINES).join("\n"));
  return new Fault({
    reason: "ToolFailed",
    problem: `Cannot ${purpose}: ${basename(program)} failed`,
    remedy: "fix what it reports above, and run the command again",
  });
}

interface ToolRun {
  /** Completes "Cannot …". */
  readonly purpose: string;
  readonly env?: Record<string, string>;
  readonly input?: string | Uint8Array;
  /** Values that its output may quote, and that must not be shown. */
  readonly hide?: readonly string[];
}

/** Runs a tool quietly, unless it fails. */
export async function runTool([program, ...args]: CommandLine, run: ToolRun): Promise<void> {
  const { purpose, env, input = "", hide = [] } = run;
  const { failed, all } = await execa(program, args, { reject: false, all: true, input, env });
  if (!failed) return;
  const printed = hide.filter(Boolean).reduce((text, value) => text.replaceAll(value, "***"), all);
  throw toolFault(program, purpose, printed);
}
