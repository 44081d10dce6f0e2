/** Pure: which pods the API server sends to our webhook, and what the webhook does to them. */
import { isDeepStrictEqual } from "node:util";
import type { PlacementRule, PodPlacementParameters } from "../../api/pod-placement.ts";
import { selects } from "../../compose/scopes.ts";
import type { Pod, Toleration } from "../../kube/resources.ts";

export const WEBHOOK_PORT = 9443;

/** Where the API server finds the provider. Crossplane makes that Service, and its certificate. */
export interface WebhookService {
  readonly name: string;
  readonly namespace: string;
  readonly caBundle: string;
}

/** The API server tests these by itself, so the pods that fail one never wait for us. */
const UNPLACED = {
  "no-node-name": "!has(object.spec.nodeName)",
  // Many charts select Linux nodes, which says nothing about where.
  "no-node-selector":
    "object.spec.?nodeSelector.orValue({}).all(key, key in ['kubernetes.io/os', 'kubernetes.io/arch'])",
  "no-node-affinity": "!object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.hasValue()",
  "no-daemon-set": "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')",
};

/** One for each rule, so that no other pod depends on us. Defaults are spelt out, so that they can be compared. */
export const webhooksOf = (
  placement: string,
  { namespace, rules }: PodPlacementParameters,
  { caBundle, ...service }: WebhookService,
): object[] =>
  rules.map(({ selector }, index) => ({
    name: `rule-${index}.placement.devenv.crossplane.io`,
    clientConfig: { caBundle, service: { ...service, port: WEBHOOK_PORT, path: `/${placement}` } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"], scope: "Namespaced" }],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    objectSelector: withoutEmpty(selector),
    matchConditions: Object.entries(UNPLACED).map(([name, expression]) => ({ name, expression })),
    // A pod that is refused is tried again. One that got past us would stay on the laptop.
    failurePolicy: "Fail",
    ...{ admissionReviewVersions: ["v1"], sideEffects: "None", timeoutSeconds: 5 },
    ...{ matchPolicy: "Equivalent", reinvocationPolicy: "Never" },
  }));

/** As the API server stores a selector. */
const withoutEmpty = (selector: object): unknown =>
  JSON.parse(JSON.stringify(selector), (key, value: unknown) =>
    key !== "" && typeof value === "object" && Object.keys(value ?? {}).length === 0 ? undefined : value,
  );

/** What Kubernetes gives every pod: eviction after five minutes, which a sleeping laptop would set off. */
const isDefault = ({ key = "", tolerationSeconds }: Toleration): boolean =>
  /^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(key) && tolerationSeconds === 300;

/** A JSON patch for a new pod. Empty if no rule selects it. */
export function patchFor(rules: readonly PlacementRule[], { metadata, spec }: Pod): object[] {
  const labels = new Map(Object.entries(metadata.labels ?? {}));
  const rule = rules.find(({ selector }) => selects(selector, labels));
  if (!rule) return [];
  const own = spec?.tolerations?.filter((each) => !isDefault(each)) ?? [];
  const added = rule.tolerations?.filter((each) => !own.some((other) => isDeepStrictEqual(each, other))) ?? [];
  const required = { nodeSelectorTerms: [{ matchExpressions: rule.nodeAffinity }] };
  const nodeAffinity = { ...spec?.affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: required };
  const fields = {
    nodeSelector: rule.nodeSelector && { ...spec?.nodeSelector, ...rule.nodeSelector },
    affinity: rule.nodeAffinity && { ...spec?.affinity, nodeAffinity },
    tolerations: [...own, ...added],
  };
  return Object.entries(fields).flatMap(([field, value]) =>
    value ? { op: "add", path: `/spec/${field}`, value } : [],
  );
}
