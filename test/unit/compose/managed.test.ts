import { describe, expect, it } from "vitest";
import { diff, formatChanges } from "../../../src/cli/offline/diff.ts";
import { compose } from "../../../src/compose/compose.ts";
import { keyOf, type KubeObject } from "../../../src/compose/objects.ts";
import { Cluster, json } from "./cluster.ts";

const LABEL = "devenv.crossplane.io/reclaim-policy";
const KINDS = ["Instance", "ProviderConfig", "ClusterProviderConfig", "Subnet", "SubnetGroup", "VPC", "Database"];

const resource = (kind: string, name: string, spec: object = {}, labels?: object, group = "aws") => ({
  apiVersion: `rds.${group}.upbound.io/v1`,
  kind,
  metadata: { name, labels },
  spec: { forProvider: {}, ...spec },
});
const secret = (name: string) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });
const config = (name = "default", group = "aws", kind = "ProviderConfig") => ({
  apiVersion: `${group}.upbound.io/v1`,
  kind,
  metadata: { name },
  spec: { credentials: { secretRef: { namespace: "alice", name: "keys", key: "ini" } } },
});

const db = resource("Instance", "db");
const account = [config(), secret("keys")];
const [DB, CONFIG, KEYS] = ["instance.rds.aws.upbound.io/db", "providerconfig.aws.upbound.io/default", "secret/keys"];

function start(spec: object) {
  const cluster = Object.assign(new Cluster(spec), { kinds: KINDS });
  cluster.settle();
  return cluster;
}
const edit = (cluster: Cluster, spec: object) => Object.assign(cluster, { spec }).settle();

function survivors(cluster: Cluster) {
  cluster.recreate();
  return cluster.others.slice(2).map(keyOf).sort();
}

type End = { kind: string; resourceRef: { name: string; namespace?: string } };
const usages = (cluster: Cluster) =>
  [...cluster.composed.values()].filter(({ kind }) => kind.endsWith("Usage")) as KubeObject<{ by: End; of: End }>[];
const order = (cluster: Cluster) =>
  usages(cluster)
    .map(({ spec }) => `${spec!.by.kind} before ${spec!.of.kind}`)
    .sort();

describe("a managed resource", () => {
  it.each([
    [undefined, {}, undefined, true],
    [undefined, {}, "Delete", false],
    [undefined, { deletionPolicy: "Delete" }, "Retain", false],
    [undefined, { deletionPolicy: "Orphan" }, "Delete", true],
    [undefined, { managementPolicies: ["Observe", "Create", "Update"] }, "Delete", true],
    [undefined, { managementPolicies: ["Observe"] }, "Delete", false],
    [undefined, { managementPolicies: ["*"] }, undefined, true],
    ["Retain", { deletionPolicy: "Delete" }, "Delete", true],
    ["Delete", { deletionPolicy: "Orphan" }, "Retain", false],
  ])("labelled %s, with %j, in a Claim that says %s, is kept: %s", (label, fields, reclaimPolicy, kept) => {
    const manifests = [resource("Instance", "db", fields, (label && { [LABEL]: label }) || undefined), ...account];
    const expected = kept ? [DB, CONFIG, KEYS] : [];
    expect(survivors(start({ reclaimPolicy, manifests }))).toEqual(expected);
    const cluster = start({ reclaimPolicy, manifests });
    expect([edit(cluster, { reclaimPolicy }).status.retained, cluster.keys()]).toEqual([expected, expected]);
  });

  it("is adopted, with what it needs, by the next Claim, which can then delete it", () => {
    const manifests = [db, ...account];
    const cluster = start({ manifests });
    cluster.recreate();
    expect([cluster.settle().ready, cluster.last.status.keptResources]).toEqual([true, [DB]]);
    edit(cluster, { manifests, reclaimPolicy: "Delete" });
    expect(survivors(cluster)).toEqual([]);
  });

  it("keeps what it needs from a later Claim that does not list it", () => {
    const cluster = start({ manifests: [db, ...account] });
    cluster.recreate();
    expect(edit(cluster, { manifests: account, reclaimPolicy: "Delete" }).ready).toBe(true);
    expect(survivors(cluster)).toEqual([DB, CONFIG, KEYS]);
  });

  it("releases what was kept for it once it has been deleted by hand, and not before", () => {
    const cluster = start({ manifests: [db, ...account] });
    edit(cluster, {});
    const going = cluster.get(DB);
    going.metadata.deletionTimestamp = "2026-01-01T00:00:00Z";
    cluster.pass();
    cluster.others.push(going);
    expect(cluster.settle().status.retained).toEqual([CONFIG, KEYS]);
    cluster.others.pop();
    cluster.settle();
    expect(cluster.keys()).toEqual([]);
  });

  it("is known for a Claim of another composition by what Crossplane adds to it", () => {
    const claim = { apiVersion: "example.com/v1", kind: "Database", metadata: { name: "db" }, spec: { size: 1 } };
    const cluster = start({ manifests: [claim, ...account] });
    Object.assign(cluster.get("database.example.com/db").spec as object, { compositeDeletePolicy: "Background" });
    cluster.pass();
    expect(cluster.get("database.example.com/db").spec).toEqual({ size: 1, compositeDeletePolicy: "Foreground" });
    expect(survivors(cluster)).toEqual(["database.example.com/db", CONFIG, KEYS]);
  });

  it("of a cluster-scoped kind is not tied to the namespace that it was given", () => {
    const cluster = start({ manifests: [{ ...db, apiVersion: "example.com/v1" }] });
    delete cluster.get("instance.example.com/db").metadata.namespace;
    cluster.pass();
    expect(cluster.get("instance.example.com/db").metadata.ownerReferences?.[0]?.name).toBe("kube-system");
  });
});

