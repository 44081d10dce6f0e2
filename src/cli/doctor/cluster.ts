/** The checks that `install` makes of a cluster, and the health of what it installed there. */
import { Fault } from "../../api/fault.ts";
import { providerConfigSpecSchema } from "../../api/provider-config.ts";
import type { Needs } from "../../host/preflight.ts";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS, DAEMON_SETS, isHome, NODES } from "../../kube/resources.ts";
import { networkOf } from "../../mesh/support.ts";
import { clusterRanges } from "../../mesh/topology.ts";
import { internalAddress, podRangesOf, readClusterFacts } from "../../provider/node-join/cluster/facts.ts";
import type { Cluster } from "../cluster/environments.ts";
import { listIfServed, type Manifest, PROVIDER_CONFIGS, PROVIDERS } from "../cluster/kinds.ts";
import { SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { installBundle } from "../installation/bundle.ts";
import { findCrossplane } from "../installation/crossplane.ts";
import { DEFAULT_CROSSPLANE_NAMESPACE } from "../installation/defaults.ts";
import { releaseFor } from "../installation/fill.ts";
import { bundlePending, crossplanePending } from "../installation/health.ts";
import {
  checkedHomeNodes,
  effectivePolicy,
  requireAdmin,
  requireBuiltInRegistryToWork,
  requireNoConflict,
  requireVersion,
} from "../installation/preflight.ts";
import { NO_ADDRESS_YET } from "../installation/registry.ts";
import { objectName } from "../installation/release.ts";
import { recall } from "../installation/settings.ts";
import type { Report } from "./report.ts";

/** What a host is checked against. */
export interface ClusterNeeds extends Pick<Needs, "clusterRanges" | "network"> {
  readonly allowedHostRanges: readonly string[];
}

async function needsOf(kube: Kube): Promise<ClusterNeeds> {
  const [nodes, daemonSets, configMaps, configs] = await Promise.all([
    kube.list(NODES),
    kube.list(DAEMON_SETS),
    kube.list(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE }),
    listIfServed(kube, PROVIDER_CONFIGS),
  ]);
  const config = configs.find(({ metadata }) => metadata.name === "default") as Manifest | undefined;
  const { tunnelRange, allowedHostRanges } = providerConfigSpecSchema.parse(config?.spec ?? {});
  const { podRange, serviceRange } = readClusterFacts({
    configMapValue: (name, key) => configMaps.find(({ metadata }) => metadata.name === name)?.data?.[key],
  });
  const homes = nodes.filter(isHome).flatMap((node) => {
    const address = internalAddress(node);
    return address ? [{ name: node.metadata.name, address, ready: true }] : [];
  });
  const ranges = clusterRanges({ homes, podRanges: podRangesOf(podRange, nodes), serviceRange });
  const network = networkOf({ nodes, daemonSets });
  return {
    clusterRanges: [...ranges, { name: "the tunnel range", range: tunnelRange }],
    network: network instanceof Fault ? undefined : network,
    allowedHostRanges,
  };
}

async function checkInstallation(kube: Kube, results: Report): Promise<void> {
  const [settings, crossplane, nodes] = await Promise.all([recall(kube), findCrossplane(kube), kube.list(NODES)]);
  const namespace = crossplane?.namespace ?? DEFAULT_CROSSPLANE_NAMESPACE;
  await results.check("Crossplane", () => {
    requireVersion("Crossplane", crossplane?.version);
    return crossplane ? `${crossplane.version ?? "present"} in ${namespace}` : "missing, so `install` adds it";
  });
  await results.check("Registry", async () => {
    if (!settings.registry) await requireBuiltInRegistryToWork(kube);
    return settings.registry ?? "the built-in one";
  });

  const { tags } = await releaseFor(nodes.filter(isHome), settings);
  const policy = effectivePolicy(settings.policy);
  const { objects } = installBundle({ namespace, registry: NO_ADDRESS_YET, tags, settings: {}, policy });
  const provider = (await listIfServed(kube, PROVIDERS)).find(
    ({ metadata }) => metadata.name === objectName("provider"),
  );
  if (!provider) {
    return results.check("crossplane-devenv", async () => {
      await requireNoConflict(kube, objects);
      return "not installed, and nothing is in the way";
    });
  }
  const pending = [...(await crossplanePending(kube)), ...(await bundlePending(kube, namespace, objects))];
  const installed = provider.spec.package.split(":").at(-1);
  const remedy = "run `kubectl devenv install` again, which repairs it or says why it cannot";
  if (pending.length > 0) results.failed("crossplane-devenv", `Not ready: ${pending.join("; ")}`, remedy);
  else if (installed === tags.provider) results.passed("crossplane-devenv", `${installed}, healthy`);
  else {
    const problem = `${installed} is healthy, but is not this command's release, ${tags.provider}`;
    results.warned("crossplane-devenv", problem, "run `kubectl devenv install` to change to that");
  }
}

/** Undefined if this login may not read what a host would be checked against. */
export async function checkCluster(
  { kube, version }: Pick<Cluster, "version"> & { kube: Kube },
  results: Report,
): Promise<ClusterNeeds | undefined> {
  await results.check("Kubernetes", () => {
    requireVersion("Kubernetes", version);
    return version;
  });
  try {
    await requireAdmin(kube);
    results.passed("Rights", "cluster-admin");
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    results.warned(
      "Rights",
      `${error.problem}, so it cannot install, and the cluster is checked no further`,
      error.remedy,
    );
    return undefined;
  }
  const needs = await needsOf(kube);
  await results.check("Nodes and network", async () => {
    const home = await checkedHomeNodes(kube);
    const architectures = new Set(home.map((node) => node.status?.nodeInfo?.architecture));
    return `${home.length} at home (${[...architectures].join(", ")}), with ${needs.network}`;
  });
  await checkInstallation(kube, results).catch((error: unknown) => results.failedWith("crossplane-devenv", error));
  return needs;
}
