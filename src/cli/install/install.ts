import { PROVIDER_GROUP } from "../../api/managed.ts";
import type { Kube } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { DEPLOYMENTS, type Node, SERVICES } from "../../kube/resources.ts";
import { type Cluster, withCluster } from "../cluster/environments.ts";
import { type Manifest, PROVIDER_CONFIGS, PROVIDERS } from "../cluster/kinds.ts";
import { say } from "../output.ts";
import { packageRoot, VERSION } from "../program.ts";
import { requireTools } from "../tools.ts";
import { extendsBuiltInRole } from "./access.ts";
import { recompose, rollOut, Writer } from "./apply.ts";
import { type Bundle, installBundle } from "./bundle.ts";
import {
  DEFAULT_CROSSPLANE_NAMESPACE,
  DEFAULT_REGISTRY_IMAGE,
  type InstallOptions,
  providerSettingsOf,
} from "./commands.ts";
import { findCrossplane, installCrossplane } from "./crossplane.ts";
import { bundlePending, crdPending, crossplanePending } from "./health.ts";
import {
  checkedHomeNodes,
  effectivePolicy,
  readPolicy,
  recall,
  type Remembered,
  rememberedObject,
  requireAdmin,
  requireBuiltInRegistryToWork,
  requireNoConflict,
  requireNoSecretsInClaims,
  requireVersion,
  withFlags,
} from "./preflight.ts";
import { fillBuiltInRegistry, fillRegistry } from "./publish.ts";
import { builtInRegistryNames, REGISTRY, REGISTRY_KEY, REGISTRY_NODE_ANNOTATION } from "./registry.ts";
import { type RegistryNames, registryObjects } from "./registry.ts";
import { objectName, readRelease, type Release } from "./release.ts";

interface Plan {
  readonly namespace: string;
  readonly needsCrossplane: boolean;
  readonly registry?: string;
  readonly release: Release;
  /** The objects to apply before the images are built. */
  readonly prerequisites: Manifest[];
  bundle(registry: RegistryNames): Bundle;
}

/** A placeholder for the built-in registry until its Service has an address. */
const NO_ADDRESS_YET: RegistryNames = { forPods: `${REGISTRY}.invalid`, forNodes: "127.0.0.1" };

async function builtInRegistry(kube: Kube, home: [Node, ...Node[]], remembered: Remembered): Promise<Manifest[]> {
  await requireBuiltInRegistryToWork(kube);
  // The registry stays on the node that has its data.
  const earlier = (await kube.get(DEPLOYMENTS, REGISTRY_KEY))?.metadata.annotations?.[REGISTRY_NODE_ANNOTATION];
  const node = home.find(({ metadata }) => metadata.name === earlier) ?? home[0];
  return registryObjects(remembered.registryImage ?? DEFAULT_REGISTRY_IMAGE, node.metadata.name);
}

/** Reads the cluster, and throws if the installation would not work. It changes nothing. */
async function makePlan(
  { kube, version }: Cluster,
  options: InstallOptions,
  policy: object | undefined,
): Promise<Plan> {
  requireVersion("Kubernetes", version);
  await requireAdmin(kube);
  const home = await checkedHomeNodes(kube);

  const crossplane = await findCrossplane(kube);
  requireVersion("Crossplane", crossplane?.version);
  // Helm runs again until a first run has installed the provider, so that wrong chart values can be corrected.
  const unfinished = crossplane?.installedByUs && !(await kube.get(PROVIDERS, { name: objectName("provider") }));
  const needsCrossplane = !crossplane || !!unfinished;
  if (needsCrossplane) await requireTools(["helm"]);
  const namespace = crossplane?.namespace ?? options.namespace ?? DEFAULT_CROSSPLANE_NAMESPACE;

  const remembered = withFlags(options.reset ? {} : await recall(kube), { ...options, ...(policy && { policy }) });
  const effective = effectivePolicy(remembered.policy);
  if (effective.access.view) await requireNoSecretsInClaims(kube);
  const atHome = home.map((node) => node.status?.nodeInfo?.architecture ?? "amd64");
  const agent = remembered.agentPlatform ?? ["amd64", ...atHome];
  const release = await readRelease({
    ...remembered,
    root: packageRoot(),
    version: VERSION,
    architectures: { function: atHome, provider: atHome, gateway: atHome, agent },
  });

  const prerequisites = [
    rememberedObject(remembered),
    ...(remembered.registry ? [] : await builtInRegistry(kube, home, remembered)),
  ];
  const input = { namespace, tags: release.tags, settings: providerSettingsOf(options), policy: effective };
  const bundle = (registry: RegistryNames): Bundle => installBundle({ ...input, registry });
  await requireNoConflict(kube, [...prerequisites, ...bundle(NO_ADDRESS_YET).objects]);
  return { namespace, needsCrossplane, registry: remembered.registry, release, prerequisites, bundle };
}

async function filledRegistry(kube: Connection, { registry, release }: Plan, writer: Writer): Promise<RegistryNames> {
  if (registry) {
    await fillRegistry(registry, release, writer);
    return { forPods: registry, forNodes: registry };
  }
  await fillBuiltInRegistry(kube, release, writer);
  const service = await kube.get(SERVICES, REGISTRY_KEY);
  return service ? builtInRegistryNames(service) : NO_ADDRESS_YET;
}

async function execute({ kube }: Cluster, plan: Plan, options: InstallOptions): Promise<void> {
  const writer = new Writer(kube, options.dryRun, options.timeout);
  if (plan.needsCrossplane) await installCrossplane(writer, options, plan.namespace);
  await writer.apply(plan.prerequisites);
  const { objects, providerConfig } = plan.bundle(await filledRegistry(kube, plan, writer));
  await writer.waitUntilNone(() => crossplanePending(kube));
  // Rights are taken away first and granted last, so that nobody new gets to use an earlier, looser policy.
  const grants = objects.filter(extendsBuiltInRole);
  const others = objects.filter((object) => !grants.includes(object));
  await rollOut(writer, others);
  await writer.waitUntilNone(async () => {
    // As soon as its kind exists, so that a provider in trouble does not also lack its settings.
    const noKind = await crdPending(kube, `${PROVIDER_CONFIGS.plural}.${PROVIDER_GROUP}`);
    if (noKind.length === 0) await writer.mergeProviderConfig(providerConfig);
    return [...(await bundlePending(kube, plan.namespace, objects)), ...noKind];
  });
  if (writer.dryRun) await writer.mergeProviderConfig(providerConfig);
  await writer.apply(grants);
  if (writer.changed && !writer.dryRun) await recompose(kube, new Date());

  if (!writer.changed) say(`crossplane-devenv ${VERSION} is up to date in ${kube.context}.`);
  else if (!writer.dryRun)
    say(`crossplane-devenv ${VERSION} is installed in ${kube.context}. You can apply a DevEnvironment now.`);
}

export async function install(options: InstallOptions): Promise<void> {
  const policy = await readPolicy(options.policy);
  await requireTools(["docker", "crossplane"], ["helm"]);
  await withCluster(options, async (cluster) => execute(cluster, await makePlan(cluster, options, policy), options));
}
