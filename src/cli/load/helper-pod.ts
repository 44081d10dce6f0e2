/**
 * A pod that lends a node's own `ctr` and containerd socket to the API server. So an image takes the tunnel, whatever
 * that runs over, and the cluster's RBAC and admission decide who may send one.
 */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { CONTAINERD_SOCKET } from "../../api/agent.ts";
import { Fault } from "../../api/fault.ts";
import { providerConfigSpecSchema } from "../../api/provider-config.ts";
import type { NodeStatus } from "../../api/status.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import { PODS, referenceTo } from "../../kube/resources.ts";
import { podTrouble } from "../install/health.ts";
import { APP_LABEL, CONFINED } from "../install/home-pod.ts";
import { manifest, type Manifest, PROVIDER_CONFIGS } from "../install/kinds.ts";
import { NODE_JOINS } from "../node/follow.ts";
import { type Environment, namespaceOf, resourceOf, unlessForbidden } from "../status/environments.ts";
import { requireReady } from "./targets.ts";

const APP = "devenv-load";
const POLL_MS = 500;
const SIZE = { cpu: "1", memory: "128Mi" };
const LENT = [
  { name: "ctr", path: "/usr/local/bin/ctr", type: "File" },
  { name: "socket", path: CONTAINERD_SOCKET, type: "Socket" },
];

export const CTR_IMAGES = ["/node/ctr", "--address=/node/socket", "--namespace=k8s.io", "images"];

/** The one image that a node is sure to have. Someone who may not read the ProviderConfig gets the default. */
export async function pauseImageOf(kube: Kube, { nodeName = "" }: NodeStatus): Promise<string> {
  const join = await unlessForbidden(kube.get(NODE_JOINS, { name: nodeName }));
  const name = join?.spec?.providerConfigRef?.name ?? "default";
  const config = (await unlessForbidden(kube.get(PROVIDER_CONFIGS, { name }))) as Manifest | undefined;
  return providerConfigSpecSchema.parse(config?.spec ?? {}).pauseImage;
}

/** Should the command be killed, the pod stops at its deadline and goes with the environment. */
export const helperPod = (environment: Environment, node: NodeStatus, image: string, lifeMs: number): Manifest =>
  manifest(
    PODS,
    {
      name: `${APP}-${randomBytes(4).toString("hex")}`,
      namespace: namespaceOf(environment),
      labels: { [APP_LABEL]: APP },
      ownerReferences: [referenceTo(environment)],
    },
    {
      spec: {
        nodeName: node.nodeName,
        tolerations: [{ operator: "Exists" }],
        restartPolicy: "Never",
        activeDeadlineSeconds: Math.ceil(lifeMs / 1000),
        terminationGracePeriodSeconds: 0,
        automountServiceAccountToken: false,
        containers: [
          {
            name: "ctr",
            image,
            imagePullPolicy: "IfNotPresent",
            // The socket is root's.
            securityContext: { ...CONFINED, runAsUser: 0 },
            // A quota may ask for limits. With no request, it fits on a full node.
            resources: { limits: SIZE, requests: { cpu: "0", memory: "0" } },
            volumeMounts: LENT.map(({ name }) => ({ name, mountPath: `/node/${name}`, readOnly: true })),
          },
        ],
        volumes: LENT.map(({ name, ...hostPath }) => ({ name, hostPath })),
      },
    },
  );

export async function createHelper(kube: Kube, pod: Manifest): Promise<void> {
  await kube.create(PODS, pod).catch((cause: unknown) => {
    if (!hasCode(cause, 400, 403, 422)) throw cause;
    throw new Fault({
      reason: "LoadNotAllowed",
      problem: `The cluster refuses the pod that would receive the image: ${cause.message}`,
      remedy: "push the image to a registry, or ask for the right to run pods that mount host paths in this namespace",
      cause,
    });
  });
}

/** A node that has just died is still Ready on its Claim for a while, so that is read again too. */
export async function helperRuns(
  kube: Kube,
  key: Key,
  environment: Environment,
  node: string,
  signal: AbortSignal,
): Promise<void> {
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const pod = await kube.get(PODS, key);
    if (pod?.status?.phase === "Running") return;
    const current = await kube.get(resourceOf(environment), environment.metadata);
    requireReady(
      current?.status?.nodes?.find(({ name }) => name === node),
      node,
    );
    const trouble = pod?.status?.phase === "Pending" ? podTrouble(pod) : (pod?.status?.message ?? "it has ended");
    if (!trouble) continue;
    throw new Fault({
      reason: "LoadFailed",
      problem: `The pod that would receive the image does not start on ${node}: ${trouble}`,
      remedy: "mend that; if it cannot pull its image, name the nodes' sandbox image with --pause-image",
    });
  }
}
