/** Keeps a MutatingWebhookConfiguration for each PodPlacement. */
import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../api/fault.ts";
import type { PodPlacementParameters } from "../../api/pod-placement.ts";
import type { KubeObject, Resource } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import { referenceTo, resource } from "../../kube/resources.ts";
import type { Controller, Managed, ProviderContext } from "../managed/controller.ts";
import { webhooksOf, type WebhookService } from "./rules.ts";

export const POD_PLACEMENTS: Resource<Managed<PodPlacementParameters, object>> = OWN_KINDS.podPlacements;

const CONFIGURATIONS = resource<KubeObject & { webhooks?: object[] }>(
  "admissionregistration.k8s.io/v1",
  "MutatingWebhookConfiguration",
  "mutatingwebhookconfigurations",
);

const impossible = (problem: string, remedy: string): Fault =>
  new Fault({ reason: "PlacementImpossible", problem, remedy });

/** `service` is undefined if the provider serves no webhook. */
export const podPlacementController = (
  { kube, namespace: own }: ProviderContext,
  service: WebhookService | undefined,
): Controller<PodPlacementParameters, object> => ({
  resource: POD_PLACEMENTS,
  passTimeoutMs: 90_000,
  start: () => Promise.resolve(),
  connect({ resource: placement }) {
    const { metadata, spec } = placement;
    const key = { name: `${metadata.name}.placement.devenv.crossplane.io` };

    function wanted(): object[] {
      if (!service) throw impossible("The provider has no certificate for its webhook", "have Crossplane run it");
      const { namespace } = spec.forProvider;
      if (![own, "kube-system"].includes(namespace)) return webhooksOf(metadata.name, spec.forProvider, service);
      throw impossible(`The pods of ${namespace} must not depend on the provider`, "use another namespace");
    }
    async function write(): Promise<void> {
      const draft = { metadata: { ...key, ownerReferences: [referenceTo(placement)] }, webhooks: wanted() };
      await kube.apply(CONFIGURATIONS, draft, { fieldManager: "provider-nodejoin" });
    }
    return Promise.resolve({
      async observe() {
        const found = await kube.get(CONFIGURATIONS, key);
        const upToDate = !metadata.deletionTimestamp && isDeepStrictEqual(found?.webhooks, wanted());
        return { exists: found !== undefined, upToDate, available: upToDate };
      },
      create: write,
      update: write,
      delete: () => kube.delete(CONFIGURATIONS, key),
    });
  },
});
