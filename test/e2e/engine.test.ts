// One engine host's life, with real Kyverno and provider-kubernetes. Each test starts where the last ended.
// @module-tag long
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import type { KubeObject } from "../../src/kube/client.ts";
import { isReady, type Pod } from "../../src/kube/resources.ts";
import { COMPILE_MS } from "../lab/ecosystem.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { applyClaim, claimBecomes, claimIsReady, deleteClaim, get, kubectl, lab, list } from "./support/cluster.ts";
import { showProviderLogOnFailure, timed, useNamespaceAndHosts } from "./support/cluster.ts";
import { CROSSPLANE_NAMESPACE, upgradeCrossplane } from "./support/crossplane.ts";
import { applyKyverno, KYVERNO, removeKyverno } from "./support/kyverno.ts";
import { pushProviderKubernetes, removeProviderKubernetes } from "./support/test-provider.ts";

const NAMESPACE = "engine";
const HOST = "engine-1";
const NODE = "engine.app.engine";
useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeEach(showProviderLogOnFailure);

type Deployment = KubeObject & {
  spec: { template: { metadata: { annotations?: Record<string, string> }; spec: Record<string, unknown> } };
};

const inBothNamespaces = async <T>(kind: string) =>
  (await Promise.all([CROSSPLANE_NAMESPACE, KYVERNO].map((name) => list<T>(kind, "-n", name)))).flat();

const deployments = () => inBothNamespaces<Deployment>("deployments");
const providerDeployments = async () =>
  (await deployments()).filter(({ metadata }) => metadata.name.includes("provider-kubernetes"));

/** The nodes of the ready pods whose names match. */
async function nodesOf(name: RegExp) {
  const pods = (await inBothNamespaces<Pod>("pods")).filter(({ metadata }) => name.test(metadata.name));
  return [
    ...new Set(pods.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp).map((pod) => pod.spec?.nodeName)),
  ];
}

const PARTS = [
  /^crossplane-\w+-\w{5}$/,
  /^crossplane-rbac-manager-/,
  /provider-kubernetes/,
  /function-devenv/,
  ...["admission", "background", "cleanup", "reports"].map((name) => new RegExp(`^kyverno-${name}-`)),
];
const runsOn = (node: string, parts = PARTS) =>
  eventually(
    `the engine running on ${node}`,
    async () => {
      for (const part of parts) expect(await nodesOf(part), `${part}`).toEqual([node]);
    },
    420_000,
  );

const claim = (provider: string, more: object = {}) => ({
  ssh: { secretName: "lab-ssh" },
  nodes: [{ name: "engine", host: HOST, scopes: ["engine"] }],
  providers: [{ package: provider }],
  ...more,
});

/** Only a Crossplane that is reconciling turns an edit of the Claim into an object. */
async function crossplaneReconciles(mark: string) {
  const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "mark" }, data: { mark } }];
  await applyClaim(NAMESPACE, "app", claim(versions.at(-1)!, { manifests }));
  const read = () => kubectl("get", "configmap", "mark", "-n", NAMESPACE, "-o", "jsonpath={.data.mark}");
  await eventually("an edit taking effect", async () => (await read()) === mark, 420_000);
}

/** Kyverno's webhook then fails closed on the pods of every namespace but its own and kube-system. */
const POLICY = {
  apiVersion: "policies.kyverno.io/v1",
  kind: "ValidatingPolicy",
  metadata: { name: "no-trials" },
  spec: {
    failurePolicy: "Fail",
    validationActions: ["Deny"],
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    },
    validations: [{ expression: "object.metadata.?name.orValue('') != 'trial'", message: "Kyverno refuses trials" }],
  },
};
const trialEndsWith = (answer: RegExp) =>
  eventually(`a pod's admission ending with ${answer}`, async () => {
    const trial = ["run", "trial", "--image=busybox:1.37", "--dry-run=server", "-n", CROSSPLANE_NAMESPACE];
    expect((await lab.kubectl(trial, { reject: false })).stderr).toMatch(answer);
  });

const versions: string[] = [];
let original: Deployment[];

beforeAll(async () => {
  versions.push(await pushProviderKubernetes("v0.17.1"));
  await applyKyverno(lab);
  original = await deployments();
}, COMPILE_MS);

afterAll(async () => {
  await deleteClaim(NAMESPACE, "app");
  await removeKyverno(lab);
  await removeProviderKubernetes();
  await kubectl("delete", "deploymentruntimeconfig/tolerant", "--ignore-not-found");
});

