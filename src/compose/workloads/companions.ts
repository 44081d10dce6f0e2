import { CREDENTIALS_LABEL, CREDENTIALS_TEMPLATE_ANNOTATION } from "../../api/labels.ts";
import { ENDPOINTS_ANNOTATION, ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { credentialsName, marksName, storageName, WORKLOAD_LABEL } from "../../api/names.ts";
import { withPassword } from "../../api/presets.ts";
import type { WorkloadStatus } from "../../api/status.ts";
import { secretOfField } from "../../api/values-from.ts";
import { secretText, type Secret, type Service } from "../../kube/resources.ts";
import { CONFIG_MAP, DEPLOYMENT, keyFor, SECRET, SERVICE, VOLUME_CLAIM, type KubeObject } from "../objects.ts";
import { isLasting, type Plan } from "../plan.ts";
import { claimNamesOf, outlastsEnvironment } from "../volumes/claims.ts";
import { writtenVolumes } from "../volumes/writers.ts";
import { portName } from "./pod.ts";
import { isJob, type Workload } from "./preset.ts";

export const selectorOf = (plan: Plan, name: string): Record<string, string> => ({
  [ENVIRONMENT_LABEL]: plan.id,
  [WORKLOAD_LABEL]: name,
});

/** The keys of a workload's objects. A Job's is left out, because its name ends in a hash and cannot collide. */
export function keysOf(workload: Workload): string[] {
  const { name, aliases = [], credentials } = workload;
  return [
    ...[name, ...aliases].map((each) => keyFor(SERVICE, each)),
    ...(isJob(workload) ? [] : [keyFor(DEPLOYMENT, name)]),
    ...claimNamesOf(workload).map((claim) => keyFor(VOLUME_CLAIM, claim)),
    ...(writtenVolumes(workload, []).length > 0 ? [keyFor(CONFIG_MAP, marksName(name))] : []),
    ...(credentials ? [keyFor(SECRET, credentialsName(name))] : []),
  ];
}

export const endpointsOf = (plan: Plan, { name, ports }: Workload): WorkloadStatus["endpoints"] =>
  ports?.map(({ port, protocol, localPort }) => ({
    address: `${name}.${plan.namespace}:${port}`,
    protocol,
    localPort,
  }));

/** The Service of the workload's name, or of one of its aliases, which is never exposed outside the cluster. */
function serviceOf(plan: Plan, workload: Workload, alias?: string): KubeObject {
  const { name, ports = [], service } = workload;
  const endpoints = alias === undefined && secretOfField(workload, "ports") && endpointsOf(plan, workload);
  const headless = ports.length === 0 || service?.clusterIP === "None";
  const servicePorts = ports.map((entry) => {
    const { port, targetPort = port, protocol, appProtocol } = entry;
    return { name: portName(entry), port, targetPort, protocol, appProtocol };
  });
  const type = alias === undefined && service ? service.type : "ClusterIP";
  const object = {
    ...SERVICE,
    metadata: {
      ...plan.metadata(alias ?? name, { [WORKLOAD_LABEL]: name }),
      ...(endpoints && { annotations: { [ENDPOINTS_ANNOTATION]: JSON.stringify(endpoints) } }),
    },
    spec: {
      selector: selectorOf(plan, name),
      ...(headless ? { clusterIP: "None" } : { type }),
      ...(ports.length > 0 && { ports: servicePorts }),
      ...(service?.publishNotReadyAddresses && { publishNotReadyAddresses: true }),
    },
  };
  const observed = plan.observed<Service>(SERVICE, alias ?? name);
  if (observed && (observed.spec?.clusterIP === "None") !== headless) plan.replace(object);
  return object;
}

function volumeClaimsOf(plan: Plan, { name, volumes = [] }: Workload): KubeObject[] {
  return volumes.flatMap(({ name: volume, storage }) => {
    if (!storage) return [];
    const { size, storageClassName, reclaimPolicy = plan.reclaimPolicy } = storage;
    const claim = {
      ...VOLUME_CLAIM,
      metadata: plan.metadata(storageName(name, { name: volume, storage }), { [WORKLOAD_LABEL]: name }),
      spec: { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage: String(size) } } },
    };
    return plan.withReclaimPolicy(claim, reclaimPolicy);
  });
}

/** Whether a volume that has left the spec is still retained, by this XR or an earlier one. */
const hasFormerData = (plan: Plan, workload: Workload): boolean =>
  plan
    .find({ ...VOLUME_CLAIM, namespace: plan.namespace, labels: selectorOf(plan, workload.name) })
    .some((claim) => isLasting(claim) && !claimNamesOf(workload).includes(claim.metadata.name));

/** A note for the status, if the stored login or the server's may differ from what the spec suggests. */
export function loginNote(plan: Plan, { name, credentials, env = [], envFrom = [] }: Workload): string | undefined {
  if (!credentials) return undefined;
  const secret = plan.observed<Secret>(SECRET, credentialsName(name));
  const password = secretText(secret, "password") ?? "";
  const stale = Object.entries(secret?.data ?? {}).flatMap(([key, stored]) => {
    const template = credentials[key];
    if (typeof template !== "string" || key === "password") return [];
    return Buffer.from(withPassword(template, password)).toString("base64") === stored ? [] : key;
  });
  if (stale.length > 0) {
    return `The Secret ${credentialsName(name)} differs from the spec in ${stale.sort().join(", ")}. A server keeps its first user and database; if the spec is right, remove those keys (never password) to have them filled again`;
  }
  if (envFrom.length === 0) return undefined;
  return `envFrom cannot set ${env.map((variable) => variable.name).join(", ")}: to change these, set them in env`;
}

/** The login's Secret, with no data. The provider fills it once, so the password is never among the desired objects. */
function loginOf(plan: Plan, workload: Workload): KubeObject[] {
  const { name, credentials, volumes = [] } = workload;
  if (!credentials) return [];
  const template = JSON.stringify(credentials, Object.keys(credentials).sort());
  const metadata = {
    ...plan.metadata(credentialsName(name), { [WORKLOAD_LABEL]: name, [CREDENTIALS_LABEL]: "true" }),
    annotations: { [CREDENTIALS_TEMPLATE_ANNOTATION]: template },
  };
  // A login lasts as long as any data that it may open.
  const opensLastingData = volumes.some((volume) => outlastsEnvironment(plan, volume)) || hasFormerData(plan, workload);
  return [plan.withReclaimPolicy({ ...SECRET, metadata, type: "Opaque" }, opensLastingData ? "Retain" : "Delete")];
}

/** A workload's Services, volume claims and login Secret. */
export const companionsOf = (plan: Plan, workload: Workload): KubeObject[] => [
  serviceOf(plan, workload),
  ...(workload.aliases ?? []).map((alias) => serviceOf(plan, workload, alias)),
  ...volumeClaimsOf(plan, workload),
  ...loginOf(plan, workload),
];
