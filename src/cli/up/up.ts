/** `up`: does whatever a project still lacks, and then forwards its ports and shows its logs. */
import { once } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../api/fault.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { type Cluster, withCluster } from "../cluster/environments.ts";
import { followLogs, logPrinter } from "../cluster/logs.ts";
import { placeHere, rememberPlace } from "../cluster/project-folder.ts";
import { keepForwarding } from "../forward/forward.ts";
import { EXPORT_HINT } from "../node/node.ts";
import { printable, report, say } from "../output.ts";
import { exitWhenInterrupted, untilInterrupted } from "../signals.ts";
import { ownedBy, provideNamespace } from "./apply.ts";
import { provideCluster } from "./cluster.ts";
import type { UpOptions } from "./commands.ts";
import { applyHosts, deploy, finish } from "./deploy.ts";
import { addHosts } from "./hosts.ts";
import { recipesOf } from "./images/build.ts";
import { Images } from "./images/images.ts";
import { type Project, readSource } from "./source.ts";

/** An editor may save a file in several steps. */
const SETTLE_MS = 50;
/** Of a container that has run since before `up`. */
const EARLIER_LINES = 20;

function tellNotes(project: Project, before?: Project): void {
  for (const note of project.notes) if (!before?.notes.includes(note)) say(printable(note));
}

const readyLine = ({ metadata }: Project, startedAt: number): string =>
  `${metadata.name} is Ready, after ${((performance.now() - startedAt) / 1000).toFixed(1)} s.`;

async function attach(cluster: Cluster, { metadata: { name, namespace }, spec }: Project): Promise<void> {
  say("Ctrl-C ends the forwarding and the logs. The environment stays until `kubectl devenv down`.");
  const workloads = (spec.workloads ?? []).map((workload) => workload.name);
  const selection = { namespace, labelSelector: `${ownedBy({ name, namespace })},${WORKLOAD_LABEL}` };
  await Promise.race([
    keepForwarding(cluster, name, { signal: untilInterrupted() }),
    followLogs(cluster.kube, selection, { tailLines: EARLIER_LINES }, logPrinter(workloads)),
  ]);
  // A build or a deployment of `--watch` may be under way.
  process.exit(0);
}

/** Deploys again after each change. A failure is shown, and leaves what runs as it is. */
async function watchAndDeploy(cluster: Cluster, first: Project, images: Images, options: UpOptions): Promise<never> {
  const changes = new (await import("./watch.ts")).Changes((context) => images.forget(context));
  let project = first;
  let [attached, ready]: [Promise<void>?, string?] = [];

  async function readAgain(): Promise<void> {
    changes.isSourceStale = false;
    try {
      const next = await readSource(options);
      tellNotes(next, project);
      // The Claim keeps the name and the namespace that it started with.
      project = { ...next, metadata: { ...next.metadata, name: first.metadata.name, namespace: cluster.namespace } };
      await changes.follow(project.folder, project.paths, [...recipesOf(project).values()]);
      await applyHosts(cluster, project, options);
    } catch (error) {
      changes.isSourceStale = true;
      throw error;
    }
  }

  await changes.follow(project.folder, project.paths, []);
  for (let startedAt = 0; ; startedAt = performance.now()) {
    const signal = changes.signal();
    try {
      if (changes.isSourceStale) await readAgain();
      const revision = await deploy(cluster, project, images, options.timeout);
      if (revision !== ready) {
        ready = undefined;
        const announce = (): void => report(readyLine(project, startedAt));
        await finish(cluster, project, images, { revision, timeoutMs: options.timeout, signal, announce });
        ready = revision;
      }
    } catch (error) {
      if (error !== signal.reason) say(`error: ${messageOf(error)}\nWaiting for the next change.`);
    }
    attached ??= attach(cluster, project);
    if (!signal.aborted) await Promise.race([once(signal, "abort"), attached]);
    await sleep(SETTLE_MS);
  }
}

export async function up(options: UpOptions): Promise<void> {
  // So that scratch files are removed.
  exitWhenInterrupted();
  const source = await readSource(options);
  tellNotes(source);
  const { name } = source.metadata;
  // A project stays where it is until a flag says otherwise. Elsewhere it would start again, with no data.
  const found = await placeHere({ ...options, namespace: undefined }, source.folder);
  const earlier = found?.name === name ? found : undefined;
  const namespace = (source.hasOwnNamespace ? undefined : earlier?.namespace) ?? source.metadata.namespace;
  const project = { ...source, metadata: { ...source.metadata, namespace } };
  const kubeconfig = options.kubeconfig ? resolve(options.kubeconfig) : earlier?.kubeconfig;
  const context = await provideCluster({ ...options, kubeconfig }, earlier?.context);
  const place = { kubeconfig, context, namespace, name };
  say(`Using ${place.context}, namespace ${namespace}.`);
  await withCluster(place, async (cluster) => {
    await provideNamespace(cluster.kube, namespace);
    await rememberPlace(project.folder, place);
    await applyHosts(cluster, project, options);
    if (await addHosts(cluster, { name, namespace }, project.spec, options)) say(EXPORT_HINT);

    const images = new Images(cluster.kube, { name, namespace }, options);
    if (options.watch) return watchAndDeploy(cluster, project, images, options);
    const revision = await deploy(cluster, project, images, options.timeout);
    const announce = (): void => report(readyLine(project, 0));
    await finish(cluster, project, images, { revision, timeoutMs: options.timeout, announce });
    if (!options.detach) await attach(cluster, project);
  });
}
