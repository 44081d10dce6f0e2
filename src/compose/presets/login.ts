// The template of a generated login. The provider fills in the password.
import { PASSWORD_PLACEHOLDER } from "../../api/labels.ts";
import { credentialsName } from "../../api/names.ts";
import { inLogin } from "../../api/presets.ts";
import type { WorkloadPort, WorkloadSpec } from "../../api/workload.ts";
import type { Origin } from "./server.ts";
import { isSet, referencesIn, valuesOf } from "./variables.ts";

export const targetOf = ({ port, targetPort = port }: WorkloadPort): number => targetPort;

/** The keys to generate. Undefined if the preset has no login, or the workload sets its own password. */
export function loginKeys(
  workload: WorkloadSpec,
  { spec, preset, server }: Origin,
): Record<string, string> | undefined {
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

/** `served` is the container's port that the server listens on. */
export function withLogin(
  workload: WorkloadSpec,
  origin: Origin,
  served: number | undefined,
): WorkloadSpec & { credentials?: Record<string, string> } {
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
