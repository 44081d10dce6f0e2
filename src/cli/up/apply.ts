/** Writes a project's namespace, Secrets and Claim. */
import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../api/fault.ts";
import { ENVIRONMENT_LABEL, REVISION_ANNOTATION } from "../../api/labels.ts";
import { digest, environmentId } from "../../api/names.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import { NAMESPACES, type Secret, SECRETS } from "../../kube/resources.ts";
import { CLAIMS, unlessForbidden, type WrittenSpec } from "../cluster/environments.ts";
import type { Spec } from "../import/draft.ts";
import { filledFrom } from "../import/write.ts";
import { PROJECT_LABEL } from "./record.ts";
import type { Project } from "./source.ts";

const MANAGER = "kubectl-devenv-up";
const INPUTS_ANNOTATION = "devenv.crossplane.io/inputs";

export async function provideNamespace(kube: Kube, name: string): Promise<void> {
  const isMissing = await unlessForbidden(kube.get(NAMESPACES, { name }).then((found) => !found));
  if (!isMissing) return;
  await kube.create(NAMESPACES, { metadata: { name } }).catch((error: unknown) => {
    if (!hasCode(error, 409)) throw error;
  });
}

/** Gives what tells this version of the Secret from any other, and nothing of its values. */
async function applySecret(kube: Kube, { name: project, namespace }: Key, secret: Secret): Promise<unknown> {
  const { name, labels, annotations } = secret.metadata;
  const metadata = { name, namespace, annotations, labels: { ...labels, [PROJECT_LABEL]: project } };
  const found = await kube.get(SECRETS, metadata);
  if (!found || found.metadata.labels?.[PROJECT_LABEL] === project) {
    return (await kube.apply(SECRETS, { ...secret, metadata }, { fieldManager: MANAGER })).metadata.resourceVersion;
  }
  if (isDeepStrictEqual(found.data, secret.data)) return found.metadata.resourceVersion;
  const problem = `The Secret ${namespace}/${name} has other values, and \`up\` did not make it`;
  throw new Fault({ reason: "NameTaken", problem, remedy: "delete it, or choose another namespace with -n" });
}

export const applySecrets = (kube: Kube, claim: Key, secrets: readonly Secret[]): Promise<[string, unknown][]> =>
  Promise.all(secrets.map(async (secret) => [secret.metadata.name, await applySecret(kube, claim, secret)]));

export const secretsApplied = (kube: Kube, { name, namespace }: Key): Promise<Secret[]> =>
  kube.list(SECRETS, { namespace, labelSelector: `${PROJECT_LABEL}=${name}` });

/** Deletes these Secrets, except those that `stillWanted` names anywhere. */
export async function deleteUnnamed(
  kube: Kube,
  secrets: readonly Secret[],
  stillWanted: unknown,
  onDeleted?: (name: string) => void,
): Promise<void> {
  const text = JSON.stringify(stillWanted);
  for (const { metadata } of secrets) {
    if (text.includes(JSON.stringify(metadata.name))) continue;
    await kube.delete(SECRETS, metadata, { uid: metadata.uid });
    onDeleted?.(metadata.name);
  }
}

/** Selects an environment's objects. */
export const ownedBy = ({ name, namespace = "" }: Key): string =>
  `${ENVIRONMENT_LABEL}=${environmentId(name, namespace)}`;

export const hostsIn = ({ ssh, nodes }: Spec): WrittenSpec => ({ ssh, nodes });

/**
 * A Compose project's migration is often a mounted file, so its Job runs again when what it reads has changed.
 * In a Claim, only a Job that has the annotation does.
 */
export function withJobsFollowingFiles(
  spec: Spec,
  secretVersions: ReadonlyMap<string, unknown>,
  { isClaim = false, secrets = [] }: Partial<Pick<Project, "isClaim" | "secrets">> = {},
): Spec {
  const filled = filledFrom(secrets, spec).workloads;
  const workloads = spec.workloads?.map((workload, at) => {
    const { restartPolicy = "Always", volumes = [], envFrom = [], podAnnotations = {} } = filled?.[at] ?? workload;
    if (restartPolicy === "Always" || (isClaim && !(INPUTS_ANNOTATION in podAnnotations))) return workload;
    const names = [
      ...volumes.map(({ configMap, secret }) => configMap?.name ?? secret?.secretName),
      ...envFrom.map(({ secretRef }) => secretRef?.name),
    ];
    const contents = names.map(
      (name = "") => secretVersions.get(name) ?? spec.manifests?.find(({ metadata }) => metadata.name === name),
    );
    return { ...workload, podAnnotations: { ...podAnnotations, [INPUTS_ANNOTATION]: digest(contents) } };
  });
  return { ...spec, workloads };
}

/** Applies all but the hosts, and gives the revision to wait for. */
export async function applyClaim(kube: Kube, { metadata, secrets, isClaim }: Project, wanted: Spec): Promise<string> {
  const versions = new Map(await applySecrets(kube, metadata, secrets));
  const { ssh, nodes, ...spec } = withJobsFollowingFiles(wanted, versions, { isClaim, secrets });
  // Crossplane does not watch Secrets, so a change to one must change the Claim too.
  const revision = digest([wanted, [...versions]]);
  const annotations = { ...metadata.annotations, [REVISION_ANNOTATION]: revision };
  await kube.apply(CLAIMS, { metadata: { ...metadata, annotations }, spec }, { fieldManager: MANAGER });
  return revision;
}
