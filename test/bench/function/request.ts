// The request that Crossplane sends for an environment at rest.
import { readFileSync } from "node:fs";
import { Ready, RunFunctionRequest } from "@crossplane-org/function-sdk-typescript";
import { parse } from "yaml";
import { environmentSpecSchema } from "../../../src/api/environment.ts";
import type { ComposeInput } from "../../../src/compose/compose.ts";
import type { KubeObject } from "../../../src/compose/objects.ts";
import type { Lookup } from "../../../src/compose/plan.ts";
import { Cluster, json } from "../../unit/compose/cluster.ts";
import { mergePatch } from "../../unit/support/fields.ts";
import { specOf, type Size } from "./claim.ts";
import { condition, stored, uidOf } from "./stored.ts";

const composition = parse(readFileSync(new URL("../../../apis/composition.yaml", import.meta.url), "utf8"));
const policy: object = composition.spec.pipeline[0].input;

/** Gives its objects a uid while they settle, because the checksum of a Secret depends on it. */
class NamedCluster extends Cluster {
  readonly name: string;

  constructor(name: string, size: Size) {
    // The API server fills in the schema's defaults.
    super({ ...environmentSpecSchema.parse(specOf(size)), claimRef: { name, namespace: "alice" } }, policy);
    this.name = name;
    this.uid = uidOf(name);
  }

  override makeReady(key: string) {
    super.makeReady(key);
    this.get(key).metadata.uid = uidOf(`${this.name}/${key}`);
  }
}

const crossplaneLabels = (name: string) => ({
  "crossplane.io/claim-name": name,
  "crossplane.io/claim-namespace": "alice",
  "crossplane.io/composite": `${name}-x7k2p`,
});

function composedAs(key: string, object: KubeObject, name: string) {
  const annotations = { "crossplane.io/composition-resource-name": key };
  const ownerReferences = object.metadata.ownerReferences?.map((owner) =>
    owner.controller ? { ...owner, name: `${name}-x7k2p`, blockOwnerDeletion: true } : owner,
  );
  const metadata = { annotations, labels: crossplaneLabels(name), ownerReferences };
  return stored(mergePatch(object, { metadata }) as KubeObject);
}

function compositeOf(cluster: NamedCluster): ComposeInput["composite"] {
  const { name, composed, last } = cluster;
  const resourceRefs = [...composed.values()].map(({ apiVersion, kind, metadata }) => ({
    ...{ apiVersion, kind },
    name: metadata.name,
  }));
  const conditions = [
    condition("Synced", "ReconcileSuccess"),
    condition("Ready", "Available"),
    ...last.conditions.map(({ type, reason }) => condition(type, reason)),
  ];
  const metadata = { name: `${name}-x7k2p`, labels: crossplaneLabels(name) };
  const spec = { resourceRefs, compositionRef: { name: "devenv" }, compositionUpdatePolicy: "Automatic" };
  const applied = mergePatch(cluster.input().composite, { metadata, spec }) as KubeObject;
  return stored(applied, { written: { status: { ...cluster.status, conditions } } }) as ComposeInput["composite"];
}

const resourceOf = (resource: KubeObject) => ({
  resource: json(resource),
  connectionDetails: {},
  ready: Ready.READY_UNSPECIFIED,
});

const answers = ({ kind, name, labels = {} }: Lookup, { metadata, ...object }: KubeObject) =>
  object.kind === kind &&
  (name ?? metadata.name) === metadata.name &&
  Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);

export interface Request {
  bytes: Uint8Array;
  /** The keys of the observed objects, all of which should be desired again. */
  keys: string[];
}

export function requestFor(size: Size, name = "shop"): Request {
  const cluster = new NamedCluster(name, size);
  const { lookups, kindLookups } = cluster.settle();
  const observed = [...cluster.composed].map(([key, object]) => [key, composedAs(key, object, name)] as const);
  const everything = [...cluster.others, ...observed.map(([, object]) => object)];
  const found = (lookup: Lookup) => ({ items: everything.filter((other) => answers(lookup, other)).map(resourceOf) });
  const request = RunFunctionRequest.fromPartial({
    meta: { tag: uidOf(name) },
    observed: {
      composite: resourceOf(compositeOf(cluster)),
      resources: Object.fromEntries(observed.map(([key, object]) => [key, resourceOf(object)])),
    },
    desired: {},
    input: policy,
    context: {},
    requiredResources: Object.fromEntries([...lookups].map(([key, lookup]) => [key, found(lookup)])),
    requiredSchemas: Object.fromEntries([...kindLookups.keys()].map((key) => [key, {}])),
  });
  return { bytes: RunFunctionRequest.encode(request).finish(), keys: cluster.keys() };
}
