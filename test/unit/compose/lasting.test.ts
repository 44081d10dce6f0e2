import { describe, expect, it } from "vitest";
import { load } from "../../../src/cli/files/load.ts";
import { lastApplied } from "../../../src/compose/last-applied.ts";
import { Cluster, conditions, json, object, settled } from "./cluster.ts";

const db = { name: "db", preset: "postgres" };
const disposable = { ...db, volumes: [{ name: "data", storage: { reclaimPolicy: "Delete" } }] };
const DATA = ["configmap/db-volume-marks", "persistentvolumeclaim/db-data", "secret/db-credentials"];

describe("stored data", () => {
  it("stays when its workload is removed", () => {
    const cluster = settled({ workloads: [db] });
    cluster.spec = {};
    expect([cluster.settle().status.retained, cluster.keys()]).toEqual([DATA, DATA]);
  });

  it("outlives the Claim and is adopted by the next", () => {
    const cluster = settled({ workloads: [db] });
    cluster.get("secret/db-credentials").data = { password: "b2xk" };
    cluster.recreate();
    expect(cluster.others.map(({ metadata }) => metadata.name).slice(2)).toEqual([
      "db-data",
      "db-credentials",
      "db-volume-marks",
    ]);
    expect(cluster.settle().ready).toBe(true);
    expect(cluster.get("secret/db-credentials").data).toEqual({ password: "b2xk" });
  });

  it.each([
    ["its workload", (cluster: Cluster) => Object.assign(cluster, { spec: {} }).settle()],
    ["the Claim", (cluster: Cluster) => cluster.recreate()],
  ])("goes with %s once the spec says Delete", (_what, remove) => {
    const cluster = settled({ workloads: [db] });
    cluster.spec = { workloads: [disposable] };
    cluster.settle();
    remove(cluster);
    expect([cluster.keys(), cluster.others.length]).toEqual([[], 2]);
  });

  it("is not made again while someone deletes it", () => {
    const cluster = settled({ workloads: [db] });
    cluster.spec = {};
    cluster.get(DATA[1]!).metadata.deletionTimestamp = "2026-01-01T00:00:00Z";
    expect(cluster.pass().status.retained).toEqual([DATA[0], DATA[2]]);
  });

  it("cannot lose its retention to a manifest of the same name", () => {
    const cluster = settled({ workloads: [db] });
    cluster.spec = { manifests: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "db-credentials" } }] };
    expect(cluster.settle().status.reason).toBe("NameTaken");
  });
});

