/** The checks of an environment as a whole, and of its nodes and packages. */
import { ENGINE_SCOPE, type EnvironmentSpec, type Manifest, type NodeSpec } from "../../api/environment.ts";
import { matchesAny, type Policy } from "../../api/policy.ts";
import type { FieldError } from "../../api/validate.ts";
import { bytes, cores, qualifiedName } from "../kubernetes/formats.ts";
import { checked, repeated } from "../kubernetes/rule.ts";
import { manifestKey } from "../manifests.ts";
import { sshSecretNames } from "../nodes.ts";
import { areRivalBuilds, type Package } from "../packages.ts";
import { keysOf } from "../workloads/companions.ts";
import { presetsOf, type Workload } from "../workloads/preset.ts";
import { checkManifest, checkManifestObject } from "./manifests.ts";
import { checkPlacement } from "./placement.ts";
import { checkPresets } from "./presets.ts";
import { checkEach, forbidden, invalid, reservedKeys, within, type Refusal } from "./refusal.ts";
import { checkScopes } from "./scopes.ts";
import { checkWorkloadObjects } from "./workload-objects.ts";
import { checkWorkloads, checkWriters } from "./workloads.ts";

/** A spec that has passed its schema, with presets applied. */
export interface Environment {
  readonly namespace: string;
  readonly spec: EnvironmentSpec;
  readonly policy: Policy;
  /** Whether the policy lets this namespace use the engine's scope and nodes. */
  readonly mayUseEngine: boolean;
  readonly workloads: readonly Workload[];
  readonly packages: readonly Package[];
}

const checkNodeSettings = ({ cpu = 0, memory = 0, labels = {}, taints = [] }: NodeSpec): FieldError[] => [
  ...checked(["cpu"], cpu, cores),
  ...checked(["memory"], memory, bytes),
  ...Object.keys(labels).flatMap((key) => checked(["labels", key], key, qualifiedName)),
  ...taints.flatMap(({ key }, index) => checked(["taints", index, "key"], key, qualifiedName)),
  ...repeated(["taints"], taints, "key and effect", ({ key, effect }) => `${key}:${effect}`),
];

function* checkNode(node: NodeSpec, { policy, namespace, mayUseEngine }: Environment): Iterable<Refusal> {
  if (!matchesAny(policy.nodes.namespaces, namespace)) {
    yield forbidden([], `adds a node from namespace ${namespace}`, "nodes.namespaces");
  } else if (node.scopes.includes(ENGINE_SCOPE) && !mayUseEngine) {
    yield forbidden(["scopes"], `asks for the engine from namespace ${namespace}`, "nodes.engineNamespaces");
  }
  yield* reservedKeys("labels", Object.keys(node.labels ?? {}));
  yield* reservedKeys("taints", node.taints?.map(({ key }) => key) ?? []);
  yield* checkNodeSettings(node).map(invalid);
}

function* checkPackage({ spec }: Package, { packages }: Policy): Iterable<Refusal> {
  if (!matchesAny(packages.allowed, spec.package))
    yield forbidden(["package"], `is ${spec.package}`, "packages.allowed");
  const runtimeConfig = spec.runtimeConfigRef?.name;
  if (runtimeConfig !== undefined && !matchesAny(packages.runtimeConfigs, runtimeConfig)) {
    yield forbidden(["runtimeConfigRef"], `names ${runtimeConfig}`, "packages.runtimeConfigs");
  }
  for (const { name } of spec.packagePullSecrets ?? []) {
    if (!matchesAny(packages.pullSecrets, name))
      yield forbidden(["packagePullSecrets"], `names ${name}`, "packages.pullSecrets");
  }
}

function checkSizes({ spec, policy, workloads, packages }: Environment): Refusal[] {
  const lists = { nodes: spec.nodes, manifests: spec.manifests, workloads, packages };
  return (Object.keys(lists) as (keyof typeof lists)[])
    .filter((list) => (lists[list]?.length ?? 0) > policy.limits[list])
    .map((list) => forbidden(["spec"], `has more than ${policy.limits[list]} ${list}`, `limits.${list}`));
}

const checkEachPackage = (packages: readonly Package[], check: (entry: Package) => Iterable<Refusal>): Refusal[] =>
  packages.flatMap((entry) => within({ list: "packages", name: entry.name }, entry.path, check(entry)));

const checkEachManifest = (
  { manifests = [] }: EnvironmentSpec,
  check: (entry: Manifest) => Iterable<Refusal>,
): Refusal[] =>
  manifests.flatMap((entry, index) =>
    within({ list: "manifests", name: manifestKey(entry) }, ["manifests", index], check(entry)),
  );

/** Of two Providers that define the same kinds, only the first to be installed could become healthy. */
function* checkRivalBuild(entry: Package, packages: readonly Package[]): Iterable<Refusal> {
  if (entry.kind !== "Provider") return;
  const rival = packages
    .slice(0, packages.indexOf(entry))
    .find(
      ({ kind, name, spec }) =>
        kind === entry.kind && name !== entry.name && areRivalBuilds(spec.package, entry.spec.package),
    );
  if (!rival) return;
  const remedy = "take both from one publisher, and list each once";
  yield {
    reason: "PackageConflict",
    path: ["package"],
    problem: `claims the same kinds as ${rival.spec.package}`,
    remedy,
  };
}

