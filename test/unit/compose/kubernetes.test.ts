// What the API server would refuse. test/e2e/dry-run.test.ts compares these checks with a real one.
import { describe, expect, it } from "vitest";
import { admit, type Composite } from "../../../src/compose/admit.ts";
import { describeRefusal } from "../../../src/compose/checks/refusal.ts";
import { schedule, timeZone } from "../../../src/compose/kubernetes/formats.ts";
import { RULES } from "../../../src/compose/kubernetes/objects.ts";
import { fieldsOf } from "../../../src/compose/kubernetes/schema.ts";
import { specOf } from "../../bench/function/claim.ts";
import { mutants, valid } from "../../claims/mutate.ts";
import { ssh } from "./cluster.ts";

function mistakes(spec: object, policy?: object): string[] {
  const composite = { metadata: { name: "x" }, spec: { claimRef: { name: "shop", namespace: "alice" }, ssh, ...spec } };
  return admit(composite as Composite, policy).refusals.map(
    (refusal) => `${describeRefusal(refusal)}: ${refusal.remedy}`,
  );
}

const api = { name: "api", image: "api:1" };
const workload = (fields: object) => ({ workloads: [{ ...api, ...fields }] });
const volume = (source: object) => workload({ volumes: [{ name: "v", ...source }] });
const limits = (amounts: object) => workload({ resources: { limits: amounts } });
const manifest = (apiVersion: string, kind: string, rest: object, name = "x") => ({
  manifests: [{ apiVersion, kind, metadata: { name }, ...rest }],
});
const labels = { app: "x" };
const deployment = (pod: object, rest: object = {}) =>
  manifest("apps/v1", "Deployment", {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [api], ...pod } },
      ...rest,
    },
  });
const container = (fields: object) => deployment({ containers: [{ ...api, ...fields }] });
const service = (spec: object) => manifest("v1", "Service", { spec });
const probe = { exec: { command: ["true"] } };
const big = (name: string, bytes: number, letter = "x") =>
  manifest("v1", "ConfigMap", { data: { a: letter.repeat(bytes) } }, name).manifests;

// prettier-ignore
const refused: [name: string, spec: object, says: string | RegExp][] = [
  ["a decimal mode", volume({ secret: { secretName: "s", defaultMode: 644 } }), /secret.defaultMode .*write 420 \(or 0o644\)/],
  ["a decimal mode that is in range", volume({ configMap: { name: "c", items: [{ key: "a", path: "a", mode: 400 }] } }), /items\[0\].mode .*write 256/],
  ["a mode that is no octal number", volume({ configMap: { name: "c", defaultMode: 999 } }), "from 0 to 511"],
  ["millibytes of storage", volume({ storage: { size: "500m" } }), /storage.size .*write 500Mi/],
  ["millibytes in an emptyDir", volume({ emptyDir: { sizeLimit: "64m" } }), "write 64Mi"],
  ["millibytes on a node", { nodes: [{ name: "n", host: "h", memory: "4096m" }] }, /nodes\[0\].memory .*write 4096Mi/],
  ["memory with no unit", limits({ memory: 512 }), "512Mi or 512Gi"],
  ["no storage at all", volume({ storage: { size: 0 } }), "above zero"],
  ["CPU in bytes", limits({ cpu: "500Mi" }), "as in 500m"],
  ["a misspelt resource", limits({ mem: "1Gi" }), "rename it to memory"],
  ["half a GPU", limits({ "nvidia.com/gpu": 0.5 }), "whole number"],
  ["more CPU than the limit", workload({ resources: { requests: { cpu: 0.5 }, limits: { cpu: "499m" } } }), "requests.cpu is 0.5, more than the 499m"],
  ["a liveness probe that must pass twice", workload({ livenessProbe: { ...probe, successThreshold: 2 } }), "livenessProbe.successThreshold"],
  ["a probe on an init container", workload({ initContainers: [{ name: "i", image: "i", readinessProbe: probe }] }), "workloads[0].initContainers[0].readinessProbe"],
  ["a mistake in a Job's sidecar", workload({ restartPolicy: "Never", initContainers: [{ name: "i", image: "i" }], sidecars: [{ name: "s", image: "s", resources: { limits: { memory: "1m" } } }] }), "workloads[0].sidecars[0].resources"],
  ["a variable after a preset's", { workloads: [{ name: "db", preset: "postgres", env: [{ name: "A=b" }] }] }, "workloads[0].env[0].name"],
  ["privileges that contradict", workload({ securityContext: { privileged: true, allowPrivilegeEscalation: false } }), "contradicts privileged"],
  ["a profile with no file", workload({ podSecurityContext: { seccompProfile: { type: "Localhost" } } }), "podSecurityContext.seccompProfile.localhostProfile is missing"],
  ["a toleration's value with Exists", workload({ tolerations: [{ key: "a", operator: "Exists", value: "b" }] }), "tolerations[0].value"],
  ["a host path that climbs", volume({ hostPath: { path: "/srv/../etc" } }), "without '..'"],
  ["a misspelt type of host path", volume({ hostPath: { path: "/srv", type: "directory" } }), "use Directory"],
  ["a field that pods do not have", workload({ env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "status.podIp" } } }] }), "use status.podIP"],
  ["a stray scope", { manifests: [{ ...deployment({}).manifests[0], scope: "data" }] }, /manifests\[0\].scope is not a known field: .*only workloads/],
  ["a misspelt field", container({ imagePullPolcy: "Always" }), "rename it to imagePullPolicy"],
  ["misspelt metadata on a custom kind", manifest("example.com/v1", "App", { metadata: { name: "x", lables: {} } }), "rename it to labels"],
  ["millibytes in a manifest's pod", container({ resources: { limits: { memory: "512m" } } }), "write 512Mi"],
  ["millibytes in a custom kind's pod", manifest("example.com/v1", "App", { spec: { size: 3, containers: [{ resources: { limits: { memory: "512m" } } }] } }), "spec.containers[0].resources.limits.memory"],
  ["a mount with no volume in a manifest", container({ volumeMounts: [{ name: "v", mountPath: "/v" }] }), "not a volume of the pod"],
  ["a selector that misses its pods", deployment({}, { selector: { matchLabels: { app: "y" } } }), "does not match"],
  ["a Job that always restarts", manifest("batch/v1", "Job", { spec: { template: { spec: { containers: [api] } } } }), "OnFailure or Never"],
  ["a removed version", manifest("batch/v1beta1", "CronJob", {}), "use batch/v1"],
  ["a kind in the wrong group", manifest("v1", "Deployment", {}), "use apps/v1"],
  ["a misspelt kind", manifest("v1", "Configmap", {}), "change it to ConfigMap"],
  ["a name with an empty part", manifest("example.com/v1", "App", {}, "a..b"), "metadata.name"],
  ["a plain password under data", manifest("v1", "Secret", { data: { password: "hunter2!" } }), /^(?!.*hunter2).*under stringData/],
  ["a node port out of range", service({ type: "NodePort", ports: [{ port: 80, nodePort: 8080 }] }), "from 30000 to 32767"],
  ["a quoted target port", service({ ports: [{ port: 80, targetPort: "8080" }] }), "without quotes"],
  ["a ConfigMap over 1 MiB", { manifests: big("a", 1024 ** 2 + 1) }, "more than 1 MiB"],
  ["a Claim too large to store", { manifests: [...big("a", 800_000), ...big("b", 900_000)] }, /^spec.manifests\[1\] is the largest part.*at most 1536 KiB/],
  ["a Claim that grows too large when escaped", { manifests: big("a", 300_000, "<") }, "at most 1536 KiB"],
];