describe("packages", () => {
  const S3 = "xpkg.example.com/acme/provider-s3";
  const KEY = "provider.pkg.crossplane.io/acme-provider-s3";

  it("are named after their repository, follow the spec, and are never uninstalled", () => {
    const cluster = settled({ providers: [{ package: `${S3}:v1` }] });
    expect(cluster.get(KEY).metadata.ownerReferences).toContainEqual(expect.objectContaining({ name: "kube-system" }));
    cluster.spec = { providers: [{ package: `${S3}:v2` }] };
    cluster.settle();
    cluster.spec = {};
    cluster.settle();
    expect(cluster.get(KEY).spec).toEqual({ package: `${S3}:v2` });
  });

  it.each([
    [":v1", undefined],
    [`:v1@sha256:${"0".repeat(64)}`, undefined],
    [":v2", "PackageVersionDiffers"],
    [`@sha256:${"0".repeat(64)}`, "PackageVersionDiffers"],
  ])("installed by hand at %s are only observed", (version, reason) => {
    const cluster = new Cluster({ providers: [{ package: `${S3}:v1` }] });
    const body = { spec: { package: S3 + version }, status: { conditions: conditions("Installed", "Healthy") } };
    cluster.others.push(object("pkg.crossplane.io/v1", "Provider", "by-hand", body, { namespace: undefined }));
    const { ready, status } = cluster.settle();
    expect([ready, cluster.keys(), status.packages?.[0]?.reason]).toEqual([!reason, [], reason]);
  });

  it.each([
    ["upbound/provider-aws-s3", "crossplane-contrib/provider-aws-s3", "PackageConflict"],
    ["upbound/provider-family-aws", "crossplane-contrib/provider-aws-rds", "PackageConflict"],
    ["upbound/provider-helm", "mirror/upbound/provider-helm", "PackageConflict"],
    ["upbound/provider-aws-s3", "upbound/provider-aws-rds", undefined],
    ["upbound/provider-aws-s3", "crossplane-contrib/provider-gcp-sql", undefined],
    ["upbound/provider-aws", "crossplane-contrib/provider-aws", undefined],
  ])("%s beside %s gives %s, in the cluster or in the spec", (first, second, reason) => {
    const [one, other] = [first, second].map((path) => ({ package: `xpkg.example.com/${path}:v1` }));
    const cluster = new Cluster({ providers: [other] });
    cluster.others.push(object("pkg.crossplane.io/v1", "Provider", "by-hand", { spec: one }, { namespace: undefined }));
    expect([cluster.settle().status.reason, cluster.keys().length]).toEqual([reason, reason ? 0 : 1]);
    expect(settled({ providers: [one, other] }).last.refusals[0]?.reason).toBe(reason);
  });

  it("say so when Crossplane finds that another has their kinds", () => {
    const cluster = settled({ providers: [{ package: `${S3}:v1` }] });
    const message =
      "cannot establish control of object: buckets.s3.example.com is already controlled by ProviderRevision x";
    cluster.get(KEY).status = { conditions: [{ type: "Healthy", status: "False", message }] };
    expect(cluster.pass().status.reason).toBe("PackageConflict");
  });

  const withRetainedTypo = () => {
    const cluster = settled({ providers: [{ package: `${S3}:typo` }] });
    cluster.get(KEY).status = { conditions: [{ type: "Installed", status: "False", message: "MANIFEST_UNKNOWN" }] };
    cluster.recreate();
    cluster.spec = { providers: [{ package: `${S3}:v1` }] };
    return cluster;
  };

  it("are adopted, and so mended, by a later environment of the same name", () => {
    const cluster = withRetainedTypo();
    expect([cluster.settle().ready, cluster.get(KEY).spec]).toEqual([true, { package: `${S3}:v1` }]);
  });

  it("that another environment left broken are named, and left alone", () => {
    const cluster = withRetainedTypo();
    cluster.others.at(-1)!.metadata.labels!["devenv.crossplane.io/environment"] = "shop.bob";
    expect(cluster.settle().status.message).toContain(`already has ${S3}:typo, which is not healthy`);
    expect(cluster.keys()).toEqual([]);
  });

  it("keep their runtime config, which the next environment adopts", () => {
    const config = { apiVersion: "pkg.crossplane.io/v1beta1", kind: "DeploymentRuntimeConfig" };
    const manifests = [{ ...config, metadata: { name: "irsa", namespace: "alice" } }];
    const cluster = settled({ providers: [{ package: `${S3}:v1`, runtimeConfigRef: { name: "irsa" } }], manifests });
    cluster.recreate();
    expect(cluster.others.find(({ kind }) => kind === config.kind)?.metadata.ownerReferences).toMatchObject([
      { name: "kube-system" },
    ]);
    expect([cluster.settle().ready, cluster.keys().length]).toEqual([true, 2]);
    cluster.spec = { manifests };
    expect(cluster.settle().ready).toBe(true);
  });

  it("report Crossplane's error", () => {
    const cluster = settled({ providers: [{ package: `${S3}:v1` }] });
    cluster.get(KEY).status = { conditions: [{ type: "Installed", status: "False", message: "MANIFEST_UNKNOWN" }] };
    expect(cluster.pass().status).toMatchObject({
      reason: "PackageUnhealthy",
      message: expect.stringContaining("MANIFEST_UNKNOWN"),
    });
  });

  it.each(['Package revision health is "Unknown"', "Deployment does not have minimum availability."])(
    "are only starting while they say: %s",
    (message) => {
      const cluster = settled({ providers: [{ package: `${S3}:v1` }] });
      cluster.get(KEY).status = { conditions: [{ type: "Healthy", status: "False", message }] };
      expect(cluster.pass().status.reason).toBe("Progressing");
    },
  );
});

