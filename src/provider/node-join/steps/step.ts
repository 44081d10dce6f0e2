import type { Readable } from "node:stream";
import type { KeptFolder } from "../../../api/kept.ts";
import type { JoinStep, NodeJoinParameters } from "../../../api/node-join.ts";
import type { HostFacts } from "../../../host/facts.ts";
import type { Host } from "../../../host/host.ts";
import type { Login } from "../../../host/login.ts";
import type { Kube } from "../../../kube/client.ts";
import type { Clock } from "../../awake-clock.ts";
import type { FormerHost } from "../access/former-host.ts";
import type { NodeRecord } from "../fleet/records.ts";
import type { Reached, Situation } from "../situation.ts";
import type { JoinPass } from "../types.ts";

export interface ClusterTools<Known = Situation> {
  readonly kube: Kube;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly event: JoinPass["event"];
  /** The situation as it is now. */
  readonly now: () => Known;
  /** Says whether `holds` came true within that much time awake. */
  readonly until: (holds: (situation: Known) => boolean, timeoutMs: number) => Promise<boolean>;
  /** Changes this node's record. */
  readonly remember: (changes: Partial<NodeRecord>) => Promise<void>;
  /** Takes the environment's key off the hosts of these logins, unless another node logs in there with it. */
  readonly releaseKeys: (logins: readonly (Login | undefined)[]) => Promise<void>;
}

export interface ApplyTools extends ClusterTools<Reached> {
  readonly host: Host;
  /** Replaces the facts about the host, after a step has changed it. */
  readonly learn: (facts: HostFacts) => void;
  readonly recreateVolume: (kept: KeptFolder) => Promise<void>;
  /** The installed agent image, as an archive or as a reference to pull. */
  readonly openImage: (architecture: string) => Promise<Readable | string>;
}

export interface UndoTools extends ClusterTools {
  readonly reclaimPolicy: NodeJoinParameters["reclaimPolicy"];
  readonly onHost: FormerHost["run"];
}

/** A join applies each step that is pending, so it resumes anywhere. A leave undoes them all, last first. */
export interface Step {
  readonly name: JoinStep;
  /** Pure: what is not yet as it should be, if anything. */
  readonly pending: (situation: Reached) => string | undefined;
  readonly apply: (tools: ApplyTools) => Promise<void>;
  /** Safe to repeat, and to run when the step was never applied. */
  readonly undo?: (tools: UndoTools) => Promise<void>;
}
