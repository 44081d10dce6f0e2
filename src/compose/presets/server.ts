/** What is known of the server that a preset runs, and the template of its generated login. */
import { PASSWORD_PLACEHOLDER } from "../../api/labels.ts";
import { credentialsName } from "../../api/names.ts";
import { inLogin, type Preset } from "../../api/presets.ts";
import type { WorkloadPort, WorkloadSpec } from "../../api/workload.ts";
import type { Refusal } from "../checks/refusal.ts";
import type { Workload } from "../workloads/preset.ts";
import { isSet, referencesIn, startsServer, valuesOf, wordsOf } from "./command-line.ts";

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
export const dataMount = (workload: WorkloadSpec): NonNullable<WorkloadSpec["volumeMounts"]>[number] | undefined =>
  workload.volumeMounts?.find(({ name }) => name === "data");

export const hasLastingVolume = ({ volumes = [] }: WorkloadSpec): boolean =>
  volumes.some(({ storage, persistentVolumeClaim, hostPath }) => storage ?? persistentVolumeClaim ?? hostPath);

export const targetOf = ({ port, targetPort = port }: WorkloadPort): number => targetPort;

/** The keys to generate. Undefined if the preset has no login, or the workload sets its own password. */
export function loginKeys(workload: WorkloadSpec, origin: Origin): Record<string, string> | undefined {
  const { spec, preset, server } = origin;
  if (!preset.credentials) return undefined;
  const { passwordEnv, keys } = preset.credentials;
  const own = [...(preset.env ?? []), ...(spec.env ?? [])];
  if (isSet(own, passwordEnv) || isSet(own, `${passwordEnv}_FILE`)) return undefined;
  return server?.loginKeys?.(workload, keys) ?? keys;
}

/** The variables that a login is made from, but whose values it cannot hold. */
export function unusableVariables({ env }: WorkloadSpec, keys: Record<string, string>): string[] {
  const values = valuesOf(env);
  const names = new Set(Object.values(keys).flatMap(referencesIn));
  return [...names].filter((name) => !values.get(name) || values.get(name)?.includes(PASSWORD_PLACEHOLDER));
}

/** Adds the generated login to a workload. `served` is the container's port that the server listens on. */
export function withLogin(workload: WorkloadSpec, origin: Origin, served: number | undefined): Workload {
  const [keys, passwordEnv] = [loginKeys(workload, origin), origin.preset.credentials?.passwordEnv];
  if (!keys || passwordEnv === undefined) return workload;
  const { name, env = [], ports } = workload;
  const entry = ports?.find((port) => targetOf(port) === served) ?? ports?.[0];
  const values = valuesOf(env);
  const fill = (template: string): string =>
    template
      .replaceAll("{{host}}", name)
      .replaceAll("{{port}}", String(entry?.port ?? ""))
      .replace(/\$\(([^()]*)\)/g, (reference, variable: string) =>
        inLogin(template, values.get(variable) ?? reference),
      );
  const filled = Object.fromEntries(Object.entries(keys).map(([key, template]) => [key, fill(template)]));
  const password = { name: passwordEnv, valueFrom: { secretKeyRef: { name: credentialsName(name), key: "password" } } };
  return { ...workload, env: [password, ...env], credentials: { ...filled, password: PASSWORD_PLACEHOLDER } };
}
