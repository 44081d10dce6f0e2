// Workloads that are cheap to run, and what the cluster and the Claim say of them.
import { randomUUID } from "node:crypto";
import { REVISION_ANNOTATION } from "../../../src/api/labels.ts";
import { WORKLOAD_LABEL } from "../../../src/api/names.ts";
import type { KubeObject } from "../../../src/kube/client.ts";
import { eventually } from "../../lab/index.ts";
import { claimBecomes, kubectl, list, type Claim } from "./cluster.ts";

export interface Pod extends KubeObject {
  spec: { nodeName?: string; containers: { image: string }[] };
  status: {
    phase: string;
    reason?: string;
    podIP?: string;
    conditions?: { type: string; status: string; reason?: string }[];
  };
}

/** Long enough for a join on a busy machine. */
export const DEADLINE_MS = 420_000;

/** Does nothing, and stops at once. */
export const idle = (name: string, fields: object = {}) => ({
  name,
  image: "busybox:1.37",
  command: ["sleep", "86400"],
  terminationGracePeriodSeconds: 0,
  ...fields,
});

export const workloadOf = (claim: Claim, name: string) => claim.status?.workloads?.find((each) => each.name === name);

export const isServing = ({ metadata, status }: Pod) =>
  !metadata.deletionTimestamp && !!status.conditions?.some((each) => each.type === "Ready" && each.status === "True");

export const isUnschedulable = ({ status }: Pod) =>
  !!status.conditions?.some(({ reason }) => reason === "Unschedulable");

/** A kubelet that is behind on its Node's labels rejects a pod. That pod never runs, and is replaced but not deleted. */
const wasRejected = ({ status }: Pod) => status.reason === "NodeAffinity";

export const podsOf = async (namespace: string, workload: string) =>
  (await list<Pod>("pods", "-n", namespace, `--selector=${WORKLOAD_LABEL}=${workload}`)).filter(
    (pod) => !wasRejected(pod),
  );

/** Waits until the workload has exactly one pod, and that pod passes the check. */
export const onlyPodBecomes = (namespace: string, workload: string, what: string, check: (pod: Pod) => boolean) =>
  eventually(
    `the pod of ${namespace}/${workload} ${what}`,
    async () => {
      const pods = await podsOf(namespace, workload);
      if (pods.length === 1 && check(pods[0]!)) return pods[0]!;
      throw new Error(JSON.stringify(pods.map(({ status }) => status)));
    },
    DEADLINE_MS,
  );

export const podServes = (namespace: string, workload: string) =>
  onlyPodBecomes(namespace, workload, "is ready", isServing);

/** After a short `run`, Crossplane may still be about to stop the workload's pod. A new revision comes after that pass. */
export async function podIsBack(namespace: string, claim: string, workload: string) {
  const revision = randomUUID();
  const entry = `${REVISION_ANNOTATION}=${revision}`;
  await kubectl("annotate", `devenvironment/${claim}`, "-n", namespace, "--overwrite", entry);
  await claimBecomes(
    namespace,
    claim,
    `has ${workload} back`,
    (it) => it.status?.observedRevision === revision && !it.status.reason && !workloadOf(it, workload)?.runBy,
  );
  await podServes(namespace, workload);
}

export const podsAreGone = (namespace: string, workload: string) =>
  eventually(`${namespace}/${workload} has no pods`, async () => (await podsOf(namespace, workload)).length === 0);
