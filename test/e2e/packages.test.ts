// Packages belong to the whole cluster, so environments share them and never change or remove one that they found.
// Their managed resources are kept unless told, and otherwise deleted in an order that can finish.
import { afterAll, beforeAll, expect, test } from "vitest";
import type { KubeObject } from "../../src/kube/client.ts";
import { eventually, registry } from "../lab/index.ts";
import {
  applyClaim,
  claimBecomes,
  claimIsReady,
  conditionOf,
  deleteClaim,
  get,
  isReady,
  kubectl,
  lab,
  list,
  useNamespaceAndHosts,
} from "./support/cluster.ts";
import { StandInCloud } from "./support/stand-in-cloud.ts";
import { pushTestProvider, widgetGroup } from "./support/test-provider.ts";

const NAMESPACE = "packages";
const SHARED = "packages/provider-shared";
const BY_HAND = "packages/provider-by-hand";
const CLOUD = "packages/provider-cloud";
useNamespaceAndHosts(NAMESPACE, []);

type Provider = KubeObject & { spec: { package: string } };

const installsOf = async (repository: string) =>
  (await list<Provider>("providers")).filter(({ spec }) => spec.package.includes(`/${repository}`));

let shared: string;
let byHand: string;
let cloudPackage: string;
const cloud = new StandInCloud(widgetGroup(CLOUD));
beforeAll(async () => {
  const push = (repository: string) => pushTestProvider(repository, "v1.0.0");
  [shared, byHand, cloudPackage] = await Promise.all([push(SHARED), push(BY_HAND), push(CLOUD)]);
  await lab.apply({
    apiVersion: "pkg.crossplane.io/v1",
    kind: "Provider",
    metadata: { name: "packages-cloud" },
    spec: { package: cloudPackage },
  });
  cloud.start();
});

afterAll(async () => {
  // Claims first, or they would install their packages again.
  await kubectl("delete", "devenvironments", "--all", "-n", NAMESPACE, "--timeout=300s");
  await cloud.stop();
  for (const { metadata } of await installsOf("packages/")) await kubectl("delete", "providers", metadata.name);
});

const widgets = `widgets.${widgetGroup(SHARED)}`;

const withWidget = (name: string, color = "red") => ({
  providers: [{ package: shared }],
  reclaimPolicy: "Delete",
  manifests: [
    { apiVersion: `${widgetGroup(SHARED)}/v1`, kind: "Widget", metadata: { name }, spec: { forProvider: { color } } },
  ],
});

/** Says what a provider would say of a Widget. */
function reportOn(name: string, ...conditions: object[]) {
  const patch = `--patch=${JSON.stringify({ status: { conditions } })}`;
  return kubectl("patch", widgets, name, "--subresource=status", "--type=merge", patch);
}
const SYNCED = { type: "Synced", status: "True", reason: "ReconcileSuccess" };
const AVAILABLE = { type: "Ready", status: "True", reason: "Available" };

const manifestSays = (claim: string, words: string) =>
  claimBecomes(NAMESPACE, claim, `says "${words}"`, (each) =>
    conditionOf(each, "ManifestsReady")?.message?.includes(words),
  );

