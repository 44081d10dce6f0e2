import { ENVIRONMENT_LABEL, JOINED_LABEL } from "../../../../src/api/labels.ts";
import type { Deployment, Node, NodeTaint, Pod, PodScheduling } from "../../../../src/kube/resources.ts";
import { engineLabels } from "../../../../src/provider/engine/nodes.ts";
import { applyFields } from "../../support/fields.ts";

export const ENV = "shop.alice";
export const ENGINE = `engine.${ENV}`;
export const TIMING = { homeAfterMs: 120_000, returnAfterMs: 300_000 };
export const LONG_AGO = "2020-01-01T00:00:00Z";

const readiness = (ready: boolean) => [{ type: "Ready", status: ready ? "True" : "Unknown" }];

export const homeNode: Node = { apiVersion: "v1", kind: "Node", metadata: { name: "home", labels: { os: "linux" } } };

export const node = ({
  ready = true,
  unschedulable = false,
  taints = (ready ? [] : [{ key: "node.kubernetes.io/unreachable", effect: "NoSchedule" }]) as NodeTaint[],
  environment = ENV,
} = {}): Node => ({
  ...homeNode,
  metadata: {
    name: `engine.${environment}`,
    labels: { ...engineLabels(environment), [JOINED_LABEL]: "true", os: "linux" },
  },
  spec: { unschedulable, taints: [{ key: ENVIRONMENT_LABEL, value: environment, effect: "NoSchedule" }, ...taints] },
  status: { conditions: readiness(ready) },
});

/** A Deployment as Helm installs it. */
export function deployment(name: string, spec: PodScheduling = {}): Deployment {
  const metadata = { name, namespace: "system" };
  const applied = {
    metadata: { ...metadata, labels: { "app.kubernetes.io/name": name } },
    spec: { replicas: 1, template: { metadata: { labels: { app: name } }, spec: { priority: 1, ...spec } } },
  };
  const status = { observedGeneration: 99, replicas: 1, updatedReplicas: 1 };
  return { apiVersion: "apps/v1", kind: "Deployment", ...applyFields({ metadata }, applied, "helm", true), status };
}

export const pod = (
  app: string,
  nodeName: string,
  { ready = true, waiting = "", created = LONG_AGO, spec = {} } = {},
): Pod => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: {
    name: `${app}-on-${nodeName.split(".")[0]}`,
    namespace: "system",
    creationTimestamp: created,
    labels: { app, "pod-template-hash": "abc" },
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: `${app}-abc`, uid: "rs", controller: true }],
  },
  spec: { nodeName, ...spec },
  status: {
    conditions: readiness(ready && !waiting),
    containerStatuses: [
      {
        name: "main",
        state: waiting ? { waiting: { reason: waiting } } : {},
        ...(waiting === "CrashLoopBackOff"
          ? { restartCount: 3, lastState: { terminated: { exitCode: 1 } } }
          : { restartCount: 0 }),
      },
    ],
  },
});
