/** `uninstall`: removes what `install` made, and Crossplane too if `install` made it and nothing else uses it. */
import { Fault } from "../../api/fault.ts";
import { LEASE_NAME } from "../../api/managed.ts";
import { ignoreNotFound, type Kube, type KubeObject, type Resource } from "../../kube/client.ts";
import {
  CONFIG_MAPS,
  DAEMON_SETS,
  type DaemonSet,
  DEPLOYMENTS,
  isHome,
  LEASES,
  NAMESPACES,
  NODES,
  PODS,
  resource,
  SECRETS,
  SERVICES,
  VOLUME_CLAIMS,
} from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { GATEWAYS_CONFIG_MAP, PEERS_SECRET } from "../../mesh/plan.ts";
import { CLAIMS, COMPOSITES, NODE_JOINS, withCluster } from "../cluster/environments.ts";
import {
  CRDS,
  type Definition,
  listIfServed,
  type Manifest,
  nameOf,
  PACKAGE_KINDS,
  PLACEMENTS,
  POD_PLACEMENTS,
  VOLUME_MOVES,
  PROVIDER_CONFIGS,
  PROVIDERS,
  SUPPORT_KINDS,
  WEBHOOKS,
} from "../cluster/kinds.ts";
import { APP_LABEL, podsWith, podTrouble, SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import type { ChangeOptions, ClusterOptions } from "../options.ts";
import { say } from "../output.ts";
import { HELM } from "../tools/pins.ts";
import { findTool, runTool } from "../tools/tools.ts";
import { isOurs, OURS_SELECTOR, Writer } from "../installation/apply.ts";
import { GATEWAY } from "../../mesh/plan.ts";
import { cleanupPod, GATEWAY_CLEANUP } from "../installation/bundle.ts";
import { REGISTRY, REGISTRY_NODE_ANNOTATION } from "../installation/registry.ts";
import { findCrossplane, helmTarget, RELEASE } from "../installation/crossplane.ts";
import { requireAdmin } from "../installation/preflight.ts";
import { recall } from "../installation/settings.ts";

const CORE_GROUPS = ["apiextensions", "pkg", "ops", "protection"].map((name) => `${name}.crossplane.io`);
const MADE_BY_CORE = ["lock/lock", "deploymentruntimeconfig/default", "managedresourceactivationpolicy/default"];

const coreDefinitions = async (kube: Kube): Promise<Definition[]> =>
  (await kube.list(CRDS)).filter(({ spec }) => CORE_GROUPS.includes(spec.group));

const kindOf = ({ spec }: Definition): Resource =>
  resource(`${spec.group}/${spec.versions.find(({ storage }) => storage)?.name}`, spec.names.kind, spec.names.plural);

/** The objects of Crossplane's kinds that somebody else made. Those that Crossplane's own objects own are not counted. */
export async function otherUsesOfCrossplane(kube: Kube): Promise<string[]> {
  const objects = await Promise.all(
    (await coreDefinitions(kube)).map((definition) => listIfServed(kube, kindOf(definition))),
  );
  const isOwned = ({ metadata }: KubeObject): boolean =>
    metadata.ownerReferences?.some(({ apiVersion }) => CORE_GROUPS.includes(apiVersion.replace(/\/.*/, ""))) ?? false;
  return objects
    .flat()
    .filter((object) => !isOurs(object) && !isOwned(object))
    .map(nameOf)
    .filter((name) => !MADE_BY_CORE.includes(name));
}

async function removeNamespaceIfEmpty(writer: Writer, namespace: string): Promise<void> {
  const { kube } = writer;
  const object = await kube.get(NAMESPACES, { name: namespace });
  if (!object || !isOurs(object)) return;
  const kinds: Resource[] = writer.dryRun ? [] : [SECRETS, CONFIG_MAPS, VOLUME_CLAIMS, DEPLOYMENTS, SERVICES, PODS];
  const left = (await Promise.all(kinds.map((kind) => kube.list(kind, { namespace }))))
    .flat()
    .map(nameOf)
    .filter((name) => name !== "configmap/kube-root-ca.crt");
  if (left.length > 0) say(`Namespace ${namespace} stays, for ${left.join(", ")}.`);
  else await writer.delete(NAMESPACES, [object]);
}

/** Uninstalls the Helm release, and deletes the CRDs and the webhook, which Crossplane creates itself as it starts. */
async function removeCrossplane(
  writer: Writer,
  helm: string,
  options: ClusterOptions,
  namespace: string,
): Promise<void> {
  const { kube } = writer;
  const definitions = await coreDefinitions(kube);
  writer.report(`Uninstalling Crossplane from namespace ${namespace}`);
  if (!writer.dryRun) {
    await runTool([helm, "uninstall", RELEASE, ...helmTarget(options, namespace)], {
      purpose: "uninstall Crossplane",
    });
    const pods = (): Promise<KubeObject[]> => podsWith(kube, namespace, { release: RELEASE });
    await writer.waitUntilNone(async () => (await pods()).map((pod) => `${nameOf(pod)} to stop`));
    // With Crossplane gone, nothing else would remove the finalizers of the objects that it made for itself.
    for (const kind of definitions.map(kindOf)) {
      for (const { metadata } of await listIfServed(kube, kind)) {
        if (!metadata.finalizers?.length) continue;
        await kube.patch(kind, metadata, { metadata: { finalizers: null } }).catch(ignoreNotFound);
      }
    }
  }
  await writer.deleteNamed(WEBHOOKS, { name: "crossplane-no-usages" });
  await writer.delete(CRDS, definitions);
  await removeNamespaceIfEmpty(writer, namespace);
}

const NO_NODE = { "devenv.crossplane.io/uninstalling": "true" };

const USER_KINDS = [CLAIMS, COMPOSITES, NODE_JOINS, PLACEMENTS, POD_PLACEMENTS, VOLUME_MOVES];

const ours = <T extends KubeObject>(kube: Kube, kind: Resource<T>): Promise<T[]> =>
  listIfServed(kube, kind, { labelSelector: OURS_SELECTOR });

async function requireUnused(kube: Kube): Promise<void> {
  // The first kind found is what the user made; the later ones follow from it.
  for (const kind of USER_KINDS) {
    const names = (await listIfServed(kube, kind)).map(({ metadata }) => keyText(metadata));
    if (names.length === 0) continue;
    throw new Fault({
      reason: "StillInUse",
      problem: `The cluster still has ${kind.kind} ${names.join(", ")}`,
      remedy: "delete them first, so that their hosts are cleaned",
    });
  }
}

async function cleanNode(writer: Writer, node: string, cleaner: Manifest): Promise<void> {
  const { kube } = writer;
  writer.report(`Cleaning node ${node}`);
  if (writer.dryRun) return;
  const { metadata } = await kube.create(PODS, cleaner);
  await writer.waitUntilNone(async () => {
    const pod = await kube.get(PODS, metadata);
    if (pod?.status?.phase === "Succeeded") return [];
    if (pod && pod.status?.phase !== "Failed")
      return [[`pod/${metadata.name}`, podTrouble(pod)].filter(Boolean).join(": ")];
    throw new Fault({
      reason: "GatewayCleanupFailed",
      problem: `Cannot clean node ${node}`,
      remedy: `see \`kubectl -n ${SYSTEM_NAMESPACE} logs ${metadata.name} --all-containers\`, and run uninstall again`,
    });
  });
}

/** The gateway's DaemonSet is scaled to no nodes and not deleted, so that a second run still finds its image. */
async function cleanHomeNodes(writer: Writer, gateway: DaemonSet | undefined): Promise<void> {
  const { kube } = writer;
  const registry = (await ours(kube, DEPLOYMENTS)).find(({ metadata }) => metadata.name === REGISTRY);
  const image = (gateway ?? registry)?.spec?.template?.spec?.containers?.[0]?.image;
  if (!image) return;
  const podsOf = (app: string): Promise<KubeObject[]> => podsWith(kube, SYSTEM_NAMESPACE, { [APP_LABEL]: app });
  if (gateway && !writer.dryRun) {
    await kube.patch(DAEMON_SETS, gateway.metadata, { spec: { template: { spec: { nodeSelector: NO_NODE } } } });
    await writer.waitUntilNone(async () => (await podsOf(GATEWAY)).map((pod) => `${nameOf(pod)} to stop`));
  }
  await writer.delete(PODS, await podsOf(GATEWAY_CLEANUP));
  // The registry's node goes last, as the others may still have to pull the image from it.
  const last = registry?.metadata.annotations?.[REGISTRY_NODE_ANNOTATION];
  const nodes = (await kube.list(NODES)).filter(isHome).map(({ metadata }) => metadata.name);
  const ordered = [...(gateway ? nodes.filter((node) => node !== last) : []), ...nodes.filter((node) => node === last)];
  for (const [index, node] of ordered.entries())
    await cleanNode(writer, node, cleanupPod(node, index, image, !!gateway));
  await writer.delete(PODS, await podsOf(GATEWAY_CLEANUP));
}

export async function removeInstallation(kube: Kube, context: string, options: ChangeOptions): Promise<void> {
  await requireAdmin(kube);
  await requireUnused(kube);
  const crossplane = await findCrossplane(kube);
  const otherUses = crossplane?.installedByUs ? await otherUsesOfCrossplane(kube) : [];
  const crossplaneGoes = crossplane?.installedByUs && otherUses.length === 0;
  const helm = crossplaneGoes && !options.dryRun ? await findTool(HELM, (await recall(kube)).toolSource) : HELM.name;

  const writer = new Writer(kube, options.dryRun, options.timeout);

  // ProviderConfigs go first, because only a running provider removes their finalizers.
  if ((await ours(kube, PROVIDERS)).length > 0)
    await writer.delete(PROVIDER_CONFIGS, await listIfServed(kube, PROVIDER_CONFIGS));
  for (const kind of PACKAGE_KINDS) await writer.delete(kind, await ours(kube, kind));

  const gateway = (await ours(kube, DAEMON_SETS)).find(({ metadata }) => metadata.name === GATEWAY);
  await cleanHomeNodes(writer, gateway);
  if (gateway) {
    // What the provider made for itself.
    await writer.deleteNamed(SECRETS, { name: PEERS_SECRET, namespace: SYSTEM_NAMESPACE });
    await writer.deleteNamed(CONFIG_MAPS, { name: GATEWAYS_CONFIG_MAP, namespace: SYSTEM_NAMESPACE });
    if (crossplane) await writer.deleteNamed(LEASES, { name: LEASE_NAME, namespace: crossplane.namespace });
  }
  for (const kind of SUPPORT_KINDS) await writer.delete(kind, await ours(kube, kind));

  if (crossplaneGoes) await removeCrossplane(writer, helm, options, crossplane.namespace);
  else if (otherUses.length > 0) say(`Crossplane stays, for ${otherUses.join(", ")}.`);

  if (!writer.changed) say(`Found nothing that install made in ${context}.`);
  else if (!writer.dryRun) say(`crossplane-devenv is uninstalled from ${context}.`);
}

export const uninstall = (options: ChangeOptions): Promise<void> =>
  withCluster(options, ({ kube }) => removeInstallation(kube, kube.context, options));
