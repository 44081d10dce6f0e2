import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { STAYS_HOME_LABEL } from "../../../src/api/labels.ts";
import { isReady as podIsReady, type Node, type Pod } from "../../../src/kube/resources.ts";
import { isReady, kubectl, lab, list, timed } from "../../e2e/support/cluster.ts";
import { CROSSPLANE_NAMESPACE } from "../../e2e/support/crossplane.ts";
import { DEADLINE_MS } from "../../e2e/support/workloads.ts";
import { eventually, together } from "../../lab/process.ts";
import { A, ALL, ask, B, bothAreDirect, check, claimIsReady, claimShows, HOME, NAMESPACE } from "./environment.ts";
import { podAddress, shows, statusOf } from "./environment.ts";
import { openStream } from "./stream.ts";

/** By default just long enough for Nodes and leases to lapse. */
const FREEZE_SECONDS = Number(process.env.FREEZE_SECONDS ?? 70);
if (!(FREEZE_SECONDS > 0 && FREEZE_SECONDS <= 3600)) throw new Error("FREEZE_SECONDS must be from 1 to 3600");

/** Gives a function that waits until the home node gets a megabyte from a pod on each of these. It needs no API server. */
async function trafficTo(...nodes: string[]) {
  const urls = await together(nodes.map(async (node) => `http://${await podAddress(node)}:8080/blob`));
  const fetch =
    'for url; do until curl -fso /dev/null --connect-timeout 0.5 --max-time 20 "$url"; do sleep 0.1; done; done';
  return () => lab.on(HOME, ["timeout", "300", "sh", "-c", fetch, "sh", ...urls]);
}

const crossplaneRunsOn = (node: string) =>
  eventually(
    `Crossplane running on ${node}`,
    async () => {
      const pods = await list<Pod>("pods", "-n", CROSSPLANE_NAMESPACE, "--selector=release=crossplane");
      expect(pods.map((pod) => podIsReady(pod) && pod.spec?.nodeName)).toEqual([node, node]);
    },
    DEADLINE_MS,
  );

/** Only a Crossplane that is reconciling turns an edit of the Claim into an object. */
async function crossplaneReconciles(a: object, mark: string) {
  const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "mark" }, data: { mark } }];
  await eventually("editing the Claim", () => ask({ a, b: {} }, { manifests }));
  const read = () => kubectl("get", "configmap", "mark", "-n", NAMESPACE, "-o", "jsonpath={.data.mark}");
  await eventually("the edit taking effect", async () => (await read()) === mark, DEADLINE_MS);
}

/** All but Crossplane's own, which the provider replaces rather than wait out their back-off. */
async function lastingPods() {
  const lasts = ({ metadata: { namespace, labels, deletionTimestamp }, spec }: Pod) =>
    ([NAMESPACE, "kube-system"].includes(namespace!) || labels?.[STAYS_HOME_LABEL]) &&
    ALL.includes(spec?.nodeName ?? "") &&
    !deletionTimestamp;
  return (await list<Pod>("pods", "-A")).filter(lasts).map(({ metadata }) => `${metadata.name} ${metadata.uid}`);
}

const noEvictionIsPending = () =>
  eventually("the nodes losing the taints that evict", async () => {
    const taints = (await list<Node>("nodes", ...ALL)).flatMap(({ spec }) => spec?.taints ?? []);
    expect(taints.filter(({ effect }) => effect === "NoExecute")).toEqual([]);
  });

export function changes() {
  test("a host's address changes behind its name", async () => {
    const stream = await openStream(HOME, B);
    const trafficIsBack = await trafficTo(B.node);
    const { address } = await lab.moveHost(B.host);
    await timed("From a host's new address until traffic is back", trafficIsBack);
    await shows(B, { path: "UDP", endpoint: `${address}:51820`, directPeers: [A.node] });
    await check.passes(ALL);
    await stream.flows();
  });

  test("with the laptop cut off two joined nodes keep talking, and it comes back on another address", async () => {
    const stream = await openStream(A.node, B);
    const trafficIsBack = await trafficTo(A.node, B.node);
    await lab.whileCutOff(async () => {
      await claimShows("is not Ready", (claim) => !isReady(claim) && statusOf(claim, B)?.state === "Failed");
      await stream.flows();
    });
    await lab.moveLaptop();
    onTestFinished(async () => void (await lab.moveLaptop()));
    await timed("From the laptop's new address until traffic is back", trafficIsBack);
    await check.passes(ALL);
    await bothAreDirect();
    await stream.flows();
  });

  test(`the laptop sleeps for ${FREEZE_SECONDS} s`, { timeout: (FREEZE_SECONDS + 1200) * 1000 }, async () => {
    const engine = { scopes: [A.name, "engine"] };
    onTestFinished(async () => {
      await ask({ a: {}, b: {} });
      await crossplaneRunsOn(HOME);
    });
    await ask({ a: engine, b: {} });
    await crossplaneRunsOn(A.node);
    await crossplaneReconciles(engine, "before");
    const stream = await openStream(A.node, B);
    const trafficIsBack = await trafficTo(A.node, B.node);
    const pods = await lastingPods();

    await lab.whileAsleep(async () => {
      const wakeAt = Date.now() + FREEZE_SECONDS * 1000;
      while (Date.now() < wakeAt) {
        await sleep(Math.min(20_000, wakeAt - Date.now()));
        await stream.flows();
      }
    });
    await together([
      timed("From waking until traffic is back", trafficIsBack),
      timed("From waking until Crossplane reconciles", () => crossplaneReconciles(engine, "after")),
    ]);
    await crossplaneRunsOn(A.node);
    await check.passes(ALL);
    await claimIsReady();
    await noEvictionIsPending();
    expect(await lastingPods()).toEqual(pods);
  });
}
