/** Fills the registry that a cluster's installation uses. */
import { messageOf } from "../../api/fault.ts";
import type { Connection } from "../../kube/connect.ts";
import { DEPLOYMENTS, type Node } from "../../kube/resources.ts";
import { APP_LABEL, isServing, podsWith, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { forwardPort, type PodPort } from "../cluster/streams.ts";
import { say } from "../output.ts";
import { packageRoot, VERSION } from "../program.ts";
import type { Writer } from "./apply.ts";
import { workloadPending } from "./health.ts";
import { Publisher } from "./publish.ts";
import { REGISTRY, REGISTRY_KEY, REGISTRY_WRITE_PORT } from "./registry.ts";
import { type Artifact, ARTIFACTS, readRelease, type Release, repository } from "./release.ts";
import type { Remembered } from "./settings.ts";

/** This command's release, for these home nodes. The agent is also for amd64, as most hosts are. */
export function releaseFor(home: readonly Node[], settings: Remembered): Promise<Release> {
  const atHome = home.map((node) => node.status?.nodeInfo?.architecture ?? "amd64");
  const agent = ["amd64", ...atHome, ...(settings.agentPlatform ?? [])];
  return readRelease({
    ...settings,
    root: packageRoot(),
    version: VERSION,
    architectures: { function: atHome, provider: atHome, gateway: atHome, agent },
  });
}

/** Runs `work` with the address at which the built-in registry takes pushes. */
async function withBuiltInRegistry(kube: Connection, work: (registry: string) => Promise<void>): Promise<void> {
  const target = async (): Promise<PodPort> => {
    const pod = (await podsWith(kube, SYSTEM_NAMESPACE, { [APP_LABEL]: REGISTRY })).find(isServing);
    if (!pod) throw new Error("its pod is not ready");
    return { namespace: SYSTEM_NAMESPACE, pod: pod.metadata.name, port: REGISTRY_WRITE_PORT };
  };
  // Calls are retried, so a broken connection matters only if the push fails.
  let lastError: unknown;
  const forward = await forwardPort(kube.config, { target, onError: (error) => (lastError = error) });
  try {
    await work(`127.0.0.1:${forward.localPort}`);
  } catch (error) {
    if (lastError) say(`The port-forward to the registry reported: ${messageOf(lastError)}`);
    throw error;
  } finally {
    forward.close();
  }
}

export interface Filling {
  readonly release: Release;
  readonly settings: Remembered;
  readonly artifacts?: readonly Artifact[];
}

/** Builds and pushes whatever the registry lacks. */
export async function fillRegistry(kube: Connection, writer: Writer, filling: Filling): Promise<void> {
  const { release, settings, artifacts = ARTIFACTS } = filling;
  function reportBuilds(toBuild: readonly Artifact[]): void {
    for (const artifact of new Set(toBuild))
      writer.report(`Building ${repository(artifact)}:${release.tags[artifact]}`);
  }
  async function fill(registry: string): Promise<void> {
    const publisher = new Publisher(registry, release);
    const missing = await publisher.missing(artifacts);
    if (writer.dryRun) return reportBuilds(missing.map(({ artifact }) => artifact));
    writer.changed ||= missing.length > 0;
    await publisher.publish(missing, settings.toolSource);
  }
  if (settings.registry) return fill(settings.registry);

  const pending = async (): Promise<string[]> =>
    workloadPending(kube, "the registry", await kube.get(DEPLOYMENTS, REGISTRY_KEY));
  if (writer.dryRun && (await pending()).length > 0) return reportBuilds(artifacts);
  await writer.waitUntilNone(pending);
  await withBuiltInRegistry(kube, fill);
}
