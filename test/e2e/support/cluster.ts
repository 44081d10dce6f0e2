// What most end-to-end tests do with the running lab.
import { afterAll, beforeAll, beforeEach, onTestFailed } from "vitest";
import type { EnvironmentStatus } from "../../../src/api/status.ts";
import type { KubeObject } from "../../../src/kube/client.ts";
import type { StatusCondition } from "../../../src/kube/resources.ts";
import { attach, eventually } from "../../lab/index.ts";

export const lab = await attach();

export interface Claim extends KubeObject {
  status?: EnvironmentStatus & { conditions?: (StatusCondition & { observedGeneration?: number })[] };
}

export const kubectl = async (...args: string[]) => (await lab.kubectl(args)).stdout;

/** Undefined if there is no such object. */
export async function get<T = KubeObject>(...args: string[]): Promise<T | undefined> {
  const text = await kubectl("get", ...args, "--ignore-not-found", "--output=json");
  return text ? JSON.parse(text) : undefined;
}

export const list = async <T = KubeObject>(...args: string[]) => (await get<{ items: T[] }>(...args))?.items ?? [];

export const sshSecret = (namespace: string, stringData: Record<string, string>, name = "lab-ssh") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, namespace },
  stringData,
});

/** With the Secret `lab-ssh`, which opens every host. */
export async function createNamespace(name: string, labels: Record<string, string> = {}) {
  await lab.apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } },
    sshSecret(name, { "ssh-privatekey": await lab.sshKey() }),
  );
}

export const applyClaim = (namespace: string, name: string, spec: object) =>
  lab.apply({
    apiVersion: "devenv.crossplane.io/v1alpha1",
    kind: "DevEnvironment",
    metadata: { name, namespace },
    spec,
  });

export const deleteClaim = (namespace: string, name: string) =>
  kubectl("delete", "devenvironment", name, "-n", namespace, "--ignore-not-found", "--timeout=300s");

export const conditionOf = (claim: Claim, type: string) => claim.status?.conditions?.find((each) => each.type === type);

export const isReady = (claim: Claim) => conditionOf(claim, "Ready")?.status === "True";

/** Crossplane copies an XR's status to its Claim first, and its conditions in a second write. */
function isWhole({ status: { reason, message, conditions = [] } = {} }: Claim) {
  const ours = conditions.filter(({ type }) => /^(SpecAccepted|.+Ready)$/.test(type));
  if (reason === undefined) return ours.every(({ status }) => status === "True");
  return ours.some((each) => each.reason === reason && each.message === message);
}

/** Waits until the Claim passes a check, and shows its status if it never does. */
export const claimBecomes = (
  namespace: string,
  name: string,
  what: string,
  check: (claim: Claim) => unknown,
  timeoutMs = 240_000,
) =>
  eventually(
    `the Claim ${namespace}/${name} ${what}`,
    async () => {
      const claim = await get<Claim>("devenvironment", name, "-n", namespace);
      if (claim && isWhole(claim) && check(claim)) return claim;
      throw new Error(JSON.stringify(claim?.status, null, 1));
    },
    timeoutMs,
  );

export const claimIsReady = (namespace: string, name: string) => claimBecomes(namespace, name, "is Ready", isReady);

/** Prints how long something took. Tests assert that it happened, and never how quickly. */
export async function timed<T>(what: string, work: () => Promise<T>): Promise<T> {
  const started = performance.now();
  const result = await work();
  console.log(`${what}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
  return result;
}

/** Gives a test file its namespace and hosts, and takes them away afterwards. A host named `…bare…` has no Docker. */
export function useNamespaceAndHosts(namespace: string, hosts: string[]) {
  beforeAll(async () => {
    await createNamespace(namespace);
    for (const name of hosts) await lab.addHost(name, { docker: !name.includes("bare") });
  });
  afterAll(async () => {
    await kubectl("delete", "devenvironments", "--all", "-n", namespace, "--timeout=400s");
    await kubectl("delete", "namespace", namespace, "--wait=false");
    for (const name of hosts) await lab.removeHost(name);
  });
}

/** For tests that are the steps of one story: after one has failed, the next would only wait for their deadlines. */
export function stopAtFirstFailure() {
  let broken = false;
  beforeEach(({ skip, onTestFailed }) => {
    skip(broken, "an earlier step failed");
    onTestFailed(() => void (broken = true));
  });
}

export function showProviderLogOnFailure() {
  onTestFailed(async () => {
    const selector = "--selector=app.kubernetes.io/name=crossplane-devenv-provider-nodejoin";
    console.log(
      (await lab.kubectl(["logs", "-n", "crossplane-system", selector, "--since=5m"], { reject: false })).stdout,
    );
  });
}