/** Refuses an entry that would make the same object as an earlier one. */
function checkCollisions({ spec, workloads, packages }: Environment): Refusal[] {
  const made = new Set<string>();
  function* make(key: string): Iterable<Refusal> {
    const problem = `makes ${key}, as another entry does`;
    if (made.has(key)) yield { reason: "DuplicateName", path: [], problem, remedy: "rename or remove one of the two" };
    made.add(key);
  }
  return [
    ...checkEach("workloads", workloads, (workload) => keysOf(workload).flatMap((key) => [...make(key)])),
    ...checkEachManifest(spec, (manifest) => make(manifestKey(manifest))),
    ...checkEachPackage(packages, ({ name }) => make(`the package ${name}`)),
  ];
}

function checkNamespace({ spec, namespace }: Environment): Refusal[] {
  if (spec.namespace === undefined || spec.namespace === namespace) return [];
  const problem = `is ${spec.namespace}, but a Claim reaches only its own namespace`;
  return [{ reason: "OutsideNamespace", path: ["spec", "namespace"], problem, remedy: "remove it" }];
}

/** For a manifest that has got its values from Secrets. */
export const checkFilledManifest = (
  manifest: Manifest,
  { spec, policy, namespace, workloads }: Environment,
): Refusal[] => [
  ...checkManifest(manifest, namespace, { policy, sshSecrets: sshSecretNames(spec) }),
  ...checkManifestObject(manifest, policy),
  // Of two manifests with one name, the later counts.
  ...checkPresets(workloads, [...(spec.manifests ?? []), manifest]),
];

/** Everything that can be refused without looking at the cluster. */
export function checkEnvironment(environment: Environment): Refusal[] {
  const { spec, policy, namespace, workloads, packages, mayUseEngine } = environment;
  const presets = [...presetsOf(policy).keys()].sort();
  const rules = { policy, mayUseEngine, presets, sshSecrets: sshSecretNames(spec), manifests: spec.manifests ?? [] };
  return [
    ...checkNamespace(environment),
    ...checkSizes(environment),
    ...checkStoredSize(spec),
    ...checkEach("nodes", spec.nodes, (node) => checkNode(node, environment)),
    ...checkEachPackage(packages, (entry) => checkPackage(entry, policy)),
    ...checkEachManifest(spec, (manifest) => checkManifest(manifest, namespace, rules)),
    ...checkWorkloads(workloads, rules),
    ...checkPlacement(environment),
    ...checkPresets(workloads, spec.manifests),
    ...checkWriters(workloads, spec.manifests),
    ...checkEachPackage(packages, (entry) => checkRivalBuild(entry, packages)),
    // A lender's nodes may declare a scope, so a borrower's scopes are checked once its lenders are known.
    ...(spec.nodesFrom?.length ? [] : checkScopes(environment)),
    ...checkCollisions(environment),
    ...checkEachManifest(spec, (manifest) => checkManifestObject(manifest, policy)),
    ...checkEach("workloads", workloads, (workload, index) =>
      checkWorkloadObjects(workload, spec.workloads?.[index] ?? workload),
    ),
  ];
}

const KIB = 1024;
/** etcd's limit for one write, unless its administrator has raised it. */
const MAX_STORED_BYTES = 1536 * KIB;
/** What is stored beside the spec: metadata, and for each entry its status, field managers and references. */
const OVERHEAD = { fixed: 32 * KIB, perEntry: KIB };

/** The size of a value as Go writes JSON, with six bytes for each of `<`, `>` and `&`. */
function storedBytes(value: unknown): number {
  const json = JSON.stringify(value);
  return Buffer.byteLength(json) + 5 * (json.length - json.replace(/[<>&]/g, "").length);
}

/** Whether the cluster can store the Claim and its XR, each of which holds the whole spec. */
function checkStoredSize(spec: EnvironmentSpec): Refusal[] {
  const entries = (["nodes", "workloads", "manifests"] as const).flatMap((list) =>
    (spec[list] ?? []).map((entry, index) => ({ entry, path: ["spec", list, index] })),
  );
  const size = storedBytes(spec) + OVERHEAD.fixed + entries.length * OVERHEAD.perEntry;
  if (size <= MAX_STORED_BYTES) return [];
  const [largest] = entries
    .map(({ entry, path }) => ({ path, bytes: storedBytes(entry) }))
    .sort((a, b) => b.bytes - a.bytes);
  const total = `${Math.ceil(size / KIB)} KiB with its status, and the cluster stores at most ${MAX_STORED_BYTES / KIB} KiB`;
  const problem = `is the largest part of an environment that is too large: it takes about ${total}`;
  const remedy = "apply large ConfigMaps separately, or split the environment in two with nodesFrom";
  return [{ reason: "EnvironmentTooLarge", path: largest?.path ?? ["spec"], problem, remedy }];
}
