import { execa } from "execa";
import { Fault } from "../api/fault.ts";

export type Tool = "docker" | "helm" | "crossplane";

const PROBE_TIMEOUT_MS = 30_000;
const OUTPUT_LINES = 25;

interface Probe {
  readonly args: string[];
  readonly problem: string;
  readonly remedy: string;
}

/** Each tool's checks, in order. Only its first failure is reported. */
const PROBES: Record<Tool, Probe[]> = {
  docker: [
    {
      args: ["--version"],
      problem: "Docker is not on PATH",
      remedy: "install Docker (https://docs.docker.com/get-docker/)",
    },
    { args: ["buildx", "version"], problem: "Docker has no Buildx plugin", remedy: "install docker-buildx" },
    {
      args: ["version"],
      problem: "Docker's daemon does not answer",
      remedy: "start Docker, and check that you may use it",
    },
  ],
  helm: [
    { args: ["version"], problem: "Helm is not on PATH", remedy: "install Helm (https://helm.sh/docs/intro/install/)" },
  ],
  crossplane: [
    {
      args: ["xpkg", "build", "--help"],
      problem: "The Crossplane CLI is not on PATH",
      remedy: "install the Crossplane CLI (https://docs.crossplane.io/latest/cli/)",
    },
  ],
};

async function firstFailure(tool: Tool): Promise<Probe | undefined> {
  for (const probe of PROBES[tool]) {
    const { failed } = await execa(tool, probe.args, { reject: false, stdio: "ignore", timeout: PROBE_TIMEOUT_MS });
    if (failed) return probe;
  }
  return undefined;
}

/** Fails if one of `needed` is missing. It then also names those of `perhaps` that are, so one round installs them all. */
export async function requireTools(needed: readonly Tool[], perhaps: readonly Tool[] = []): Promise<void> {
  const probe = async (tools: readonly Tool[]): Promise<Probe[]> =>
    (await Promise.all(tools.map(firstFailure))).filter((failure) => failure !== undefined);
  const failures = await probe(needed);
  if (failures.length === 0) return;
  failures.push(...(await probe(perhaps)));
  throw new Fault({
    reason: "ToolMissing",
    problem: failures.map(({ problem }) => problem).join(". "),
    remedy: failures.map(({ remedy }) => remedy).join("; "),
  });
}

/** Runs a tool quietly. If it fails, the end of its output is shown. `purpose` completes "Cannot …". */
export async function runTool(
  tool: Tool,
  args: readonly string[],
  { purpose, env, input = "" }: { purpose: string; env?: Record<string, string>; input?: string },
): Promise<void> {
  const result = await execa(tool, args, { reject: false, all: true, input, env });
  if (!result.failed) return;
  console.error(result.all.split("\n").slice(-OUTPUT_LINES).join("\n"));
  throw new Fault({
    reason: "ToolFailed",
    problem: `Cannot ${purpose}: ${tool} failed`,
    remedy: "fix what it reports above, and run the command again",
    cause: result,
  });
}