describe("what 2fbfd08 made, with no label", () => {
  /** The API server has defaulted deletionPolicy, which is not the author's word. */
  function released() {
    const cluster = start({ manifests: [db, ...account] });
    for (const live of cluster.composed.values()) {
      Reflect.deleteProperty(live.metadata.labels!, LABEL);
      delete live.metadata.annotations;
      live.metadata.ownerReferences = live.metadata.ownerReferences!.filter(({ controller }) => controller);
    }
    const live = cluster.get(DB);
    live.spec = { forProvider: {}, deletionPolicy: "Delete" };
    const owners = { [`k:{"uid":"${cluster.uid}"}`]: {} };
    const fieldsV1 = {
      "f:metadata": { "f:labels": {}, "f:ownerReferences": owners },
      "f:spec": { "f:forProvider": {} },
    };
    live.metadata.managedFields = [{ manager: "apiextensions.crossplane.io/composed/1", fieldsV1 }];
    return cluster;
  }

  it.each([
    ["unchanged", { manifests: [db, ...account] }],
    ["without it", {}],
    ["refused", { manifests: [db, db], reclaimPolicy: "Delete" }],
    ["unreadable", { manifests: "none" }],
  ])("is kept after one pass over a spec that is %s", (_how, spec) => {
    const cluster = Object.assign(released(), { spec });
    cluster.pass();
    expect(survivors(cluster)).toEqual([DB, CONFIG, KEYS]);
  });
});