test("one Claim moves Crossplane, a provider, our function and Kyverno, and our provider stays home", async () => {
  await applyClaim(NAMESPACE, "app", claim(versions[0]!));
  await claimIsReady(NAMESPACE, "app");
  await runsOn(NODE);
  expect(await nodesOf(/provider-nodejoin/)).toEqual([controlPlane.name]);

  await eventually("Kyverno taking a policy", () => lab.apply(POLICY));
  await trialEndsWith(/Kyverno refuses trials/);
});

test("neither helm upgrade, a new Provider revision nor Kyverno's wish to spread its pods undoes the placement", async () => {
  const [before] = await providerDeployments();
  await applyKyverno(lab, "admissionController.podAnnotations.upgraded=yes");
  await upgradeCrossplane('customAnnotations={"example.com/upgraded":"yes"}');
  versions.push(await pushProviderKubernetes("v0.17.2-lab"));
  await crossplaneReconciles("upgraded");
  await eventually("the new revision replacing the old", async () => {
    const names = (await providerDeployments()).map(({ metadata }) => metadata.name);
    return names.length === 1 && names[0] !== before!.metadata.name;
  });
  await runsOn(NODE);
});

test("powering the host off brings Crossplane home, past the fail-closed webhook, and it returns with the host", async () => {
  await lab.powerOff(HOST);
  await timed("From power off until Crossplane reconciles at home", async () => {
    await trialEndsWith(/failed calling webhook/);
    await runsOn(controlPlane.name, PARTS.slice(0, 1));
    await crossplaneReconciles("at home");
  });
  await runsOn(controlPlane.name);
  await trialEndsWith(/Kyverno refuses trials/);
  await claimBecomes(NAMESPACE, "app", "says why", ({ status }) => status?.engine?.reason === "EngineAtHome");

  await kubectl("annotate", "engineplacements", "app.engine", "nodejoin.crossplane.io/engine-return-after=5s");
  await lab.powerOn(HOST);
  await timed("From power on until Crossplane is back, with the stable time cut to 5 s", () => runsOn(NODE));
  await claimIsReady(NAMESPACE, "app");
});

test("a runtime config with its own tolerations starts no fight", async () => {
  const tolerations = [{ key: "example.com/mine", operator: "Exists" }];
  const template = { spec: { tolerations, containers: [{ name: "package-runtime" }] } };
  await lab.apply({
    apiVersion: "pkg.crossplane.io/v1beta1",
    kind: "DeploymentRuntimeConfig",
    metadata: { name: "tolerant" },
    spec: { deploymentTemplate: { spec: { selector: {}, template } } },
  });
  const providers = [{ package: versions.at(-1), runtimeConfigRef: { name: "tolerant" } }];
  await applyClaim(NAMESPACE, "app", claim("", { providers }));
  await claimBecomes(NAMESPACE, "app", "lists it as skipped", ({ status }) =>
    status?.engine?.skipped?.some((name) => name.includes("provider-kubernetes")),
  );
  await runsOn(controlPlane.name, [/provider-kubernetes/]);

  // Both sides are made to look again, and neither writes.
  const [settled] = await providerDeployments();
  for (const round of ["1", "2", "3"]) {
    const request = `crossplane.io/reconcile-requested-at=${round}`;
    await kubectl("annotate", "--overwrite", "providerrevision", settled!.metadata.name, `example.com/round=${round}`);
    await kubectl("annotate", "--overwrite", "engineplacements", "app.engine", request);
    await kubectl("wait", `--for=jsonpath={.status.lastHandledReconcileAt}=${round}`, "engineplacements/app.engine");
  }
  const [after] = await providerDeployments();
  expect(after!.metadata.generation).toBe(settled!.metadata.generation);
  expect(after!.spec.template.spec.tolerations).toEqual(tolerations);
});

test("deleting the Claim restores the Deployments field for field", async () => {
  await deleteClaim(NAMESPACE, "app");
  await runsOn(controlPlane.name);
  for (const { metadata, spec } of original.filter(({ metadata }) =>
    /^(crossplane(-rbac-manager)?|kyverno-.*)$/.test(metadata.name),
  )) {
    const now = (await get<Deployment>("deployment", metadata.name, "-n", metadata.namespace!))!;
    // The changes that `helm upgrade` was asked for.
    for (const each of [now.spec, spec]) {
      delete each.template.metadata.annotations?.["example.com/upgraded"];
      delete each.template.metadata.annotations?.upgraded;
      each.template.metadata.annotations ??= {};
    }
    expect(now.spec).toEqual(spec);
  }
});
