import { PROVIDER_API_VERSION } from "../api/managed.ts";
import type { EnvironmentStatus } from "../api/status.ts";
import type { Key, KubeObject, OwnerReference, Resource } from "../kube/client.ts";
import { OWN_KINDS } from "../kube/own-kinds.ts";
import { resource, type StatusCondition } from "../kube/resources.ts";

export interface ProviderConfig extends KubeObject {
  spec?: unknown;
  status?: { users?: number };
}

export interface ProviderConfigUsage extends KubeObject {
  providerConfigRef: { name: string };
  resourceRef: OwnerReference;
}

export interface Composite extends KubeObject {
  spec?: { claimRef?: Key };
  status?: EnvironmentStatus & { conditions?: StatusCondition[] };
}

export const PROVIDER_CONFIGS: Resource<ProviderConfig> = OWN_KINDS.providerConfigs;
export const USAGES = resource<ProviderConfigUsage>(
  PROVIDER_API_VERSION,
  "ProviderConfigUsage",
  "providerconfigusages",
);
export const CLAIMS: Resource = OWN_KINDS.claims;
export const COMPOSITES: Resource<Composite> = OWN_KINDS.composites;

/** The Claim that Crossplane composed this object for, if any. */
export function claimOf({ metadata: { labels } }: KubeObject): Key | undefined {
  const name = labels?.["crossplane.io/claim-name"];
  const namespace = labels?.["crossplane.io/claim-namespace"];
  return name && namespace ? { name, namespace } : undefined;
}
