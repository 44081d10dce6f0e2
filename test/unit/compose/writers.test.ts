import { describe, expect, it } from "vitest";
import { Cluster, settled } from "./cluster.ts";

const SOURCES = {
  storage: { storage: {} },
  "a claim": { persistentVolumeClaim: { claimName: "restored" } },
  "a host path": { hostPath: { path: "/srv/db" } },
};

const app = (volume: object, fields: object = {}, mount: object = {}) => ({
  name: "app",
  image: "app:1",
  volumes: [{ name: "data", ...volume }],
  volumeMounts: [{ name: "data", mountPath: "/data", ...mount }],
  ...fields,
});
const db = (volume: object, fields: object = {}) => ({
  name: "db",
  preset: "postgres",
  volumes: [{ name: "data", ...volume }],
  ...fields,
});
const autoscaler = (name: string) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, maxReplicas: 3 },
});
const forMany = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "restored" },
  spec: { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } },
};

const refusals = (workloads: object[], manifests: object[] = []) =>
  new Cluster({ workloads, manifests }).plan().refusals.map(({ problem }) => problem);

type Template = ReturnType<Cluster["deployment"]>["template"];
const templateOf = (workloads: { name: string }[], name = workloads[0]!.name) =>
  settled({ workloads }).deployment(name).template;

/** Whether the scheduler keeps `pod` waiting while `other` is on its node. */
function waitsFor(pod: Template, other: Template): boolean {
  const { labels } = other.metadata as { labels: Record<string, string> };
  type Selector = { matchLabels?: object; matchExpressions: { key: string; operator: string; values?: string[] }[] };
  const { podAntiAffinity } = pod.spec.affinity as { podAntiAffinity?: Record<string, { labelSelector: Selector }[]> };
  return (podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).some(
    ({ labelSelector: { matchLabels = {}, matchExpressions } }) =>
      Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
      matchExpressions.every(({ key, operator, values }) =>
        operator === "Exists" ? key in labels : !values!.includes(labels[key]!),
      ),
  );
}

describe.each(Object.entries(SOURCES))("a workload that writes to %s", (_kind, source) => {
  it.each([db(source), app(source)])("stops its old pod before the new one starts: $name", (workload) => {
    const { strategy, template } = settled({ workloads: [workload] }).deployment(workload.name);
    expect([strategy, waitsFor(template, template)]).toEqual([{ type: "Recreate" }, true]);
  });

  it("is refused a second replica, and an autoscaler", () => {
    expect(refusals([db(source, { replicas: 2 })])).toEqual([
      "would run 2 postgres servers on one stored volume, data",
    ]);
    expect(refusals([app(source, { replicas: 3 })])).toEqual(["would run 3 pods on one stored volume, data"]);
    expect(refusals([db(source)], [autoscaler("db")])).toEqual([expect.stringContaining("HorizontalPodAutoscaler")]);
  });

  it.each([
    ["shared", app({ ...source, shared: true }, { replicas: 2 })],
    ["mounted read-only", app(source, { replicas: 2 }, { readOnly: true })],
  ])("has several replicas if that is %s", (_how, workload) => {
    const template = templateOf([workload]);
    expect(waitsFor(template, template)).toBe(false);
  });
});

describe("one folder", () => {
  const claim = SOURCES["a claim"];

  it("is written by a sidecar too", () => {
    const sidecars = [{ name: "sync", image: "sync:1", volumeMounts: [{ name: "data", mountPath: "/data" }] }];
    expect(refusals([app(claim, { replicas: 2, sidecars }, { readOnly: true })])).toHaveLength(1);
  });

  it("is shared if its claim is ReadWriteMany, but not by a preset's servers", () => {
    expect(refusals([app(claim, { replicas: 2 })], [forMany])).toEqual([]);
    expect(refusals([db(claim, { replicas: 2 })], [forMany])).toHaveLength(1);
  });

  it.each(["/var/run/docker.sock", "/dev/kvm", "/sys"])("is not what %s is", (path) => {
    const { strategy, template } = settled({ workloads: [app({ hostPath: { path } }, { replicas: 2 })] }).deployment(
      "app",
    );
    expect([strategy.type, template.spec.initContainers]).toEqual(["RollingUpdate", undefined]);
  });

  it("is handed over in turn when its workload is renamed", () => {
    const before = templateOf([db({ hostPath: { path: "/srv/db" } })]);
    expect(waitsFor(templateOf([db({ hostPath: { path: "/srv//db/" } }, { name: "pg" })]), before)).toBe(true);
    expect(waitsFor(templateOf([db({ hostPath: { path: "/srv/other" } }, { name: "pg" })]), before)).toBe(false);
  });

  it("is refused to two servers of one kind", () => {
    const second = db({ persistentVolumeClaim: { claimName: "db-data" } }, { name: "copy" });
    expect(refusals([db(SOURCES.storage), second])).toEqual([expect.stringContaining("in the workload db")]);
  });

  it("is open to different programs that the Claim gives it to", () => {
    const workloads = [db(claim), app(claim)];
    const [first, second] = [templateOf(workloads, "db"), templateOf(workloads, "app")];
    expect([waitsFor(first, second), waitsFor(second, first), waitsFor(first, first)]).toEqual([false, false, true]);
  });
});

describe("a pod's host name", () => {
  const worker = { name: "worker", image: "worker:1" };
  const ports = [{ port: 80, targetPort: 8080 }];

  it.each([
    ["replicas", { ...worker, replicas: 3, ports }, undefined],
    ["a lone pod", worker, "worker"],
    ["a lone pod that could not call its own Service", { ...worker, ports }, undefined],
    ["a lone pod with storage", app(SOURCES.storage, { ports }), "app"],
  ])("of %s", (_what, workload, hostname) => {
    expect(templateOf([workload]).spec.hostname).toBe(hostname);
  });

  it("is its own under an autoscaler", () => {
    const cluster = settled({ workloads: [worker], manifests: [autoscaler("worker")] });
    expect(cluster.deployment("worker").template.spec.hostname).toBeUndefined();
  });
});
