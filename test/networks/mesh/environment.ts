// The one Claim of these tests, and what its status shows.
import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { NodeJoinObservation } from "../../../src/api/node-join.ts";
import type { KubeObject } from "../../../src/kube/client.ts";
import { applyClaim, claimBecomes, get, isReady, kubectl, lab, type Claim } from "../../e2e/support/cluster.ts";
import { DEADLINE_MS } from "../../e2e/support/workloads.ts";
import { controlPlane, eventually } from "../../lab/index.ts";
import { networkCheck, podOn } from "../check.ts";

export const NAMESPACE = "mesh";
export const HOME = controlPlane.name;

const member = (name: string) => ({ name, host: `mesh-${name}`, node: `${name}.app.${NAMESPACE}` });
export type Member = ReturnType<typeof member>;
export const [A, B] = [member("a"), member("b")];
export const ALL = [HOME, A.node, B.node];

export const check = await networkCheck(lab.kubectl, { namespace: NAMESPACE, webhookNode: A.node });

export const addressOf = async ({ host }: Member) => (await lab.host(host)).address;

/** The nodes to have, each with the fields that it has beyond the usual. */
export const ask = (nodes: { a: object; b?: object }, more: object = {}) =>
  applyClaim(NAMESPACE, "app", {
    ssh: { secretName: "lab-ssh" },
    nodes: Object.entries(nodes).map(([name, fields]) => ({
      name,
      host: member(name).host,
      scopes: [name],
      ...fields,
    })),
    ...more,
  });

export const statusOf = (claim: Claim, { name }: Member) => claim.status?.nodes?.find((node) => node.name === name);

export const claimShows = (what: string, holds: (claim: Claim) => unknown) =>
  claimBecomes(NAMESPACE, "app", what, holds, DEADLINE_MS);

export const claimIsReady = () => claimShows("is Ready", isReady);

/** Waits until the Claim shows the node as Ready on that path, and its NodeJoin shows the rest. */
export async function shows(who: Member, expected: NodeJoinObservation) {
  await claimShows(`shows ${who.name} on the path ${expected.path}`, (claim) => {
    const status = statusOf(claim, who);
    return status?.state === "Ready" && status.path === expected.path;
  });
  await eventually(`${who.node} showing ${JSON.stringify(expected)}`, async () => {
    // In place of waiting a minute for the next poll.
    const request = `crossplane.io/reconcile-requested-at=${randomUUID()}`;
    const text = await kubectl("annotate", "--overwrite", "nodejoins", who.node, request, "--output=json");
    expect({ directPeers: undefined, ...JSON.parse(text).status.atProvider }).toMatchObject(expected);
  });
}

/** Both nodes on their best paths. */
export async function bothAreDirect() {
  await shows(A, { path: "UDP", mtu: 1420, directPeers: [B.node] });
  await shows(B, { path: "UDP", mtu: 1420, directPeers: [A.node] });
}

/** Where a group of tests starts, so that it can also run alone. */
export async function bothHaveJoined() {
  await ask({ a: {}, b: {} });
  await bothAreDirect();
  await check.deploy(ALL);
}

export async function leaves(who: Member) {
  await check.withdraw([who.node]);
  await ask({ a: {} });
  await eventually(`${who.node} leaving`, async () => !(await get<KubeObject>("nodejoins", who.node)), DEADLINE_MS);
}

export const inPod = (node: string, script: string) =>
  kubectl("exec", "-n", NAMESPACE, podOn(node), "--", "sh", "-c", script);

export const podAddress = (node: string) =>
  kubectl("get", "pod", podOn(node), "-n", NAMESPACE, "--output=jsonpath={.status.podIP}");

/** Goes by way of the host, so it needs no laptop. */
export const inAgent = async ({ host }: Member, command: string[], input?: string) =>
  (await lab.on(host, ["sh", "-c", 'docker exec --interactive $(docker ps --quiet) "$@"', "sh", ...command], { input }))
    .stdout;
