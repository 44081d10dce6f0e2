/**
 * A pod that lends a node's own `ctr` and containerd socket to the API server. So an image takes the tunnel, whatever
 * that runs over, and the cluster's RBAC and admission decide who may send one.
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
import { withCluster } from "../cluster/connect.ts";
import {
  choose,
  type Environment,
  listEnvironments,
  namespaceOf,
  NODE_JOINS,
  resourceOf,
  unlessForbidden,
} from "../cluster/environments.ts";
import { manifest, type Manifest, PROVIDER_CONFIGS } from "../cluster/kinds.ts";
import { APP_LABEL, CONFINED, podTrouble } from "../cluster/pods.ts";
import { execInPod } from "../cluster/streams.ts";
import type { LoadOptions } from "../commands.ts";
import { printable, report, say } from "../output.ts";
import { caveats, checkImage, nodesOf, requireReady, saveImages, taggedName } from "./images.ts";

const APP = "devenv-load";
const SIZE = { cpu: "1", memory: "128Mi" };
const LENT = [
  { name: "ctr", path: "/usr/local/bin/ctr", type: "File" },
  { name: "socket", path: CONTAINERD_SOCKET, type: "Socket" },
];

const CTR_IMAGES = ["/node/ctr", "--address=/node/socket", "--namespace=k8s.io", "images"];

/** The one image that a node is sure to have. Someone who may not read the ProviderConfig gets the default. */
async function pauseImageOf(kube: Kube, { nodeName = "" }: NodeStatus): Promise<string> {
  const join = await unlessForbidden(kube.get(NODE_JOINS, { name: nodeName }));
  const name = join?.spec?.providerConfigRef?.name ?? "default";
  const config = (await unlessForbidden(kube.get(PROVIDER_CONFIGS, { name }))) as Manifest | undefined;
  return providerConfigSpecSchema.parse(config?.spec ?? {}).pauseImage;
}

/** Should the command be killed, the pod stops at its deadline and goes with the environment. */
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
        // The socket is root's.
        securityContext: { ...CONFINED, runAsUser: 0 },
        // A quota may ask for limits. With no request, it fits on a full node.
        resources: { limits: SIZE, requests: { cpu: "0", memory: "0" } },
        volumeMounts: LENT.map(({ name }) => ({ name, mountPath: `/node/${name}`, readOnly: true })),
      },
    ],
    volumes: LENT.map(({ name, ...hostPath }) => ({ name, hostPath })),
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

/** A node that has just died is still Ready on its Claim for a while, so that is read again too. */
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

/** The kubelet's garbage collection spares it. No registry could bring it back. */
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
    if (options.remove) return await execInPod(kube.config, pod.metadata, [...CTR_IMAGES, "rm", ...images], { signal });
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

/** One node's failure does not hold up the others. Gives the names of the Nodes that are done. */
async function onEachNode(
  job: Transfer,
  nodes: readonly NodeStatus[],
): Promise<{ done: string[]; failures: string[] }> {
  const { images, options } = job;
  const outcome = { done: [] as string[], failures: [] as string[] };
  const result = options.remove ? `Removed ${images.join(", ")} from` : `Loaded ${images.join(", ")} on`;
  await Promise.all(
    nodes.map(async (node) => {
      try {
        requireReady(node, node.name);
        if (!options.dryRun) await onNode(job, node);
        report(`${result} ${node.name}${options.dryRun ? " (dry run)" : ""}.`);
        outcome.done.push(node.nodeName ?? "");
      } catch (error) {
        outcome.failures.push(printable(messageOf(error)));
      }
    }),
  );
  return outcome;
}

export async function load(given: readonly string[], options: LoadOptions): Promise<void> {
  const images = [...new Set(given.map(taggedName))];
  await withCluster(options, async ({ kube, namespace }) => {
    const environment = choose(await listEnvironments(kube, namespace), options.env, `the namespace ${namespace}`);
    const nodes = nodesOf(environment, options.scope, given);
    if (!options.remove) for (const image of given) await checkImage(image, nodes);

    const interruption = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
    const job = { kube, environment, images, options, interrupted: interruption.signal };
    const { done, failures } = await onEachNode(job, nodes);

    if (!options.remove && done.length > 0) {
      const pods = await kube.list(PODS, { namespace: namespaceOf(environment) });
      const there = pods.filter(({ spec }) => done.includes(spec?.nodeName ?? ""));
      images.flatMap((image) => caveats(image, there)).forEach(say);
    }
    if (failures.length > 0) throw new Error([...new Set(failures)].join("\nerror: "));
  });
}
