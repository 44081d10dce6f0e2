import type { Policy } from "../../api/policy.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import type { Resource } from "../../kube/client.ts";
import { admissionObjects } from "./admission.ts";
import { type Artifact, objectName, reference, type Tags } from "./artifacts.ts";
import { GATEWAY, gatewayObjects } from "./gateway.ts";
import { CONFINED, homePod, SYSTEM_NAMESPACE } from "./home-pod.ts";
import {
  CONFIGURATIONS,
  FUNCTIONS,
  type Manifest,
  manifest,
  PROVIDER_CONFIGS,
  PROVIDERS,
  RUNTIME_CONFIGS,
} from "./kinds.ts";
import { claimRoles, PROVIDER_ACCOUNT, rbacObjects, registryHostingReader } from "./rbac.ts";
import type { RegistryNames } from "./registry.ts";

export interface BundleInput {
  /** Crossplane's namespace, where it runs the provider and the function. */
  readonly namespace: string;
  readonly registry: RegistryNames;
  readonly tags: Tags;
  readonly settings: Partial<ProviderSettings>;
  readonly policy: Policy;
}

export interface Bundle {
  /** Needs only Crossplane. In the order to apply. */
  readonly objects: Manifest[];
  /** Its kind comes with the provider. */
  readonly providerConfig: Manifest;
}

/** Everything that makes up an installation, on top of Crossplane and a filled registry. */
export function installBundle({ namespace, registry, tags, settings, policy }: BundleInput): Bundle {
  const runtimeConfig = (artifact: Artifact, pod: object, container: object): Manifest =>
    manifest(
      RUNTIME_CONFIGS,
      { name: objectName(artifact) },
      {
        spec: {
          deploymentTemplate: {
            spec: {
              selector: {},
              // A pod that exits at once must not pass for a healthy package.
              minReadySeconds: 3,
              template: homePod(objectName(artifact), {
                ...pod,
                containers: [
                  {
                    name: "package-runtime",
                    // Left out where it can be: the package's own image changes in step with its revision.
                    ...(registry.forNodes !== registry.forPods && {
                      image: reference(registry.forNodes, artifact, tags),
                    }),
                    securityContext: { ...CONFINED, runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000 },
                    resources: { requests: { cpu: "20m", memory: "96Mi" } },
                    terminationMessagePolicy: "FallbackToLogsOnError",
                    ...container,
                  },
                ],
              }),
            },
          },
        },
      },
    );

  const packageObject = (kind: Resource, artifact: Artifact): Manifest =>
    manifest(
      kind,
      { name: objectName(artifact) },
      {
        spec: {
          package: reference(registry.forPods, artifact, tags),
          ...(artifact !== "configuration" && { runtimeConfigRef: { name: objectName(artifact) } }),
        },
      },
    );

  return {
    objects: [
      ...admissionObjects(policy),
      ...claimRoles(policy.access),
      ...rbacObjects(namespace),
      ...registryHostingReader({ name: GATEWAY, namespace: SYSTEM_NAMESPACE }),
      ...gatewayObjects(reference(registry.forNodes, "gateway", tags)),
      runtimeConfig("function", { automountServiceAccountToken: false }, {}),
      runtimeConfig(
        "provider",
        { serviceAccountName: PROVIDER_ACCOUNT },
        {
          env: [
            { name: "AGENT_IMAGE", value: reference(registry.forPods, "agent", tags) },
            // There is one replica, but two overlap during an upgrade.
            { name: "LEADER_ELECTION", value: "true" },
            { name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } },
          ],
          readinessProbe: { httpGet: { path: "/healthz", port: 8080 }, periodSeconds: 5, timeoutSeconds: 5 },
        },
      ),
      packageObject(FUNCTIONS, "function"),
      packageObject(PROVIDERS, "provider"),
      packageObject(CONFIGURATIONS, "configuration"),
    ],
    providerConfig: manifest(PROVIDER_CONFIGS, { name: "default" }, { spec: settings }),
  };
}
