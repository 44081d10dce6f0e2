/** What the provider and the agent exchange. These files are stored on hosts: a change of shape needs a new format. */
import { createHash } from "node:crypto";
import type { KeptRecord } from "./kept.ts";
import type { ProxySettings } from "./proxy.ts";

export const HOST_FORMAT = 1;

/** The port that WireGuard listens on inside every agent. Docker publishes it on the node's own. */
export const AGENT_PORT = 51820;

/** Inside every agent, whichever runtime it has. */
export const CONTAINERD_SOCKET = "/run/containerd/containerd.sock";

/** When a node's container stops, a pod gets its own grace period, but no more than this. */
export const LONGEST_GRACE_SECONDS = 600;

/** A kubelet evicts pods when less memory than this is free. */
export const EVICTION_MEMORY_MIB = 100;

export const isK3s = (version: string): boolean => version.includes("+k3s");

/** The server's version as upstream names its release, without what a vendor adds. */
export const releaseOf = (gitVersion: string): string =>
  isK3s(gitVersion) ? gitVersion : (/^v\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?/.exec(gitVersion)?.[0] ?? gitVersion);

export interface NodeConfig {
  readonly name: string;
  /** The API server's version, such as v1.34.3 or v1.34.3+k3s1. */
  readonly version: string;
  readonly binarySource: string;
  readonly pauseImage: string;
  /** What the Node registers with. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly registryMirrors: readonly { readonly registry: string; readonly endpoints: readonly string[] }[];
  readonly proxy?: ProxySettings;
  readonly api: {
    readonly address: string;
    readonly port: number;
    /** Names by which the cluster's own DaemonSets dial it. */
    readonly names: readonly string[];
    readonly caCertificate: string;
  };
  readonly dns: {
    readonly addresses: readonly string[];
    readonly domain: string;
    /** The search domains that pods on home nodes have beyond the cluster's own. */
    readonly searches?: readonly string[];
  };
  /** The part of the host that the node may not use, as kubelet quantities. */
  readonly reserved: { readonly cpu?: string; readonly memory?: string };
}

export interface AgentConfig<Mesh> {
  readonly format: typeof HOST_FORMAT;
  readonly node: NodeConfig;
  readonly mesh: Mesh;
  /** The agent stores it beside the data, for the next cluster to find. */
  readonly kept?: KeptRecord;
}

// Only the type, so that the agent's bundle does not include zod.
export type { AgentReport } from "./agent-report.ts";

export const configDigest = (config: string): string => createHash("sha256").update(config).digest("hex");
