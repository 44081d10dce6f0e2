import type { RunOptions } from "../lab/process.ts";

/** Rejects when the command fails. */
export type Run = (command: string[], options?: RunOptions) => Promise<{ stdout: string; stderr: string }>;

export interface DemoHost {
  address: string;
  hostKey: string;
  /** Runs a command there as root, without SSH. */
  on: Run;
}

/** What the demo runs on: a cluster with nothing installed, and hosts that take one SSH key. */
export interface Stage {
  /** Runs a command where `kubectl devenv` finds the cluster, and Docker. */
  run: Run;
  kubectl: Run;
  hosts: DemoHost[];
  privateKey: string;
  installFlags: string[];
  /** Stops and starts the node that has the control plane. */
  restartHome(): Promise<unknown>;
}

export interface Way {
  /** Says what it makes, and how long the demo will take. */
  announcement: string;
  start(): Promise<Stage>;
  /** Removes what `start` made, or as much of it as there is. */
  remove(): Promise<void>;
  /** How to use and remove what is kept. */
  whatIsKept(): string;
}

export interface DemoOptions {
  hosts: number;
  keep: boolean;
  installFlags: string[];
}
