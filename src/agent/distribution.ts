import type { NodeConfig } from "../api/agent.ts";

export interface Download {
  readonly url: string;
  /** A bare SHA-256, or lines of `sha256sum`. */
  readonly checksumUrl: string;
}

/** How one kind of cluster's node program is fetched, given its credential and started. */
export interface Distribution {
  download(node: NodeConfig, architecture: string): Download;
  /** The files for our containerd, or the socket of the one that the program brings. */
  readonly containerd: ((node: NodeConfig) => { config: string; mirrors: Record<string, string> }) | string;
  /** Finds, in its log, a refusal that it retries for ever instead of ending. */
  readonly refusal?: RegExp;
  readonly certificateFile: string;
  /** Stores what the provider sent with the order to register. The program is stopped meanwhile. */
  accept(node: NodeConfig, credential: string): Promise<void>;
  /** With this file, the program gets a certificate by itself. */
  readonly tokenFile?: string;
  files(node: NodeConfig): Record<string, string>;
  arguments(node: NodeConfig, address: string, oomScoreAdjustment: string): string[];
}
