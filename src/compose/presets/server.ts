// What is known of the server that a preset runs, beyond the preset's own fields.
import type { Preset } from "../../api/presets.ts";
import type { WorkloadSpec } from "../../api/workload.ts";
import type { Refusal } from "../checks/refusal.ts";
import { startsServer, wordsOf } from "./command-line.ts";

/** The text of a file in the container, if the Claim holds it. */
export type ReadFile = (path: string) => string | undefined;

/** What a workload with a preset was made from. */
export interface Origin {
  readonly spec: WorkloadSpec;
  readonly preset: Preset;
  readonly server?: Server;
}

export interface Server {
  /** Matches the name of its program. */
  readonly program: RegExp;
  /** The preset's flags that the workload's own command line lacks. */
  lacks?(origin: Origin): string[];
  /** The port that the workload's flags or variables move it to. */
  port?(workload: WorkloadSpec): string | undefined;
  /** Further changes to the merged workload. */
  adapt?(workload: WorkloadSpec, origin: Origin): WorkloadSpec;
  /** A command that makes stored data fit for the server, run in its image before each start. */
  prepare?(workload: WorkloadSpec, origin: Origin): string[] | undefined;
  /** The keys of the generated login, where the workload needs others than the preset's. */
  loginKeys?(workload: WorkloadSpec, keys: Record<string, string>): Record<string, string>;
  hasLogin(workload: WorkloadSpec, read: ReadFile): boolean;
  /** The remedy for a workload with no login. */
  readonly toSetLogin: string;
  check?(workload: WorkloadSpec): Iterable<Refusal>;
}

/** Flags that the server needs, but that cannot be added because a shell or another program starts it. */
export function unreachableFlags(origin: Origin): string[] {
  const { spec, server } = origin;
  if (!server || startsServer(spec, server.program)) return [];
  const words = wordsOf(spec);
  // A configuration file may well have them.
  if (words.some((word) => word.endsWith(".conf"))) return [];
  return words.some((word) => server.program.test(word.replace(/.*\//, ""))) ? (server.lacks?.(origin) ?? []) : [];
}

/** Where the container sees its volume `data`. */
export const dataMount = ({
  volumeMounts,
}: WorkloadSpec): NonNullable<WorkloadSpec["volumeMounts"]>[number] | undefined =>
  volumeMounts?.find(({ name }) => name === "data");

export const hasLastingVolume = ({ volumes = [] }: WorkloadSpec): boolean =>
  volumes.some(({ storage, persistentVolumeClaim, hostPath }) => storage ?? persistentVolumeClaim ?? hostPath);