test.concurrent("two Claims share one Provider, use its kind once it exists, and outlive each other", async () => {
  const names = ["first", "second"];
  // Crossplane starts no pod for a package whose runtime config is missing, which holds the install where it is.
  const runtimeConfigRef = { name: "packages-late" };
  const specOf = (name: string, color?: string) => ({
    ...withWidget(name, color),
    providers: [{ package: shared, runtimeConfigRef }],
  });
  const runtimeConfig = {
    apiVersion: "pkg.crossplane.io/v1beta1",
    kind: "DeploymentRuntimeConfig",
    metadata: runtimeConfigRef,
    spec: {},
  };
  await kubectl("delete", "deploymentruntimeconfig", runtimeConfigRef.name, "--ignore-not-found");
  await Promise.all(names.map((name) => applyClaim(NAMESPACE, name, specOf(name))));
  for (const name of names) {
    const waiting = await manifestSays(name, "the package packages-provider-shared");
    expect(waiting.status?.manifests).toMatchObject([{ state: "Waiting" }]);
  }

  await lab.apply(runtimeConfig);
  for (const name of names) await manifestSays(name, "Not ready yet");
  const installs = await installsOf(SHARED);
  expect(installs).toHaveLength(1);
  const { name: provider, uid, ownerReferences } = installs[0]!.metadata;

  await reportOn("first", { type: "Synced", status: "False", reason: "ReconcileError", message: "no such color" });
  await reportOn("second", SYNCED, { type: "Ready", status: "False", reason: "Creating" });
  const failing = await manifestSays("first", "no such color");
  expect(failing.status).toMatchObject({ reason: "ManifestFailed", manifests: [{ state: "Failed" }] });
  expect(isReady(await manifestSays("second", "Not ready yet (Creating)"))).toBe(false);
  for (const name of names) await reportOn(name, SYNCED, AVAILABLE);
  for (const name of names) {
    expect((await claimIsReady(NAMESPACE, name)).status).toMatchObject({
      packages: [{ name: provider, state: "Ready", installed: shared }],
      manifests: [{ state: "Ready" }],
    });
  }

  async function leavesWorking(deleted: string, other: string) {
    await deleteClaim(NAMESPACE, deleted);
    // The garbage collector learns of a new kind only every 30 s, so the Claim need not have waited for its Widget.
    await eventually(`the Widget ${deleted} is gone`, async () => !(await get(widgets, deleted)));
    await applyClaim(NAMESPACE, other, specOf(other, `after-${deleted}`));
    await kubectl(
      "wait",
      widgets,
      other,
      `--for=jsonpath={.spec.forProvider.color}=after-${deleted}`,
      "--timeout=240s",
    );
    await claimIsReady(NAMESPACE, other);
    const left = await installsOf(SHARED);
    expect(left.map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp])).toEqual([[uid, undefined]]);
  }
  // An XR's name is its Claim's and a suffix.
  const installer = ownerReferences!.find(({ controller }) => controller)!.name.split("-")[0]!;
  const other = names.find((name) => name !== installer)!;
  await applyClaim(NAMESPACE, "third", { providers: [{ package: shared }] });
  await claimIsReady(NAMESPACE, "third");
  await leavesWorking("third", installer);
  await leavesWorking(installer, other);

  await deleteClaim(NAMESPACE, other);
  expect((await installsOf(SHARED)).map(({ metadata }) => metadata.uid)).toEqual([uid]);
  await kubectl("delete", "deploymentruntimeconfig", runtimeConfigRef.name);
});

test.concurrent("a Provider installed by hand is never changed, and a version difference is reported", async () => {
  const name = "my-own-name";
  await lab.apply({
    apiVersion: "pkg.crossplane.io/v1",
    kind: "Provider",
    metadata: { name },
    spec: { package: byHand },
  });
  const written = async () =>
    (await installsOf(BY_HAND)).map(({ metadata: { resourceVersion, ...metadata }, spec }) => ({ metadata, spec }));
  const before = await written();

  const newer = byHand.replace("v1.0.0", "v2.0.0");
  await applyClaim(NAMESPACE, "guest", { providers: [{ package: newer, packagePullPolicy: "Always" }] });
  const claim = await claimBecomes(
    NAMESPACE,
    "guest",
    "differs",
    (each) => each.status?.reason === "PackageVersionDiffers",
  );
  expect(isReady(claim)).toBe(false);
  expect(claim.status?.packages).toMatchObject([{ name, package: newer, installed: byHand }]);
  expect(conditionOf(claim, "PackagesReady")).toMatchObject({
    status: "False",
    reason: "PackageVersionDiffers",
    message: expect.stringContaining(`already has ${byHand} instead of ${newer}`),
  });

  await applyClaim(NAMESPACE, "guest", { providers: [{ package: byHand.replace("packages/", "packages/fork/") }] });
  await claimBecomes(NAMESPACE, "guest", "conflicts", (each) => each.status?.reason === "PackageConflict");
  expect(await installsOf("packages/fork/")).toEqual([]);

  await applyClaim(NAMESPACE, "guest", { providers: [{ package: byHand }] });
  await claimIsReady(NAMESPACE, "guest");
  await deleteClaim(NAMESPACE, "guest");
  expect(await written()).toEqual(before);
});

test.concurrent("a package that cannot be pulled shows on the Claim, which goes on with the rest", async () => {
  const repository = "packages/provider-absent";
  await applyClaim(NAMESPACE, "typo", {
    providers: [{ package: `${registry}/${repository}:v1.0.0` }],
    manifests: [
      { apiVersion: `${widgetGroup(repository)}/v1`, kind: "Widget", metadata: { name: "held" } },
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "not-held" } },
    ],
  });
  const { status } = await claimBecomes(
    NAMESPACE,
    "typo",
    "reports its package",
    (each) => each.status?.reason === "PackageUnhealthy",
  );
  expect(status?.message).toMatch(/provider-absent.*(NAME|MANIFEST)_UNKNOWN.*To fix: check the package's name/s);
  expect(status?.manifests).toMatchObject([{ state: "Ready" }, { state: "Waiting" }]);
  await deleteClaim(NAMESPACE, "typo");
});

