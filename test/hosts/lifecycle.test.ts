// One node's life: it moves to another host, and then leaves with its namespace gone and a pod that will not drain.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { applyClaim, claimBecomes, claimIsReady, createNamespace, get, isReady } from "../e2e/support/cluster.ts";
import { kubectl, lab, list, showProviderLogOnFailure, timed, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { hostState } from "../e2e/support/host-state.ts";
import { idle, podServes } from "../e2e/support/workloads.ts";
import { eventually } from "../lab/index.ts";

const [NAMESPACE, NEIGHBOUR] = ["lifecycle", "lifecycle-neighbour"];
const [OLD, NEW] = ["lifecycle-old", "lifecycle-new"];
const NODE = "n.app.lifecycle";

useNamespaceAndHosts(NEIGHBOUR, [OLD, NEW]);
beforeAll(() => createNamespace(NAMESPACE));
beforeEach(showProviderLogOnFailure);
afterAll(() => kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found", "--timeout=400s"));

const on = (host: string) => ({
  ssh: { secretName: "lab-ssh" },
  nodes: [{ name: "n", host }],
  workloads: [idle("app")],
});
const before = new Map<string, unknown>();

test("a node moves when its host changes, and leaves the old one clean", async () => {
  for (const host of [OLD, NEW]) before.set(host, await hostState(host));
  await applyClaim(NAMESPACE, "app", on(OLD));
  await claimIsReady(NAMESPACE, "app");

  await applyClaim(NAMESPACE, "app", on(NEW));
  await eventually("the new host's agent", async () => !!(await lab.on(NEW, ["docker", "ps", "--quiet"])).stdout);
  expect(await hostState(OLD)).toEqual(before.get(OLD));
  await kubectl("wait", "--for=jsonpath={.status.atProvider.step}=Ready", `nodejoins/${NODE}`, "--timeout=400s");
  await claimBecomes(NAMESPACE, "app", "is Ready there", isReady);
  expect((await podServes(NAMESPACE, "app")).spec.nodeName).toBe(NODE);
  expect((await lab.on(NEW, ["sh", "-c", "docker top $(docker ps --quiet)"])).stdout).toContain("sleep 86400");
});

test("it leaves with its namespace deleted first, and names the pod that would not drain", async () => {
  const metadata = { name: "stubborn", namespace: NEIGHBOUR, labels: { app: "stubborn" } };
  const { terminationGracePeriodSeconds, ...container } = idle("stubborn");
  await lab.apply(
    { apiVersion: "v1", kind: "Pod", metadata, spec: { nodeName: NODE, containers: [container] } },
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata,
      spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
    },
  );
  await kubectl("wait", "--for=condition=Ready", "pod/stubborn", "-n", NEIGHBOUR, "--timeout=180s");

  await timed("Leaving with a pod that will not drain", async () => {
    await kubectl("delete", "namespace", NAMESPACE, "--timeout=400s");
    await eventually("the NodeJoin going", async () => !(await get("nodejoins", NODE)));
  });
  const events = await list<{ message: string }>("events", "-A", "--field-selector=reason=DrainBlocked");
  expect(events.map(({ message }) => message).join()).toContain(`${NEIGHBOUR}/stubborn`);
  expect(await kubectl("get", "nodes,secrets,pods", "--all-namespaces", "--output=wide")).not.toContain(NODE);
  expect(await hostState(NEW)).toEqual(before.get(NEW));
});