describe("a kept resource keeps", () => {
  const keptWith = (fields: object, others: object[], rest: object = {}) => {
    const manifests = [resource("Instance", "db", fields, { [LABEL]: "Retain" }), ...others];
    return survivors(start({ reclaimPolicy: "Delete", manifests, ...rest }))
      .filter((key) => key !== DB)
      .map((key) => key.replace(/\..*\//, "/"));
  };

  it("only its own provider's ProviderConfig of that name", () => {
    const configs = [config(), config("prod"), config("prod", "gcp")];
    expect(keptWith({ providerConfigRef: { name: "prod" } }, configs)).toEqual(["providerconfig/prod"]);
  });

  it("the kinds that its references name, and what they refer to", () => {
    const network = [
      resource("SubnetGroup", "x", { forProvider: { subnetIdRefs: [{ name: "a" }] } }),
      resource("Subnet", "a", { forProvider: { vpcIdSelector: { matchLabels: { net: "1" } } } }),
      resource("Subnet", "x", {}, { net: "1" }),
      resource("VPC", "one", {}, { net: "1" }),
      resource("VPC", "x", {}, { net: "2" }),
    ];
    expect(keptWith({ forProvider: { dbSubnetGroupNameRef: { name: "x" } } }, network)).toEqual([
      "subnet/a",
      "subnetgroup/x",
      "vpc/one",
    ]);
  });

  it("every resource of the name, where the field names no kind", () => {
    const others = [resource("VPC", "x"), resource("Subnet", "x"), resource("Subnet", "y")];
    expect(keptWith({ forProvider: { targetRef: { name: "x" } } }, others)).toEqual(["subnet/x", "vpc/x"]);
  });

  it("a workload's login", () => {
    const workloads = [{ name: "pg", preset: "postgres", volumes: [] }];
    const forProvider = { passwordSecretRef: { name: "pg-credentials", key: "password" } };
    expect(keptWith({ forProvider }, [], { workloads })).toEqual(["secret/pg-credentials"]);
  });

  it("the resource that writes its ProviderConfig's Secret", () => {
    const writer = resource("VPC", "v", {
      providerConfigRef: { name: "other" },
      writeConnectionSecretToRef: { name: "keys" },
    });
    expect(keptWith({}, [config(), writer])).toEqual(["providerconfig/default", "vpc/v"]);
  });
});

describe("deletion", () => {
  const preview = (...manifests: object[]) => ({ reclaimPolicy: "Delete", manifests });

  it("has a resource go before its ProviderConfig and that one's Secret", () => {
    const cluster = start(preview(db, ...account));
    expect(order(cluster)).toEqual(["Instance before ProviderConfig", "Instance before Secret"]);
    expect(usages(cluster)).toMatchObject([
      { kind: "ClusterUsage", spec: { replayDeletion: true } },
      { kind: "Usage", metadata: { namespace: "alice" }, spec: { replayDeletion: true } },
    ]);
  });

  it("names a cluster-scoped ProviderConfig of a namespaced resource with an empty namespace", () => {
    const cluster = start(
      preview(resource("Instance", "db", {}, {}, "aws.m"), config("default", "aws.m", "ClusterProviderConfig")),
    );
    expect(usages(cluster)).toMatchObject([{ kind: "Usage", spec: { of: { resourceRef: { namespace: "" } } } }]);
  });

  it("orders kept objects only where their namespace can take them, and never replays their deletion", () => {
    expect(order(start({ manifests: [db, ...account] }))).toEqual([]);
    const cluster = start({ manifests: [resource("Instance", "db", {}, {}, "aws.m"), config("default", "aws.m")] });
    cluster.get("instance.rds.aws.m.upbound.io/db").metadata.uid = "db-1";
    cluster.pass();
    expect(usages(cluster)).toMatchObject([
      { metadata: { ownerReferences: [{ uid: "db-1" }, { controller: true }] }, spec: { replayDeletion: false } },
    ]);
  });

  it("gives no order to resources that need each other", () => {
    const peer = (name: string, other: string) => resource("VPC", name, { forProvider: { vpcIdRef: { name: other } } });
    const cluster = start(preview(peer("a", "b"), peer("b", "a")));
    expect(order(cluster)).toEqual([]);
    edit(cluster, preview());
    expect(cluster.keys()).toEqual([]);
  });

  it("leaves a ProviderConfig that has left the spec while a resource uses it", () => {
    const cluster = start(preview(db, ...account));
    expect(edit(cluster, preview(db)).status.retained).toEqual([CONFIG, KEYS]);
    expect(survivors(cluster)).toEqual([]);
  });

  it("of all three lines at once waits for the resource, and then for its Usages", () => {
    const cluster = Object.assign(start(preview(db, ...account)), { spec: preview() });
    const going = json(cluster.get(DB));
    cluster.pass();
    going.metadata.deletionTimestamp = "2026-01-01T00:00:00Z";
    cluster.others.push(going);
    cluster.settle();
    expect([cluster.composed.has(DB), cluster.last.status.retained, order(cluster).length]).toEqual([
      false,
      [CONFIG, KEYS],
      2,
    ]);

    cluster.others.pop();
    for (const key of [CONFIG, KEYS]) cluster.get(key).metadata.labels!["crossplane.io/in-use"] = "true";
    cluster.pass();
    expect(cluster.keys()).toEqual([CONFIG, KEYS]);
    cluster.pass();
    expect(cluster.keys()).toEqual([]);
  });
});

describe("diff", () => {
  function rendered(spec: object) {
    const input = { ...new Cluster(spec).input(), found: { get: () => [] }, assumeReady: true };
    return [...compose(input).desired.values()].map(({ object }) => object);
  }
  const shown = (before: object, after: object) =>
    formatChanges(diff(rendered(before), rendered(after)))
      .split("\n")
      .slice(0, -3);
  const manifests = [db, ...account];

  it("shows what is kept, and why", () => {
    expect(shown({ manifests }, {})).toEqual([
      `= ${DB} (leaves the spec, and is kept)`,
      "    It may cost money until you delete it.",
      `= ${CONFIG} (leaves the spec, and is kept)`,
      `    Needed by ${DB}.`,
      `= ${KEYS} -n alice (leaves the spec, and is kept)`,
      `    Needed by ${DB}, ${CONFIG}.`,
    ]);
  });

  it("shows no change to what a resource that leaves still needs", () => {
    expect(shown({ manifests }, { manifests: account })).toHaveLength(2);
  });

  it("shows what Delete removes, and what a resource holds on to", () => {
    const before = { manifests, reclaimPolicy: "Delete" };
    expect(shown(before, {})).toEqual([`- ${DB}`, `- ${CONFIG}`, `- ${KEYS} -n alice`]);
    expect(shown(before, { ...before, manifests: [db, config()] })[0]).toMatch(`= ${KEYS}`);
  });
});
