import type { Writable } from "node:stream";
import { Fault, messageOf } from "../../api/fault.ts";
import type { NodeStatus } from "../../api/status.ts";
import type { Connection } from "../../kube/connect.ts";
import { PODS } from "../../kube/resources.ts";
import { withCluster } from "../cluster.ts";
import { execInPod } from "../exec.ts";
import { printable, report } from "../output.ts";
import { say } from "../progress.ts";
import { choose, type Environment, listEnvironments, namespaceOf } from "../status/environments.ts";
import type { LoadOptions } from "./commands.ts";
import { createHelper, CTR_IMAGES, helperPod, helperRuns, pauseImageOf } from "./helper-pod.ts";
import { checkImage, saveImages, taggedName } from "./local-images.ts";
import { caveats, nodesOf, requireReady } from "./targets.ts";

/** The kubelet's garbage collection spares it. No registry could bring it back. */
const PINNED = "--label=io.cri-containerd.pinned=pinned";

interface Job {
  readonly kube: Connection;
  readonly environment: Environment;
  readonly images: readonly string[];
  readonly options: LoadOptions;
  readonly interrupted: AbortSignal;
}

async function onNode({ kube, environment, images, options, interrupted }: Job, node: NodeStatus): Promise<void> {
  const deadline = AbortSignal.timeout(options.timeout);
  const signal = AbortSignal.any([interrupted, deadline]);
  const pod = helperPod(environment, node, options.pauseImage ?? (await pauseImageOf(kube, node)), options.timeout);
  await createHelper(kube, pod);
  try {
    await helperRuns(kube, pod.metadata, environment, node.name, signal);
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
async function onEachNode(job: Job, nodes: readonly NodeStatus[]): Promise<{ done: string[]; failures: string[] }> {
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
