import { ENGINE_SCOPE, type EnvironmentSpec, type NodeSpec } from "../../api/environment.ts";
import { matchesAny, type Policy } from "../../api/policy.ts";
import type { FieldError } from "../../api/validate.ts";
import { bytes, cores, qualifiedName } from "../kubernetes/formats.ts";
import { checked, repeated } from "../kubernetes/rule.ts";
import { manifestKey } from "../manifests.ts";
import { sshSecretNames } from "../nodes.ts";
import type { Package } from "../packages.ts";
import { keysOf } from "../workloads/companions.ts";
import { presetsOf, type Workload } from "../workloads/preset.ts";
import { checkManifest, checkManifestObject } from "./manifests.ts";
import { checkPresets } from "./presets.ts";
import { forbidden, invalid, repeats, reservedKeys, within, type ItemRef, type Refusal } from "./refusal.ts";
import { checkRivalBuilds } from "./rival-builds.ts";
import { checkScopes } from "./scopes.ts";
import { checkStoredSize } from "./size.ts";
import { checkWriters } from "./volumes.ts";
import { checkWorkloadObjects } from "./workload-objects.ts";
import { checkWorkloads } from "./workloads.ts";

/** A spec that has passed its schema, with presets applied. */
export interface Environment {
  readonly namespace: string;
  readonly spec: EnvironmentSpec;
  readonly policy: Policy;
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

function* checkNode(node: NodeSpec, { policy, namespace }: Environment, mayUseEngine: boolean): Iterable<Refusal> {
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

/** An entry of the spec, and the key of an object that it makes. */
interface Maker {
  readonly key: string;
  readonly item: ItemRef;
  readonly path: PropertyKey[];
}

/** Two entries that would make the same object. */
function checkCollisions({ spec, workloads, packages }: Environment): Refusal[] {
  const claim = (key: string, item: ItemRef, ...path: PropertyKey[]): Maker => ({ key, item, path });
  const claims = [
    ...workloads.flatMap((workload, index) =>
      keysOf(workload).map((key) => claim(key, { list: "workloads", name: workload.name }, "workloads", index)),
    ),
    ...(spec.manifests ?? [])
      .map(manifestKey)
      .map((name, index) => claim(name, { list: "manifests", name }, "manifests", index)),
    ...packages.map(({ name, path }) => claim(`the package ${name}`, { list: "packages", name }, ...path)),
  ];
  return repeats(claims, ({ key }) => key).flatMap(({ key, item, path }) => {
    const problem = `makes ${key}, as another entry does`;
    return within(item, path, [
      { reason: "DuplicateName", path: [], problem, remedy: "rename or remove one of the two" },
    ]);
  });
}

function checkNamespace({ spec, namespace }: Environment): Refusal[] {
  if (spec.namespace === undefined || spec.namespace === namespace) return [];
  const problem = `is ${spec.namespace}, but a Claim reaches only its own namespace`;
  return [{ reason: "OutsideNamespace", path: ["spec", "namespace"], problem, remedy: "remove it" }];
}

/** What the API server would refuse in the objects that the entries make. */
const checkObjects = ({ spec, policy, workloads }: Environment): Refusal[] => [
  ...(spec.manifests ?? []).flatMap((manifest, index) =>
    within(
      { list: "manifests", name: manifestKey(manifest) },
      ["manifests", index],
      checkManifestObject(manifest, policy),
    ),
  ),
  ...workloads.flatMap((workload, index) =>
    within(
      { list: "workloads", name: workload.name },
      ["workloads", index],
      checkWorkloadObjects(workload, spec.workloads?.[index] ?? workload),
    ),
  ),
];

/** Everything that can be refused without looking at the cluster. */
export function checkEnvironment(environment: Environment): Refusal[] {
  const { spec, policy, namespace, workloads, packages } = environment;
  const mayUseEngine = matchesAny(policy.nodes.engineNamespaces, namespace);
  const rules = {
    policy,
    mayUseEngine,
    sshSecrets: sshSecretNames(spec),
    presets: [...presetsOf(policy).keys()].sort(),
  };
  return [
    ...checkNamespace(environment),
    ...checkSizes(environment),
    ...checkStoredSize(spec),
    ...(spec.nodes ?? []).flatMap((node, index) =>
      within({ list: "nodes", name: node.name }, ["nodes", index], checkNode(node, environment, mayUseEngine)),
    ),
    ...packages.flatMap((entry) =>
      within({ list: "packages", name: entry.name }, entry.path, checkPackage(entry, policy)),
    ),
    ...(spec.manifests ?? []).flatMap((manifest, index) =>
      within(
        { list: "manifests", name: manifestKey(manifest) },
        ["manifests", index],
        checkManifest(manifest, namespace, rules),
      ),
    ),
    ...checkWorkloads(workloads, rules),
    ...checkPresets(workloads, spec.manifests),
    ...checkWriters(workloads, spec.manifests),
    ...checkRivalBuilds(packages),
    // A lender's nodes may declare a scope, so a borrower's scopes are checked once its lenders are known.
    ...(spec.nodesFrom?.length ? [] : checkScopes(environment)),
    ...checkCollisions(environment),
    ...checkObjects(environment),
  ];
}
