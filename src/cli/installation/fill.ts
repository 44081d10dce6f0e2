/** Fills the registry that a cluster's installation uses. */
import type { Connection } from "../../kube/connect.ts";
import { DEPLOYMENTS, type Node } from "../../kube/resources.ts";
import { packageRoot, VERSION } from "../program.ts";
import type { Writer } from "./apply.ts";
import { asOnlyWriter, withBuiltInRegistry } from "./built-in.ts";
import { workloadPending } from "./health.ts";
import { Publisher } from "./publish.ts";
import { REGISTRY_KEY } from "./registry.ts";
import { type Artifact, ARTIFACTS, readRelease, type Release, repository } from "./release.ts";
import type { Remembered } from "./settings.ts";

/** This command's release, for these home nodes. What runs on hosts is also for amd64, as most of them are. */
export function releaseFor(home: readonly Node[], settings: Remembered): Promise<Release> {
  const atHome = home.map((node) => node.status?.nodeInfo?.architecture ?? "amd64");
  const onHosts = ["amd64", ...atHome, ...(settings.agentPlatform ?? [])];
  return readRelease({
    ...settings,
    root: packageRoot(),
    version: VERSION,
    architectures: { function: onHosts, provider: atHome, gateway: atHome, agent: onHosts },
  });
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
    if (missing.length === 0) return;
    writer.changed = true;
    const publish = (): Promise<void> => publisher.publish(missing, settings.toolSource);
    await (settings.registry ? publish() : asOnlyWriter(kube, publish));
  }
  if (settings.registry) return fill(settings.registry);

  const pending = async (): Promise<string[]> =>
    workloadPending(kube, "the registry", await kube.get(DEPLOYMENTS, REGISTRY_KEY));
  if (writer.dryRun && (await pending()).length > 0) return reportBuilds(artifacts);
  await writer.waitUntilNone(pending);
  await withBuiltInRegistry(kube, fill);
}
