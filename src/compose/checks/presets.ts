import { posix } from "node:path";
import type { Manifest } from "../../api/environment.ts";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { PREPARE_DATA, WORKLOAD_LABEL } from "../../api/names.ts";
import { manifestKey } from "../manifests.ts";
import { CONFIG_MAP, entriesOf, isRecord, keyFor, SECRET, SERVICE } from "../objects.ts";
import { flagValue, isSet, valuesOf, wordsOf } from "../presets/command-line.ts";
import { hasLastingVolume, loginKeys, unreachableFlags, unusableVariables, type Origin } from "../presets/server.ts";
import type { ReadFile } from "../presets/server.ts";
import { isJob, type Workload } from "../workloads/preset.ts";
import { checkEach, type Refusal } from "./refusal.ts";

type Manifests = ReadonlyMap<string, Manifest>;

const EXPOSING: readonly unknown[] = ["NodePort", "LoadBalancer"];

/** The keys of a ConfigMap or Secret in `manifests`. One from elsewhere has none that we can see. */
function keysOf(manifests: Manifests, configMap: string | undefined, secret: string | undefined): Map<string, string> {
  const key = configMap === undefined ? keyFor(SECRET, secret ?? "") : keyFor(CONFIG_MAP, configMap);
  const { data, stringData }: Record<string, unknown> = manifests.get(key) ?? {};
  const read = (map: unknown, encoding: BufferEncoding): [string, string][] =>
    entriesOf(map).map(([name, text]) => [name, Buffer.from(String(text), encoding).toString()]);
  return new Map([...read(data, configMap === undefined ? "base64" : "utf8"), ...read(stringData, "utf8")]);
}

/** The workload with the values that its variables take from `manifests` written out. */
function withKnownValues(workload: Workload, manifests: Manifests): Workload {
  const { env = [], envFrom = [] } = workload;
  const imported = envFrom.flatMap(({ prefix = "", configMapRef, secretRef }) =>
    [...keysOf(manifests, configMapRef?.name, secretRef?.name)].map(([key, value]) => ({ name: prefix + key, value })),
  );
  const own = env.map((variable) => {
    const { configMapKeyRef, secretKeyRef } = variable.valueFrom ?? {};
    const key = (configMapKeyRef ?? secretKeyRef)?.key ?? "";
    const value = keysOf(manifests, configMapKeyRef?.name, secretKeyRef?.name).get(key);
    return value === undefined ? variable : { name: variable.name, value };
  });
  return { ...workload, env: [...imported.filter(({ name }) => !isSet(env, name)), ...own] };
}

/** Reads the files that the workload mounts from the ConfigMaps and Secrets in `manifests`. */
const filesOf =
  ({ volumes = [], volumeMounts = [] }: Workload, manifests: Manifests): ReadFile =>
  (path) => {
    const mount = volumeMounts
      .filter(({ mountPath }) => `${path}/`.startsWith(posix.join(mountPath, "/")))
      .toSorted((a, b) => b.mountPath.length - a.mountPath.length)[0];
    const { configMap, secret } = volumes.find(({ name }) => name === mount?.name) ?? {};
    if (!mount) return undefined;
    const file = posix.join(mount.subPath ?? "", posix.relative(mount.mountPath, path));
    const key = (configMap ?? secret)?.items?.find((item) => item.path === file)?.key ?? file;
    return keysOf(manifests, configMap?.name, secret?.secretName).get(key);
  };

function hasLogin(workload: Workload, { preset, server }: Origin, manifests: Manifests): boolean {
  const gives = (setting: string): boolean =>
    setting.startsWith("-")
      ? Boolean(flagValue(wordsOf(workload), setting.replace(/^-+/, "")))
      : isSet(workload.env, setting) && valuesOf(workload.env).get(setting) !== "";
  if (preset.loginSettings?.some(gives)) return true;
  if (server) return server.hasLogin(workload, filesOf(workload, manifests));
  // A preset that the policy itself exposes is meant to be open.
  return preset.credentials !== undefined || EXPOSING.includes(preset.service?.type);
}

/** Whether a Service in `manifests` opens the workload's pods to the nodes' networks. */
function exposes({ apiVersion, kind, spec }: Manifest, { name, podLabels }: Workload): boolean {
  if (apiVersion !== SERVICE.apiVersion || kind !== SERVICE.kind || !isRecord(spec)) return false;
  const labels: Record<string, string> = { "app.kubernetes.io/name": name, ...podLabels, [WORKLOAD_LABEL]: name };
  const selector = entriesOf(spec.selector);
  const selects = selector.every(([key, value]) => key === ENVIRONMENT_LABEL || labels[key] === value);
  return EXPOSING.includes(spec.type) && selector.length > 0 && selects;
}

function* checkExposure(workload: Workload, origin: Origin, manifests: Manifests): Iterable<Refusal> {
  const own = EXPOSING.includes(workload.service?.type);
  const other = own ? undefined : [...manifests.values()].find((manifest) => exposes(manifest, workload));
  if ((!own && !other) || hasLogin(withKnownValues(workload, manifests), origin, manifests)) return;
  const settings = origin.preset.loginSettings?.join(" or ");
  const toSetLogin = settings
    ? `set ${settings}`
    : (origin.server?.toSetLogin ?? "have the policy's preset name its login");
  const how = other ? `is exposed by the Service ${other.metadata.name}` : `is ${workload.service?.type}`;
  yield {
    reason: "LoginRequired",
    path: own ? ["service", "type"] : [],
    problem: `${how}, but this ${workload.preset} has no login that the Claim shows, so anyone who reaches a node could use it`,
    remedy: `${toSetLogin}, or keep it a ClusterIP and use kubectl devenv forward`,
  };
}

function* checkPreset(workload: Workload, origin: Origin, manifests: Manifests): Iterable<Refusal> {
  const { name, initContainers = [], sidecars = [] } = workload;
  const own = [...(origin.server?.check?.(workload) ?? [])];
  yield* own;
  // The server's own refusal often explains an unusable variable too, so that is not reported as well.
  for (const variable of own.length > 0 ? [] : unusableVariables(workload, loginKeys(workload, origin) ?? {})) {
    const problem = `has no plain value for $(${variable}), which the generated login needs`;
    const remedy = "give the variable a plain value, or set the preset's password variable yourself";
    yield { reason: "InvalidSpec", path: ["env"], problem, remedy };
  }
  const flags = isJob(workload) || !hasLastingVolume(workload) ? [] : unreachableFlags(origin);
  if (flags.length > 0) {
    const problem =
      "starts the server through another program, without the flags that the preset's storage or probe needs";
    const path = [origin.spec.command ? "command" : "args"];
    yield { reason: "InvalidSpec", path, problem, remedy: `add ${flags.join(" ")} to the server's command line` };
  }
  if ([{ name }, ...initContainers, ...sidecars].some((container) => container.name === PREPARE_DATA)) {
    const problem = `has a container named ${PREPARE_DATA}, as the one that prepares a preset's data is`;
    yield { reason: "DuplicateName", path: [], problem, remedy: "rename it" };
  }
  yield* checkExposure(workload, origin, manifests);
}

/** Refuses what would break a preset's server or its login, or open one that has no login. */
export function checkPresets(workloads: readonly Workload[], manifests: readonly Manifest[] = []): Refusal[] {
  const byKey = new Map(manifests.map((manifest) => [manifestKey(manifest), manifest]));
  return checkEach("workloads", workloads, (workload) =>
    workload.origin ? checkPreset(workload, workload.origin, byKey) : [],
  );
}
