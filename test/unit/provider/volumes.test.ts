import { pino } from "pino";
import { expect, it, onTestFinished } from "vitest";
import {
  CREDENTIALS_LABEL,
  ENVIRONMENT_LABEL,
  NAMESPACE_UID_LABEL,
  RESET_ANNOTATION,
} from "../../../src/api/labels.ts";
import { RECLAIM_LABEL, WORKLOAD_LABEL } from "../../../src/api/names.ts";
import { CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, secretData, SECRETS, secretText } from "../../../src/kube/resources.ts";
import { VOLUME_CLAIMS, VOLUMES } from "../../../src/kube/resources.ts";
import { keepVolumes } from "../../../src/provider/volumes/keeper.ts";
import { protectionPatch } from "../../../src/provider/volumes/protection.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { eventually } from "./harness.ts";

const key = { name: "db-data", namespace: "alice" };

async function protectedVolume(policy = "Delete") {
  const kube = new MemoryKube();
  const namespace = kube.put(NAMESPACES, { metadata: { name: "alice" } });
  const labels = { [ENVIRONMENT_LABEL]: "shop.alice", [RECLAIM_LABEL]: "Retain" };
  const { uid } = kube.put(VOLUME_CLAIMS, { metadata: { ...key, labels }, spec: { volumeName: "pv" } }).metadata;
  kube.put(VOLUMES, {
    metadata: { name: "pv" },
    spec: { persistentVolumeReclaimPolicy: policy, claimRef: { ...key, uid } },
  });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  keepVolumes({ kube, namespace: "crossplane-system", log: pino({ enabled: false }) }, stop.signal);
  const volume = () => kube.peek(VOLUMES, { name: "pv" })!;
  const state = () => [volume().spec.persistentVolumeReclaimPolicy, volume().metadata.labels?.[NAMESPACE_UID_LABEL]];
  await eventually(() => expect(state()).toEqual(["Retain", namespace.metadata.uid]));
  return { kube, namespace, volume, state };
}

it.each(["Delete", "Retain"])(
  "a volume gets its own policy %s back when its claim is deleted alone",
  async (policy) => {
    const { kube, state } = await protectedVolume(policy);
    await kube.delete(VOLUME_CLAIMS, key);
    await eventually(() => expect(state()).toEqual([policy, undefined]));
  },
);

it("a volume gets its own policy back when its claim says Delete", async () => {
  const { kube, state } = await protectedVolume();
  kube.edit(VOLUME_CLAIMS, key, { metadata: { labels: { [RECLAIM_LABEL]: "Delete" } } });
  await eventually(() => expect(state()).toEqual(["Delete", undefined]));
});

it("a volume stays retained while its namespace goes, is gone, and is made again", async () => {
  const { namespace, volume } = await protectedVolume();
  const changed = (metadata: object) => ({ ...namespace, metadata: { ...namespace.metadata, ...metadata } });
  const states = [changed({ deletionTimestamp: "2026-01-01T00:00:00Z" }), undefined, changed({ uid: "another" })];
  expect(states.map((state) => protectionPatch(volume(), undefined, state))).toEqual([undefined, undefined, undefined]);
});

it.each([
  ["gets the volume and its login", undefined, true],
  ["that was reset gets neither", { [RESET_ANNOTATION]: "1" }, false],
])("a claim in the next namespace %s", async (_what, annotations, isTaken) => {
  const { kube, volume } = await protectedVolume();
  const at = (name: string, labels = {}) => ({ namespace: "alice", name, labels });
  const login = at("db-credentials", { [CREDENTIALS_LABEL]: "true" });
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: key.name } }];
  const template = { spec: { containers: [], volumes } };
  kube.put(DEPLOYMENTS, { metadata: at("db", { [WORKLOAD_LABEL]: "db" }), spec: { selector: {}, template } });
  kube.put(SECRETS, { metadata: login, data: secretData({ password: "first" }) });
  const record = () =>
    secretText(kube.peek(SECRETS, { namespace: "crossplane-system", name: "devenv-kept-pv" }), "volume");
  await eventually(() => expect(record()).toContain("first"));

  const { labels } = kube.peek(VOLUME_CLAIMS, key)!.metadata;
  await Promise.all([kube.delete(NAMESPACES, { name: "alice" }), kube.delete(VOLUME_CLAIMS, key)]);
  kube.put(NAMESPACES, { metadata: { name: "alice" } });
  kube.put(CONFIG_MAPS, { metadata: { ...at("db-volume-marks"), annotations } });
  kube.put(SECRETS, { metadata: login, data: secretData({ password: "second" }) });
  let hasLooked = false;
  kube.intercept = ({ kind }) => (hasLooked ||= kind === "ConfigMap");
  const { uid } = kube.put(VOLUME_CLAIMS, { metadata: { ...key, labels } }).metadata;
  await eventually(() =>
    expect([hasLooked, volume().spec.claimRef?.uid === uid, secretText(kube.peek(SECRETS, login), "password")]).toEqual(
      [true, isTaken, isTaken ? "first" : "second"],
    ),
  );
  expect(record()).toContain("first");

  await kube.delete(VOLUMES, { name: "pv" });
  await eventually(() => expect(record()).toBeUndefined());
});

it("a volume of an earlier namespace gets its own policy back when a claim that says Delete takes it", async () => {
  const { kube, namespace, volume } = await protectedVolume();
  const { metadata } = kube.edit(VOLUME_CLAIMS, key, {});
  const claim = { ...namespace, metadata: { ...metadata, labels: { [RECLAIM_LABEL]: "Delete" } } };
  const next = { ...namespace, metadata: { ...namespace.metadata, uid: "another" } };
  expect(protectionPatch(volume(), claim, next)).toMatchObject({ spec: { persistentVolumeReclaimPolicy: "Delete" } });
});
