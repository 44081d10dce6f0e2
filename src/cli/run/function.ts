/** Takes the place of a composition function. Crossplane would scale its pod up again, so its revision is paused meanwhile. */
import { Fault } from "../../api/fault.ts";
import { PAUSED_ANNOTATION, SWAP_LABEL } from "../../api/relay.ts";
import { waitFor } from "../../async/wait.ts";
import type { Kube } from "../../kube/client.ts";
import { conditionOf, controllerOf, DAEMON_SETS, type Deployment, DEPLOYMENTS } from "../../kube/resources.ts";
import { FUNCTION_REVISIONS, type FunctionRevision, PACKAGE_LABEL } from "../../kube/resources.ts";
import { SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { GATEWAY } from "../../mesh/plan.ts";

export const FUNCTION_PORT = 9443;
const PAUSE_TIMEOUT_MS = 30_000;

export interface FoundFunction {
  readonly revision: FunctionRevision;
  readonly deployment: Deployment;
  readonly relayImage?: string;
}

const impossible = (problem: string, remedy: string): Fault => new Fault({ reason: "RunImpossible", problem, remedy });

export async function findFunction(kube: Kube, name: string): Promise<FoundFunction> {
  const active = (await kube.list(FUNCTION_REVISIONS)).filter(({ spec }) => spec?.desiredState === "Active");
  const nameOf = ({ metadata }: FunctionRevision): string | undefined => metadata.labels?.[PACKAGE_LABEL];
  const revision = active.find((each) => nameOf(each) === name);
  if (!revision) throw impossible(`There is no Function ${name}`, `name one of ${active.map(nameOf).join(", ")}`);
  const { annotations, labels, uid } = revision.metadata;
  if (annotations?.[PAUSED_ANNOTATION] === "true" && !labels?.[SWAP_LABEL]) {
    throw impossible(`Someone has paused ${revision.metadata.name}`, `remove its annotation ${PAUSED_ANNOTATION}`);
  }
  const [deployments, gateway] = await Promise.all([
    kube.list(DEPLOYMENTS),
    kube.get(DAEMON_SETS, { namespace: SYSTEM_NAMESPACE, name: GATEWAY }),
  ]);
  const deployment = deployments.find((each) => controllerOf(each)?.uid === uid);
  if (!deployment) throw impossible(`The Function ${name} has not been installed yet`, "see `kubectl get functions`");
  return { revision, deployment, relayImage: gateway?.spec?.template.spec?.containers[0]?.image };
}

/** The provider undoes this once the relay's Lease is gone. */
export async function stopFunction(kube: Kube, { revision, deployment }: FoundFunction): Promise<void> {
  const metadata = { labels: { [SWAP_LABEL]: "true" }, annotations: { [PAUSED_ANNOTATION]: "true" } };
  await kube.patch(FUNCTION_REVISIONS, revision.metadata, { metadata });
  const hasPaused = async (): Promise<boolean> =>
    conditionOf(await kube.get(FUNCTION_REVISIONS, revision.metadata), "Synced")?.reason === "ReconcilePaused";
  if (!(await waitFor(hasPaused, { intervalMs: 200, timeoutMs: PAUSE_TIMEOUT_MS }))) {
    throw impossible("Crossplane does not answer", "see `kubectl devenv doctor`");
  }
  await kube.patch(DEPLOYMENTS, deployment.metadata, { spec: { replicas: 0 } });
}
