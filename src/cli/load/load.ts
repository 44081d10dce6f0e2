/**
 * `load`: streams images through the API server to a helper pod that mounts the node's `ctr` and containerd socket.
 * They therefore travel over the tunnel, and the cluster's RBAC and admission decide who may send one.
 */
import { randomBytes } from "node:crypto";
import type { Writable } from "node:stream";
import { CONTAINERD_SOCKET } from "../../api/agent.ts";
import { Fault, messageOf } from "../../api/fault.ts";
import { providerConfigSpecSchema } from "../../api/provider-config.ts";
import type { NodeStatus } from "../../api/status.ts";
import { waitFor } from "../../async/wait.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { PODS, referenceTo } from "../../kube/resources.ts";
import {
  type Environment,
  findEnvironment,
  namespaceOf,
  NODE_JOINS,
  resourceOf,
  unlessForbidden,
} from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { manifest, type Manifest, PROVIDER_CONFIGS } from "../cluster/kinds.ts";
import { APP_LABEL, CONFINED, podTrouble } from "../cluster/pods.ts";
import { execInPod } from "../cluster/streams.ts";
import type { LoadOptions } from "../commands.ts";
import { printable, report, say } from "../output.ts";
import { untilInterrupted } from "../signals.ts";
import { caveats, checkImage, nodesOf, requireReady, saveImages, taggedName } from "./images.ts";

const APP = "devenv-load";
const SIZE = { cpu: "1", memory: "128Mi" };
const HOST_PATHS = [
  { name: "ctr", path: "/usr/local/bin/ctr", type: "File" },
  { name: "socket", path: CONTAINERD_SOCKET, type: "Socket" },
];

const CTR_IMAGES = ["/node/ctr", "--address=/node/socket", "--namespace=k8s.io", "images"];

/** The node's sandbox image, the one image that it is sure to have. The default if RBAC hides the ProviderConfig. */
async function pauseImageOf(kube: Kube, { nodeName = "" }: NodeStatus): Promise<string> {
  const join = await unlessForbidden(kube.get(NODE_JOINS, { name: nodeName }));
  const name = join?.spec?.providerConfigRef?.name ?? "default";
  const config = (await unlessForbidden(kube.get(PROVIDER_CONFIGS, { name }))) as Manifest | undefined;
  return providerConfigSpecSchema.parse(config?.spec ?? {}).pauseImage;
}

/** If the command is killed, the pod stops at its deadline, and is garbage-collected with the environment. */
function helperPod(environment: Environment, node: NodeStatus, image: string, lifeMs: number): Manifest {
  const metadata = {
    name: `${APP}-${randomBytes(4).toString("hex")}`,
    namespace: namespaceOf(environment),
    labels: { [APP_LABEL]: APP },
    ownerReferences: [referenceTo(environment)],
  };
  const spec = {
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
        // Only root may open containerd's socket.
        securityContext: { ...CONFINED, runAsUser: 0 },
        // A quota may ask for limits. With no request, it fits on a full node.
        resources: { limits: SIZE, requests: { cpu: "0", memory: "0" } },
        volumeMounts: HOST_PATHS.map(({ name }) => ({ name, mountPath: `/node/${name}`, readOnly: true })),
      },
    ],
    volumes: HOST_PATHS.map(({ name, ...hostPath }) => ({ name, hostPath })),
  };
  return manifest(PODS, metadata, { spec });
}