/** A Widget and a Gadget, their ProviderConfig and its Secret, all of one name. */
function account(name: string) {
  const apiVersion = `${widgetGroup(CLOUD)}/v1`;
  const spec = { providerConfigRef: { name }, forProvider: {} };
  const credentials = { secretRef: { namespace: NAMESPACE, name, key: "token" } };
  const manifests = [
    { apiVersion, kind: "Widget", metadata: { name }, spec },
    { apiVersion, kind: "Gadget", metadata: { name, namespace: NAMESPACE }, spec },
    { apiVersion, kind: "ProviderConfig", metadata: { name }, spec: { credentials } },
    { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { token: StandInCloud.TOKEN } },
  ];
  const [widget, gadget, config] = ["widgets", "gadgets", "providerconfigs"].map(
    (plural) => `${plural}.${widgetGroup(CLOUD)}/${name}`,
  );
  const read = (...objects: string[]) => list(...objects, "-n", NAMESPACE);
  return {
    apply: (fields: object = {}) =>
      applyClaim(NAMESPACE, name, { providers: [{ package: cloudPackage }], manifests, ...fields }),
    resources: () => read(widget!, gadget!),
    needs: () => read(config!, `secrets/${name}`),
    usages: () =>
      read(
        "usages.protection.crossplane.io,clusterusages",
        `--selector=devenv.crossplane.io/environment=${name}.${NAMESPACE}`,
      ),
    inCloud: () => cloud.resources.filter((resource) => resource.endsWith(`/${name}`)),
  };
}

const areAll = (objects: KubeObject[], count: number, check: (metadata: KubeObject["metadata"]) => unknown) =>
  objects.length === count && objects.every(({ metadata }) => check(metadata));

async function startToDelete(name: string) {
  const { apply, usages } = account(name);
  await apply({ reclaimPolicy: "Delete" });
  await eventually(`${name} has its Usages`, async () => (await usages()).filter(isReady).length === 4, 240_000);
  await claimIsReady(NAMESPACE, name);
  cloud.slowToDelete.add(name);
}

test.concurrent(
  "managed resources outlive their Claim with their ProviderConfig, and with Delete go before it",
  async () => {
    const name = "kept";
    const { apply, resources, needs, usages, inCloud } = account(name);
    await apply();
    await claimIsReady(NAMESPACE, name);
    const all = async () => [...(await resources()), ...(await needs())];
    const uids = async () => (await all()).map(({ metadata }) => metadata.uid);
    const before = await uids();

    await deleteClaim(NAMESPACE, name);
    await eventually("the garbage collector has let go of all four", async () =>
      areAll(
        await all(),
        4,
        ({ ownerReferences = [], deletionTimestamp }) =>
          !deletionTimestamp && !ownerReferences.some(({ controller }) => controller),
      ),
    );
    expect(inCloud()).toEqual([`Gadget/${name}`, `Widget/${name}`]);
    const event = await eventually("an Event says what is kept", async () => {
      const selector = `--field-selector=reason=ResourcesKept,involvedObject.name=${name}`;
      return (await list<{ message: string }>("events", "-n", NAMESPACE, selector))[0] ?? false;
    });
    expect(event.message).toMatch(/may cost money.*gadget\..*\/kept, widget\..*\/kept/);

    await startToDelete(name);
    await eventually("all four are the new Claim's alone", async () =>
      areAll(await all(), 4, ({ ownerReferences }) => ownerReferences?.length === 1),
    );
    expect(await uids()).toEqual(before);
    await kubectl("delete", "devenvironment", name, "-n", NAMESPACE, "--wait=false");
    await eventually("Crossplane has refused to delete the ProviderConfig and the Secret", async () =>
      areAll(await needs(), 2, ({ annotations }) => annotations?.["usage.crossplane.io/deletion-attempt-with-policy"]),
    );
    expect(inCloud()).toHaveLength(2);
    cloud.slowToDelete.delete(name);
    await deleteClaim(NAMESPACE, name);
    expect([inCloud(), await all()]).toEqual([[], []]);
    await eventually("the Usages are gone", async () => (await usages()).length === 0);
  },
);

test.concurrent("a ProviderConfig and its Secret that leave the spec with their resources go after them", async () => {
  const name = "removed";
  const { apply, resources, needs, usages, inCloud } = account(name);
  await startToDelete(name);
  await apply({ reclaimPolicy: "Delete", manifests: [] });
  await eventually("both resources are being deleted", async () =>
    areAll(await resources(), 2, ({ deletionTimestamp }) => deletionTimestamp),
  );
  await claimBecomes(NAMESPACE, name, "holds what they need", ({ status }) => status?.retained?.length === 2);
  expect(areAll(await needs(), 2, ({ deletionTimestamp }) => !deletionTimestamp)).toBe(true);

  cloud.slowToDelete.delete(name);
  await eventually(
    "nothing is left",
    async () => [...(await resources()), ...(await needs()), ...(await usages())].length === 0,
  );
  expect(inCloud()).toEqual([]);
  await claimIsReady(NAMESPACE, name);
  await deleteClaim(NAMESPACE, name);
});
