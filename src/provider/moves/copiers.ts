/** The pods at the two ends of a move. */
import { createHash, randomUUID } from "node:crypto";
import { posix } from "node:path";
import { askCopier, type Copier, COPIER_MOUNT, COPIER_PORT, COPIER_PROGRAM, type Measure } from "../../api/copier.ts";
import { messageOf } from "../../api/fault.ts";
import { waitFor } from "../../async/wait.ts";
import type { Draft, Kube, KubeObject } from "../../kube/client.ts";
import {
  DAEMON_SETS,
  hasEnded,
  isHome,
  type Node,
  type Pod,
  PODS,
  type PodSpec,
  referenceTo,
} from "../../kube/resources.ts";
import { GATEWAY, GATEWAY_NAMESPACE as NAMESPACE } from "../../mesh/plan.ts";

const COPIER_LABEL = "devenv.crossplane.io/copier";
const START_MS = 45_000;

interface End {
  readonly node: Node;
  readonly folder: string;
  readonly readOnly: boolean;
}

/** Where the agent's image keeps Node, tar and the copier. A joined node lends them to the pod, so that it pulls nothing. */
const agentFolders = ({ status }: Node): [onNode: string, inPod: string][] => [
  ["/usr", "/usr"],
  ["/usr/lib", "/lib"],
  ["/opt/devenv", "/opt/devenv"],
  ...(status?.nodeInfo?.architecture === "amd64" ? [["/usr/lib64", "/lib64"] as [string, string]] : []),
];

function copierPod(owner: KubeObject, { node, folder, readOnly }: End, image: string, token: string): Draft<Pod> {
  const lent = isHome(node) ? [] : agentFolders(node);
  const mounts = [
    { path: posix.dirname(folder), type: "DirectoryOrCreate" as const, mountPath: COPIER_MOUNT, readOnly },
    ...lent.map(([path, mountPath]) => ({ path, type: "Directory" as const, mountPath, readOnly: true })),
  ];
  const tokenDigest = createHash("sha256").update(token).digest("hex");
  const container = {
    name: "copier",
    image,
    command: ["/usr/local/bin/node", COPIER_PROGRAM, "serve", `${COPIER_MOUNT}/${posix.basename(folder)}`, tokenDigest],
    env: [{ name: "PATH", value: "/usr/bin" }],
    // It reads every user's files, and sets every kind of attribute.
    securityContext: { privileged: true, runAsUser: 0 },
    volumeMounts: mounts.map(({ mountPath, readOnly }, index) => ({ name: `folder-${index}`, mountPath, readOnly })),
  };
  const spec: PodSpec = {
    ...{
      nodeName: node.metadata.name,
      tolerations: [{ operator: "Exists" }],
      priorityClassName: "system-node-critical",
    },
    ...{
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
    },
    containers: [container],
    volumes: mounts.map(({ path, type }, index) => ({ name: `folder-${index}`, hostPath: { path, type } })),
  };
  const labels = { [COPIER_LABEL]: owner.metadata.uid ?? "" };
  const name = `devenv-copier-${randomUUID().slice(0, 8)}`;
  return { metadata: { name, namespace: NAMESPACE, labels, ownerReferences: [referenceTo(owner)] }, spec };
}

export class Copiers {
  readonly #token = randomUUID();

  constructor(
    private readonly kube: Kube,
    private readonly owner: KubeObject,
    private readonly pauseImage: string,
  ) {}

  /** Resolves once it has answered. */
  async start(end: End, signal: AbortSignal): Promise<{ copier: Copier; measure: Measure }> {
    const { kube } = this;
    const gateway = isHome(end.node) ? await kube.get(DAEMON_SETS, { namespace: NAMESPACE, name: GATEWAY }) : undefined;
    const image = gateway?.spec?.template.spec?.containers[0]?.image ?? this.pauseImage;
    const { metadata } = await kube.create(PODS, copierPod(this.owner, end, image, this.#token));
    let failure = "its pod does not start";
    const attempt = async (): Promise<{ copier: Copier; measure: Measure } | undefined> => {
      const pod = await kube.get(PODS, metadata);
      if (!pod || hasEnded(pod)) throw new Error(`the copier on ${end.node.metadata.name} has ended`);
      if (pod.status?.phase !== "Running") return undefined;
      const copier = { address: `${pod.status.podIP}:${COPIER_PORT}`, token: this.#token };
      return askCopier<Measure>(copier, "/measure", signal).then(
        (measure) => ({ copier, measure }),
        (error: unknown) => void (failure = messageOf(error)),
      );
    };
    const started = await waitFor(attempt, { intervalMs: 200, timeoutMs: START_MS, signal });
    if (started) return started;
    throw new Error(`the copier on ${end.node.metadata.name} does not answer (${failure})`);
  }

  /** Also those of an earlier pass. */
  async remove(): Promise<void> {
    const labelSelector = `${COPIER_LABEL}=${this.owner.metadata.uid}`;
    for (const { metadata } of await this.kube.list(PODS, { namespace: NAMESPACE, labelSelector }))
      await this.kube.delete(PODS, metadata);
  }
}
