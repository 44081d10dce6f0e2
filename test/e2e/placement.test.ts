// `spec.placement`, with real Helm.
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { Pod } from "../../src/kube/resources.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { applyClaim, claimIsReady, deleteClaim, get, kubectl, lab, list } from "./support/cluster.ts";
import { stopAtFirstFailure, useNamespaceAndHosts } from "./support/cluster.ts";

const [NAMESPACE, HOST, NODE] = ["placed", "placed-1", "nuc.app.placed"];
const place = ["-n", NAMESPACE];
useNamespaceAndHosts(NAMESPACE, [HOST]);
stopAtFirstFailure();

const podSpec = {
  terminationGracePeriodSeconds: 0,
  containers: [{ name: "a", image: "busybox:1.37", command: ["sleep", "inf"] }],
};
const controller = (kind: string, name: string) => ({
  ...{ apiVersion: "apps/v1", kind, metadata: { name } },
  spec: { selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec: podSpec } },
});
const nodesOf = async (app: string) =>
  (await list<Pod>("pods", ...place, `--selector=app=${app}`)).map(({ spec }) => spec!.nodeName);
const helm = (...args: string[]) => lab.exec(["helm", ...args, ...place]);
const chart = join(import.meta.dirname, "chart");

/** The pod as the API server would store it. */
async function admitted(spec: object, labels: object = {}, namespace = NAMESPACE) {
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "a", namespace, labels },
    spec: { ...podSpec, ...spec },
  };
  const create = ["create", "--dry-run=server", "--output=json", "--filename=-"];
  return (JSON.parse((await lab.kubectl(create, { input: JSON.stringify(pod) })).stdout) as Pod).spec!;
}

beforeAll(async () => {
  await applyClaim(NAMESPACE, "app", {
    ssh: { secretName: "lab-ssh" },
    nodes: [{ name: "nuc", host: HOST, scopes: ["data"] }],
    placement: [{ selector: { matchLabels: { app: "mine" } }, scope: "local" }, { scope: "data" }],
    manifests: [controller("Deployment", "theirs"), controller("Deployment", "mine"), controller("DaemonSet", "each")],
  });
  await claimIsReady(NAMESPACE, "app");
});
afterAll(async () => {
  await helm("uninstall", "store", "--ignore-not-found", "--wait");
  await kubectl("delete", "persistentvolumeclaims", "--all", ...place);
});

test("pods of manifests follow the first rule that selects them, and a DaemonSet's are left alone", async () => {
  expect([await nodesOf("theirs"), await nodesOf("mine")]).toEqual([[NODE], [controlPlane.name]]);
  expect(await nodesOf("each")).toEqual([controlPlane.name]);
});

test("an unchanged chart's StatefulSet runs on the data node, and `helm upgrade` sees no drift", async () => {
  await helm("install", "store", chart, "--wait");
  expect(await nodesOf("store")).toEqual([NODE]);
  const state = () =>
    kubectl(
      "get",
      "statefulset/store",
      "pod/store-0",
      ...place,
      "-o=jsonpath={.items[*].metadata.generation} {.items[*].metadata.uid}",
    );
  const before = await state();
  await helm("upgrade", "store", chart, "--wait");
  expect(await state()).toBe(before);
  const { stdout: input } = await helm("get", "manifest", "store");
  await lab.kubectl(["diff", "--server-side", "--force-conflicts", ...place, "--filename=-"], { input });
});

test("a placed pod outlasts a sleeping laptop, and one that says where it runs is left alone", async () => {
  expect((await admitted({})).tolerations!.filter((each) => each.tolerationSeconds)).toEqual([]);
  expect((await admitted({ nodeSelector: { disk: "ssd" } })).nodeSelector).toEqual({ disk: "ssd" });
  expect((await admitted({ nodeName: controlPlane.name })).nodeSelector).toBeUndefined();
});

test("while the provider is down such a pod waits, and no other notices", async () => {
  const config = ["deploymentruntimeconfig", "crossplane-devenv-provider-nodejoin", "--type=merge"];
  const scale = (replicas: number | null) =>
    kubectl("patch", ...config, `--patch=${JSON.stringify({ spec: { deploymentTemplate: { spec: { replicas } } } })}`);
  onTestFinished(async () => void (await scale(null)));
  await scale(0);
  await eventually("the webhook failing", () =>
    admitted({}).then(
      () => false,
      (error: Error) => error.message.includes("placement.devenv"),
    ),
  );
  await kubectl("delete", "pod", "store-0", ...place);
  const events = ["get", "events", ...place, "--field-selector=reason=FailedCreate,involvedObject.name=store"];
  await eventually("the StatefulSet's refused pod", async () => (await kubectl(...events)).includes("webhook"));
  expect(await nodesOf("store")).toEqual([]);
  expect((await admitted({}, {}, "default")).nodeSelector).toBeUndefined();
  await admitted({ nodeSelector: { disk: "ssd" } });

  await scale(null);
  await eventually("the pod coming back", async () => (await nodesOf("store")).join() === NODE);
});

test("the webhook goes with the Claim", async () => {
  const configuration = ["mutatingwebhookconfiguration", "app.placed.placement.devenv.crossplane.io"];
  expect(await get(...configuration)).toBeDefined();
  await helm("uninstall", "store", "--wait");
  await kubectl("delete", "persistentvolumeclaims", "--all", ...place);
  await deleteClaim(NAMESPACE, "app");
  expect(await get(...configuration)).toBeUndefined();
});
