import { hasCode, type Kube, type KubeObject, type Resource } from "../../kube/client.ts";
import { CONFIG_MAPS, NAMESPACES, PODS, resource, SECRETS, SERVICES } from "../../kube/resources.ts";
import type { ClusterOptions } from "../options.ts";
import { say, waitUntilNone } from "../progress.ts";
import { runTool } from "../tools.ts";
import { isOurs } from "./apply.ts";
import { helmTarget, RELEASE } from "./crossplane.ts";
import { CRDS, type Definition, DEPLOYMENTS, listIfServed, nameOf } from "./kinds.ts";
import { type Removal, removeAll, removeNamed } from "./removal.ts";

const CORE_GROUPS = ["apiextensions", "pkg", "ops", "protection"].map((name) => `${name}.crossplane.io`);
const WEBHOOKS = resource(
  "admissionregistration.k8s.io/v1",
  "ValidatingWebhookConfiguration",
  "validatingwebhookconfigurations",
);
const VOLUME_CLAIMS = resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
const MADE_BY_CORE = ["lock/lock", "deploymentruntimeconfig/default", "managedresourceactivationpolicy/default"];

const coreDefinitions = async (kube: Kube): Promise<Definition[]> =>
  (await kube.list(CRDS)).filter(({ spec }) => CORE_GROUPS.includes(spec.group));

const kindOf = ({ spec }: Definition): Resource =>
  resource(`${spec.group}/${spec.versions.find(({ storage }) => storage)?.name}`, spec.names.kind, spec.names.plural);

/** Objects of Crossplane's own kinds that somebody else made. What has an owner is judged by its owner. */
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

async function removeNamespaceIfEmpty(removal: Removal, namespace: string): Promise<void> {
  const { kube, writer } = removal;
  const object = await kube.get(NAMESPACES, { name: namespace });
  if (!object || !isOurs(object)) return;
  const kinds: Resource[] = writer.dryRun ? [] : [SECRETS, CONFIG_MAPS, VOLUME_CLAIMS, DEPLOYMENTS, SERVICES, PODS];
  const left = (await Promise.all(kinds.map((kind) => kube.list(kind, { namespace }))))
    .flat()
    .map(nameOf)
    .filter((name) => name !== "configmap/kube-root-ca.crt");
  if (left.length > 0) say(`Namespace ${namespace} stays, for ${left.join(", ")}.`);
  else await removeAll(removal, NAMESPACES, [object]);
}

/** Helm takes the release. The CRDs and the webhook, which Crossplane makes as it starts, are left to us. */
export async function removeCrossplane(removal: Removal, options: ClusterOptions, namespace: string): Promise<void> {
  const { kube, writer, timeoutMs } = removal;
  const definitions = await coreDefinitions(kube);
  writer.report(`Uninstalling Crossplane from namespace ${namespace}`);
  if (!writer.dryRun) {
    await runTool("helm", ["uninstall", RELEASE, ...helmTarget(options, namespace)], {
      purpose: "uninstall Crossplane",
    });
    const pods = (): Promise<KubeObject[]> => kube.list(PODS, { namespace, labelSelector: `release=${RELEASE}` });
    await waitUntilNone(async () => (await pods()).map((pod) => `${nameOf(pod)} to stop`), timeoutMs);
    // With Crossplane gone, nothing else would release the few objects that it made for itself.
    for (const kind of definitions.map(kindOf)) {
      for (const { metadata } of await listIfServed(kube, kind)) {
        if (!metadata.finalizers?.length) continue;
        await kube.patch(kind, metadata, { metadata: { finalizers: null } }).catch((error: unknown) => {
          if (!hasCode(error, 404)) throw error;
        });
      }
    }
  }
  await removeNamed(removal, WEBHOOKS, { name: "crossplane-no-usages" });
  await removeAll(removal, CRDS, definitions);
  await removeNamespaceIfEmpty(removal, namespace);
}