describe("manifests", () => {
  it.each([
    ["PersistentVolumeClaim", undefined, 1],
    ["PersistentVolumeClaim", "Delete", 0],
    ["ConfigMap", undefined, 0],
    ["ConfigMap", "Retain", 1],
  ])("of kind %s labelled %s leave %i behind", (kind, policy, left) => {
    const labels = { "devenv.crossplane.io/reclaim-policy": policy };
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const spec = kind === "PersistentVolumeClaim" ? claim : undefined;
    const cluster = settled({ manifests: [{ apiVersion: "v1", kind, metadata: { name: "x", labels }, spec }] });
    cluster.recreate();
    expect(cluster.others.slice(2)).toHaveLength(left);
  });

  it("of kind PersistentVolumeClaim follow the Claim's policy", () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const manifests = [{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "x" }, spec }];
    const cluster = settled({ manifests, reclaimPolicy: "Delete" });
    cluster.recreate();
    expect([cluster.last.ready, cluster.others.length]).toEqual([true, 2]);
  });

  it.each([undefined, "alice"])("of a kind under crossplane.io keep the namespace %s", (namespace) => {
    const manifest = { apiVersion: "example.crossplane.io/v1", kind: "App", metadata: { name: "x", namespace } };
    const cluster = Object.assign(new Cluster({ manifests: [manifest] }), { kinds: ["App"] });
    cluster.settle();
    expect(cluster.get("app.example.crossplane.io/x").metadata.namespace).toBe(namespace);
  });

  it.each([{ kind: "Widgte" }, { apiVersion: "exmaple.com/v1" }])("outlast the slip %j until it is gone", (slip) => {
    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } };
    const spec = { manifests: [widget], workloads: [{ name: "api", image: "api:1" }] };
    const cluster = Object.assign(new Cluster(spec), { kinds: ["Widget"] });
    cluster.settle();
    Object.assign(cluster, { spec: { manifests: [{ ...widget, ...slip }] }, kinds: [] });
    expect([cluster.settle().status.reason, cluster.keys()]).toEqual(["KindMissing", ["widget.example.com/w"]]);
    cluster.spec = {};
    cluster.settle();
    expect(cluster.keys()).toEqual([]);
  });

  it("wait for their kind, polling for it", () => {
    const cluster = settled({ manifests: [{ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } }] });
    expect([cluster.last.status.reason, cluster.last.ttlSeconds, cluster.keys()]).toEqual(["KindMissing", 5, []]);
    cluster.kinds = ["Widget"];
    expect(cluster.settle().ready).toBe(true);
    expect(cluster.get("widget.example.com/w").metadata.namespace).toBe("alice");
  });

  it.each([
    ["Widget", "widgets", "v1", ["Established"], true],
    ["Policy", "policies", "v1", ["Established"], true],
    ["Class", "classes", "v1", ["Established"], true],
    ["Widget", "widgets", "v2", ["Established"], false],
    ["Widget", "widgets", "v1", [], false],
  ])("ask the CRD of a %s (%s, %s, %j) when Crossplane has no schema", (kind, plural, version, holds, emitted) => {
    const cluster = new Cluster({ manifests: [{ apiVersion: "example.com/v1", kind, metadata: { name: "w" } }] });
    const body = {
      spec: { names: { kind }, versions: [{ name: version, served: true }] },
      status: { conditions: holds.map((type) => ({ type, status: "True" })) },
    };
    const name = `${plural}.example.com`;
    cluster.others.push(
      object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, body, { namespace: undefined }),
    );
    expect(cluster.settle().ready).toBe(emitted);
  });

  it("of the AWS example come after its providers, and show their own conditions", async () => {
    const { environments } = await load(["examples/aws.yaml"], {});
    const cluster = new Cluster(
      JSON.parse(JSON.stringify(environments[0]!.object.spec).replaceAll('"default"', '"alice"')),
    );
    const kinds = () => [...new Set([...cluster.composed.values()].map(({ kind }) => kind))].sort();
    const first = ["EnginePlacement", "NodeJoin", "Provider"];
    const later = ["Bucket", "Instance", "ProviderConfig", "Subnet", "SubnetGroup", "VPC"];
    cluster.pass();
    expect(kinds()).toEqual(first);
    cluster.kinds = later;
    cluster.pass();
    expect(kinds()).toEqual(first);
    for (const key of cluster.keys()) cluster.makeReady(key);
    cluster.pass();
    expect(kinds()).toEqual([...first, ...later].sort());
    expect(cluster.pass().status.message).toContain("Not ready yet");
    expect(cluster.last.status.keptResources).toHaveLength(6);

    const instance = cluster.get("instance.rds.aws.upbound.io/cloud");
    expect(instance.metadata.namespace).toBeUndefined();
    instance.status = {
      conditions: [{ type: "Synced", status: "False", reason: "ReconcileError", message: "AccessDenied" }],
    };
    expect(cluster.pass().status).toMatchObject({
      reason: "ManifestFailed",
      message: expect.stringContaining("AccessDenied"),
    });
  });
});

it("holds an object with only the fields that this XR applied", () => {
  const manager = "apiextensions.crossplane.io/composed/";
  const owners = (...uids: string[]) => ({
    "f:metadata": { "f:ownerReferences": Object.fromEntries(uids.map((uid) => [`k:{"uid":"${uid}"}`, {}])) },
  });
  const ports = { "f:ports": { 'k:{"port":80,"protocol":"TCP"}': { ".": {}, "f:port": {} } }, "f:selector": {} };
  const spec = { clusterIP: "10.96.0.9", selector: { a: "b" }, ports: [{ port: 80, protocol: "TCP" }, { port: 9 }] };
  const observed = object(
    "v1",
    "Service",
    "db",
    { spec, status: {} },
    {
      annotations: { theirs: "1" },
      ownerReferences: [{ uid: "namespace" }, { uid: "new-xr", controller: true }],
      managedFields: [
        { manager: `${manager}old`, fieldsV1: { ...owners("namespace"), "f:spec": { "f:clusterIP": {} } } },
        { manager: `${manager}new`, fieldsV1: { ...owners("namespace", "new-xr"), "f:spec": ports } },
      ],
    },
  );
  const kept = { spec: { selector: { a: "b" }, ports: [{ port: 80 }] } };
  expect(json(lastApplied(observed))).toEqual(
    object("v1", "Service", "db", kept, { ownerReferences: [{ uid: "namespace" }] }),
  );
});