async function createHelper(kube: Kube, pod: Manifest): Promise<void> {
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

/** Whether the pod runs yet. It checks the node again too, because one that has just died stays Ready for a while. */
async function helperRuns(kube: Kube, key: Key, environment: Environment, node: string): Promise<boolean> {
  const pod = await kube.get(PODS, key);
  if (pod?.status?.phase === "Running") return true;
  const current = await kube.get(resourceOf(environment), environment.metadata);
  const status = current?.status?.nodes?.find(({ name }) => name === node);
  requireReady(status, node);
  const trouble = pod?.status?.phase === "Pending" ? podTrouble(pod) : (pod?.status?.message ?? "it has ended");
  if (!trouble) return false;
  throw new Fault({
    reason: "LoadFailed",
    problem: `The pod that would receive the image does not start on ${node}: ${trouble}`,
    remedy: "fix that; if it cannot pull its image, name the nodes' sandbox image with --pause-image",
  });
}

/** Keeps the kubelet from garbage-collecting the image, which no registry could supply again. */
const PINNED = "--label=io.cri-containerd.pinned=pinned";

interface Transfer {
  readonly kube: Connection;
  readonly environment: Environment;
  readonly images: readonly string[];
  readonly options: LoadOptions;
  readonly interrupted: AbortSignal;
}

async function onNode({ kube, environment, images, options, interrupted }: Transfer, node: NodeStatus): Promise<void> {
  const deadline = AbortSignal.timeout(options.timeout);
  const signal = AbortSignal.any([interrupted, deadline]);
  const pod = helperPod(environment, node, options.pauseImage ?? (await pauseImageOf(kube, node)), options.timeout);
  await createHelper(kube, pod);
  try {
    await waitFor(() => helperRuns(kube, pod.metadata, environment, node.name), { intervalMs: 500, signal });
    if (options.remove)
      return void (await execInPod(kube.config, pod.metadata, [...CTR_IMAGES, "rm", ...images], { signal }));
    say(`Sending to ${node.name}`);
    const feed = (stdin: Writable): Promise<void> => saveImages(images, stdin);
    await execInPod(kube.config, pod.metadata, [...CTR_IMAGES, "import", PINNED, "-"], { feed, signal });
  } catch (cause) {
    if (interrupted.aborted) throw new Error(`Interrupted before ${node.name} was done.`, { cause });
    if (cause instanceof Fault) throw cause;
    throw new Fault({
      reason: "LoadFailed",
      problem: `The node ${node.name} ${deadline.aborted ? "did not finish in time" : `failed: ${messageOf(cause)}`}`,
      remedy: deadline.aborted
        ? "see `kubectl devenv status`, or give a slow line a longer --timeout"
        : "check the host's free disk, `kubectl devenv status` and your right to `kubectl exec`, and run the command again",
      cause,
    });
  } finally {
    await kube.delete(PODS, pod.metadata).catch(() => say(`Cannot delete the pod ${pod.metadata.name}.`));
  }
}

export async function load(given: readonly string[], options: LoadOptions): Promise<void> {
  const images = [...new Set(given.map(taggedName))];
  await withProject(options, async ({ kube, namespace }) => {
    const environment = await findEnvironment(kube, namespace, options.env);
    const nodes = nodesOf(environment, options.scope, given);
    if (!options.remove) for (const image of given) await checkImage(image, nodes);

    const transfer = { kube, environment, images, options, interrupted: untilInterrupted() };
    const result = options.remove ? `Removed ${images.join(", ")} from` : `Loaded ${images.join(", ")} on`;
    const done: string[] = [];
    const failures = new Set<string>();
    async function serve(node: NodeStatus): Promise<void> {
      requireReady(node, node.name);
      if (!options.dryRun) await onNode(transfer, node);
      report(`${result} ${node.name}${options.dryRun ? " (dry run)" : ""}.`);
      done.push(node.nodeName ?? "");
    }
    // One node's failure does not stop the others.
    await Promise.all(nodes.map((node) => serve(node).catch((error) => failures.add(printable(messageOf(error))))));

    if (!options.remove && done.length > 0) {
      const pods = await kube.list(PODS, { namespace: namespaceOf(environment) });
      const there = pods.filter(({ spec }) => done.includes(spec?.nodeName ?? ""));
      images.flatMap((image) => caveats(image, there)).forEach(say);
    }
    if (failures.size > 0) throw new Error([...failures].join("\nerror: "));
  });
}