// prettier-ignore
const accepted: [name: string, spec: object, policy?: object][] = [
  ...Object.entries(valid).flatMap(([list, all]) => all.map((entry): [string, object] => [`${list} ${entry.kind ?? entry.name}`, { [list]: [entry] }])),
  ["modes as Kubernetes prints them", workload({ volumes: [0, 256, 420, 493, 511].map((defaultMode) => ({ name: `v${defaultMode}`, configMap: { name: "c", defaultMode } })) })],
  ["1.2Gi as Kubernetes prints it", limits({ memory: "1288490188800m" })],
  ["a request equal to its limit in other units", workload({ resources: { requests: { cpu: "700m", memory: "1.1G" }, limits: { cpu: 0.7, memory: "1100M" } } })],
  ["kubectl's output", manifest("v1", "Service", { metadata: { name: "x", creationTimestamp: null, uid: "1" }, spec: { ports: [{ port: 80 }] }, status: { loadBalancer: {} } })],
  ["a custom kind's partial pod", manifest("example.com/v1", "App", { scope: "any", spec: { containers: [{ name: "package-runtime", extra: 1 }] } })],
  ["a node port in the policy's range", service({ type: "NodePort", ports: [{ port: 80, nodePort: 8080 }] }), { manifests: { nodePorts: { min: 8000 } } }],
  ["a large ConfigMap", { manifests: big("a", 1024 ** 2) }],
  ["the largest environment", specOf({ nodes: 100, workloads: 600 })],
];

describe("before the API server sees it", () => {
  it.each(refused)("refuses %s, once", (_name, spec, says) => {
    expect(mistakes(spec)).toEqual([
      typeof says === "string" ? expect.stringContaining(says) : expect.stringMatching(says),
    ]);
  });

  it.each(accepted)("accepts %s", (_name, spec, policy) => expect(mistakes(spec, policy)).toEqual([]));

  it("judges any slip without failing itself", () => {
    const verdicts = mutants(1, 600).map(({ list, entry }) => mistakes({ [list]: [entry] }).length === 0);
    expect(new Set(verdicts)).toEqual(new Set([true, false]));
  });

  it("has rules only for types that Kubernetes has", () => {
    for (const type of Object.keys(RULES)) expect(fieldsOf(type).types.size, type).toBeGreaterThan(0);
  });
});

describe("a CronJob", () => {
  it.each(["* * * * *", "0 0 ? * MON-fri", "5/10 0-23/2 1,31 dec 0", "@hourly", "@every 1h30m"])(
    "may run at %s",
    (text) => expect(schedule(text)).toBeUndefined(),
  );
  it.each([
    "* * * *",
    "0 * * * * *",
    "60 * * * *",
    "0 0 0 * *",
    "0 0 * * 7",
    "0 0 L * *",
    "*/0 * * * *",
    "5-1 * * * *",
    "x * * * *",
    "@reboot",
    "TZ=UTC * * * * *",
  ])("may not run at %s", (text) => expect(schedule(text)).toBeDefined());
  it("needs a time zone that Go knows", () => {
    expect(["UTC", "Etc/UTC", "Asia/Kolkata", "Europe/Paris"].filter(timeZone)).toEqual([]);
    expect(["Local", "europe/paris", "+01:00", "Mars/Olympus"].filter(timeZone)).toHaveLength(4);
  });
});
