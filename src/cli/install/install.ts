import { PROVIDER_GROUP } from "../../api/managed.ts";
import type { Kube } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { CONFIG_MAPS, DAEMON_SETS, DEPLOYMENTS, type Node, SERVICES } from "../../kube/resources.ts";
import { type Cluster, withCluster } from "../cluster/environments.ts";
import { type Manifest, PROVIDER_CONFIGS, PROVIDERS } from "../cluster/kinds.ts";
import { CONTROL_PLANE_TAINT, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { extendsBuiltInRole } from "../installation/access.ts";
import { recompose, rollOut, Writer } from "../installation/apply.ts";
import { type Bundle, installBundle } from "../installation/bundle.ts";
import { findCrossplane, installCrossplane } from "../installation/crossplane.ts";
import { DEFAULT_CROSSPLANE_NAMESPACE, DEFAULT_REGISTRY_IMAGE } from "../installation/defaults.ts";
import { fillRegistry, releaseFor } from "../installation/fill.ts";
import { bundlePending, crdPending, crossplanePending } from "../installation/health.ts";
import { lineageOf } from "../installation/lineage.ts";
import {
  checkedHomeNodes,
  effectivePolicy,
  readPolicy,
  requireAdmin,
  requireBuiltInRegistryToWork,
  requireNoConflict,
  requireNoSecretsInClaims,
  requireVersion,
} from "../installation/preflight.ts";
import {
  builtInRegistryNames,
  hasLoopbackNodePorts,
  loopbackMirror,
  MIRROR_KEY,
  NO_ADDRESS_YET,
  REGISTRY_KEY,
  REGISTRY_NODE_ANNOTATION,
  type RegistryNames,
  registryObjects,
} from "../installation/registry.ts";
import { objectName, type Release } from "../installation/release.ts";
import { providerSettingsOf, recall, type Remembered, rememberedObject, withFlags } from "../installation/settings.ts";
import { say } from "../output.ts";
import { VERSION } from "../program.ts";
import { HELM } from "../tools/pins.ts";
import { findBuilder, findTool, requireDocker } from "../tools/tools.ts";
import type { InstallOptions } from "./commands.ts";

interface Plan {
  readonly namespace: string;
  readonly needsCrossplane: boolean;
  readonly settings: Remembered;
  readonly release: Release;
  /** The objects to apply before the images are built. */
  readonly prerequisites: Manifest[];
  bundle(registry: RegistryNames): Bundle;
}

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
  const namespace = crossplane?.namespace ?? options.namespace ?? DEFAULT_CROSSPLANE_NAMESPACE;

  const earlier = await recall(kube);
  const lineage = earlier.lineage ?? (await lineageOf(kube.context));
  const remembered = withFlags(
    { ...(options.reset ? {} : earlier), lineage },
    { ...options, ...(policy && { policy }) },
  );
  const effective = effectivePolicy(remembered.policy);
  if (effective.access.view) await requireNoSecretsInClaims(kube);
  const release = await releaseFor(home, remembered);

  const prerequisites = remembered.registry ? [] : await builtInRegistry(kube, home, remembered);
  const input = { namespace, tags: release.tags, settings: providerSettingsOf(options), policy: effective };
  // Every joined node can pull from the built-in registry, but maybe not from another. And a pod that moves can have no
  // toleration of its own, so it needs a home node that takes it without one.
  const isOpen = ({ spec }: Node): boolean => !spec?.taints?.some(({ key }) => key === CONTROL_PLANE_TAINT);
  const functionMoves = !remembered.registry && home.some(isOpen);
  const bundle = (registry: RegistryNames): Bundle => installBundle({ ...input, registry, functionMoves });
  await requireNoConflict(kube, [rememberedObject(remembered), ...prerequisites, ...bundle(NO_ADDRESS_YET).objects]);
  return { namespace, needsCrossplane, settings: remembered, release, prerequisites, bundle };
}

/** Makes sure that home nodes can pull from the registry, and gives its names. */
async function reachRegistry(kube: Connection, { settings }: Plan, writer: Writer): Promise<RegistryNames> {
  const { registry, registryImage = DEFAULT_REGISTRY_IMAGE } = settings;
  if (registry) return { forPods: registry, forNodes: registry };
  const service = await kube.get(SERVICES, REGISTRY_KEY);
  const names = service ? builtInRegistryNames(service) : NO_ADDRESS_YET;
  const kubeProxy = await kube.get(CONFIG_MAPS, { name: "kube-proxy", namespace: SYSTEM_NAMESPACE });
  if (hasLoopbackNodePorts(kubeProxy)) await writer.deleteNamed(DAEMON_SETS, MIRROR_KEY);
  else await writer.apply([loopbackMirror(registryImage, names)]);
  return names;
}

async function execute({ kube }: Cluster, plan: Plan, options: InstallOptions): Promise<void> {
  const { settings } = plan;
  const writer = new Writer(kube, options.dryRun, options.timeout);
  // Tools are fetched before the first change, so that a failure leaves the cluster as it was.
  const helm = plan.needsCrossplane && !writer.dryRun ? await findTool(HELM, settings.toolSource) : HELM.name;
  if (!writer.dryRun) await findBuilder(settings.toolSource);

  if (plan.needsCrossplane) await installCrossplane(writer, helm, options, plan.namespace);
  await writer.apply(plan.prerequisites);
  await fillRegistry(kube, writer, plan);
  // Only now, or a flag that breaks the build would break every later run too.
  await writer.apply([rememberedObject(settings)]);
  const { objects, providerConfig } = plan.bundle(await reachRegistry(kube, plan, writer));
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
  await requireDocker();
  await withCluster(options, async (cluster) => execute(cluster, await makePlan(cluster, options, policy), options));
}
