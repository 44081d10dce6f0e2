import * as z from "zod";
import { parseReport, type AgentReport } from "../api/agent-report.ts";
import { readJson } from "../api/json.ts";
import { type KeptRecord, keptRecordSchema } from "../api/kept.ts";

const containerSchema = z.object({
  Id: z.string(),
  Name: z.string(),
  Image: z.string(),
  State: z.object({ Status: z.string() }),
  Config: z.object({ Image: z.string(), Labels: z.record(z.string(), z.string()) }),
  HostConfig: z.object({
    NanoCpus: z.number(),
    Memory: z.number(),
    RestartPolicy: z.object({ Name: z.string() }),
    PortBindings: z.record(z.string(), z.array(z.object({ HostPort: z.string() })).nullable()).nullish(),
  }),
  NetworkSettings: z.object({ Networks: z.record(z.string(), z.unknown()).nullish() }),
});
export type ContainerFacts = z.infer<typeof containerSchema>;

/** A node of another cluster, as its data volume shows it. */
export interface FormerNode {
  readonly node: string;
  readonly clusterId: string;
  readonly hasAgent: boolean;
  readonly reachesCluster: boolean;
  readonly record: KeptRecord;
}

function readFormerNode(line: string): FormerNode[] {
  const [, node, clusterId = "", state, text] = /^devenv-(\S+)-(\w{8})-data (\S+) (.*)/.exec(line) ?? [];
  const record = readJson(keptRecordSchema, text);
  return node && record
    ? [{ node, clusterId, hasAgent: state !== "left", reachesCluster: state === "joined", record }]
    : [];
}

/** The facts that preflight checks. They are gathered only while no agent is running, or on request. */
export interface Survey {
  readonly kernel: string;
  /** ID, then ID_LIKE, from /etc/os-release. */
  readonly os: readonly string[];
  readonly clockSeconds: number;
  readonly freeBytes?: number;
  /** Empty if no cgroups are mounted. */
  readonly cgroupControllers: readonly string[];
  readonly modules: readonly string[];
  /** Modules that some cluster needs, and that the kernel cannot load. Empty if it has no list of its modules. */
  readonly missingModules: readonly string[];
  /** Whether br_netfilter is loaded. */
  readonly filtersBridges: boolean;
  readonly inotifyInstances?: number;
  readonly podman: boolean;
  readonly rootless: boolean;
  readonly bridgeRanges: readonly string[];
  /** The UDP ports in use, except by this node's own container. */
  readonly udpPorts: readonly number[];
  readonly formerNodes: readonly FormerNode[];
}

export interface HostFacts {
  readonly system: string;
  /** As Kubernetes names it. */
  readonly architecture: string;
  readonly cpus: number;
  readonly memoryBytes: number;
  readonly hasModulesFolder: boolean;
  readonly docker: "missing" | "stopped" | "running";
  readonly dockerVersion?: string;
  /** Agent images: the id of each name. */
  readonly images: Readonly<Record<string, string>>;
  readonly container?: ContainerFacts;
  readonly report?: AgentReport;
  readonly survey?: Survey;
}

const ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: "amd64", aarch64: "arm64" };

/** Reads what scripts/inspect.sh prints. */
export function parseFacts(output: string): HostFacts {
  const lines = output.split("\n");
  const all = (name: string): string[] =>
    lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1).trim());
  const one = (name: string): string | undefined => all(name)[0] || undefined;
  const words = (text = ""): string[] => text.split(/\s+/).filter(Boolean);

  const [containerText, reportText, kernel, freeKib] = ["container", "report", "kernel", "free-kib"].map(one);
  const container = containerText ? containerSchema.parse(JSON.parse(containerText)) : undefined;
  const published = all("published")
    .map(words)
    .filter(([, inside]) => inside?.endsWith("/udp"));
  const ownPorts = published.filter(([, , id]) => id === container?.Id).map(([port]) => Number(port));
  const ports = [...published.map(([port]) => Number(port)), ...all("udp-hex").map((hex) => parseInt(hex, 16))];
  const machine = one("machine") ?? "unknown";
  return {
    system: one("system") ?? "unknown",
    architecture: ARCHITECTURES[machine] ?? machine,
    cpus: Number(one("cpus")),
    memoryBytes: Number(one("memory-kib")) * 1024,
    hasModulesFolder: one("modules-folder") !== undefined,
    docker: z.enum(["missing", "stopped", "running"]).parse(one("docker")),
    dockerVersion: one("docker-version"),
    images: Object.fromEntries(all("image").map((line) => words(line) as [string, string])),
    container,
    report: parseReport(reportText),
    survey: kernel
      ? {
          kernel,
          os: words(one("os")),
          clockSeconds: Number(one("clock")),
          freeBytes: freeKib ? Number(freeKib) * 1024 : undefined,
          cgroupControllers: words(one("cgroups")),
          modules: all("module"),
          missingModules: all("module-missing"),
          filtersBridges: one("bridge-filter") !== undefined,
          inotifyInstances: Number(one("inotify-instances")) || undefined,
          podman: one("podman") !== undefined,
          rootless: one("docker-security")?.includes("rootless") ?? false,
          bridgeRanges: all("bridge").filter((range) => !range.includes(":")),
          udpPorts: ports.filter((port) => !ownPorts.includes(port)),
          formerNodes: all("former").flatMap(readFormerNode),
        }
      : undefined,
  };
}
