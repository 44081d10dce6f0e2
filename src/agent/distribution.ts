import type { NodeConfig } from "../api/agent.ts";

export interface Download {
  readonly url: string;
  /** A bare SHA-256, or lines of `sha256sum`. */
  readonly checksumUrl: string;
}

export interface ContainerdFiles {
  readonly config: string;
  /** The content of each registry's hosts.toml, by path. */
  readonly mirrors: Record<string, string>;
}

/** What differs between a kubelet and k3s: how the program is downloaded, given its credential and started. */
export interface Distribution {
  download(node: NodeConfig, architecture: string): Download;
  /** The files for our containerd, or the socket of the one that the program brings. */
  readonly containerd: ((node: NodeConfig) => ContainerdFiles) | string;
  /** Matches log lines in which the server refuses the node. The program retries those for ever, and does not exit. */
  readonly refusal?: RegExp;
  readonly certificateFile: string;
  /** Stores the token or certificate that the provider sent. The program is stopped meanwhile. */
  storeCredential(node: NodeConfig, credential: string): Promise<void>;
  /** Its bootstrap token, if it uses one to get its certificate. */
  readonly tokenFile?: string;
  files(node: NodeConfig): Record<string, string>;
  arguments(node: NodeConfig, address: string, oomScoreAdjustment: string): string[];
}
