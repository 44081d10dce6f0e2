import { expect, it } from "vitest";
import { ENVIRONMENT_LABEL, RESET_ANNOTATION } from "../../../src/api/labels.ts";
import { WORKLOAD_LABEL } from "../../../src/api/names.ts";
import { COPY_LABEL, COPY_OF_LABEL, HOST_ANNOTATION, HOST_KEY_ANNOTATION } from "../../../src/api/volume-move.ts";
import { CLAIMS } from "../../../src/cli/cluster/environments.ts";
import { keptData, type Sources } from "../../../src/cli/data/kept.ts";
import { resetWorkload } from "../../../src/cli/data/reset.ts";
import { CONFIG_MAPS, PODS, VOLUME_CLAIMS } from "../../../src/kube/resources.ts";
import { onNode } from "../../../src/kube/volumes.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { answering, useScratch } from "./support.ts";

const scratch = useScratch();
const namespace = "alice";

function cluster() {
  const kube = new MemoryKube();
  const of = (workload: string, name: string) => ({
    metadata: { name, namespace, labels: { [ENVIRONMENT_LABEL]: "shop.alice", [WORKLOAD_LABEL]: workload } },
  });
  const workloads = ["db", "cache", "web"].map((name) => ({ name, state: "Ready" as const }));
  const status = { environment: "shop.alice", workloads, retained: ["persistentvolumeclaim/db-former"] };
  kube.put(CLAIMS, { metadata: { name: "shop", namespace }, status });
  kube.put(CONFIG_MAPS, of("db", "db-volume-marks"));
  for (const name of ["db-data", "db-former", "cache-data"]) kube.put(VOLUME_CLAIMS, of(name.split("-")[0]!, name));
  for (const name of ["db", "cache"]) kube.put(PODS, of(name, `${name}-1`));
  kube.put(PODS, { ...of("web", "reader"), spec: { volumes: [{ persistentVolumeClaim: { claimName: "db-data" } }] } });
  return kube;
}

const reset = (kube: MemoryKube, name: string, options: object, ...answers: string[]) =>
  resetWorkload(kube, { name, namespace }, { timeout: 1000, ...options }, answering(...answers));

it("data reset names what it destroys, and touches nothing else", async () => {
  const kube = cluster();
  await reset(kube, "db", {}, "y");
  expect(scratch.stdout).toContain("delete   the volume db-data");
  expect(kube.writes.filter(({ verb }) => verb === "delete").map(({ name }) => name)).toEqual([
    "db-data",
    "db-1",
    "reader",
  ]);
  expect(kube.peek(CONFIG_MAPS, { name: "db-volume-marks", namespace })?.metadata.annotations).toHaveProperty([
    RESET_ANNOTATION,
  ]);
});

it("data reset changes nothing on a no, or in a dry run", async () => {
  const kube = cluster();
  await expect(reset(kube, "db", {}, "n")).rejects.toThrow("Nothing was changed");
  await reset(kube, "db", { dryRun: true });
  expect(kube.writes).toEqual([]);
});

it.each([
  ["cahce", {}, { reason: "WorkloadNotFound", remedy: "name cache instead" }],
  ["web", {}, { reason: "NoStoredData" }],
  ["db", { env: "other" }, { reason: "EnvironmentNotFound" }],
])("data reset refuses %s %j", async (name, options, fault) => {
  await expect(reset(cluster(), name, { yes: true, ...options })).rejects.toMatchObject(fault);
});

it.each([
  ["192.0.2.5", "SHA256:rotated", { host: "192.0.2.5", isOutOfReach: false }],
  ["nuc.lan", "SHA256:nuc", { host: "nuc.lan", isOutOfReach: false }],
  ["other.lan", "SHA256:other", { host: "192.0.2.5", isOutOfReach: true }],
])("an old copy whose node is now on %s with the key %s", (host, hostKey, expected) => {
  const labels = { [COPY_LABEL]: "old", [COPY_OF_LABEL]: "shop.alice" };
  const annotations = { [HOST_ANNOTATION]: "192.0.2.5", [HOST_KEY_ANNOTATION]: "SHA256:nuc" };
  const spec = { claimRef: { namespace, name: "db-data" }, nodeAffinity: onNode("a") };
  const node = { metadata: { name: "a" } };
  const joins = [{ ...node, status: { atProvider: { host, hostKey } } }];
  const volumes = [{ metadata: { name: "copy", labels, annotations }, spec }];
  expect(keptData({ claims: [], users: [], volumes, nodes: [node], joins } as unknown as Sources)).toMatchObject([
    expected,
  ]);
});
