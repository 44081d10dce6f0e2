import type { NodeConfig } from "../api/agent.ts";

export interface Download {
  readonly url: string;
  /** A bare SHA-256, or lines of `sha256sum`. */
  readonly checksumUrl: string;
}

/** How one kind of cluster's node program is fetched, given a token and started. */
export interface Distribution {
  download(node: NodeConfig, architecture: string): Download;
  /** The files for our containerd, or the socket of the one that the program brings. */
  readonly containerd: ((node: NodeConfig) => { config: string; mirrors: Record<string, string> }) | string;
  /** Finds, in its log, a refusal that it retries for ever instead of ending. */
  readonly refusal?: RegExp;
  readonly certificateFile: string;
  /** The certificate still works once its Node has been deleted. */
  readonly certificateOutlivesNode: boolean;
  /** Spares the program from getting its first certificate, which it does if this fails. */
  readonly certify?: (node: NodeConfig, token: string) => Promise<void>;
  readonly tokenFile: string;
  /** It refuses to start without the file, though the token in it is long revoked. */
  readonly keepsTokenFile: boolean;
  tokenFileContent(node: NodeConfig, token: string): string;
  files(node: NodeConfig): Record<string, string>;
  arguments(node: NodeConfig, address: string, oomScoreAdjustment: string): string[];
}
