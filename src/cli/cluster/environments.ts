/** Connects to a cluster, and finds its environments: Claims, and XRs that have no Claim. */
import { EDIT_ROLE, VIEW_ROLE } from "../../api/access.ts";
import { CLAIM_KIND, type EnvironmentSpec, type NodeSpec } from "../../api/environment.ts";
import { Fault, messageOf } from "../../api/fault.ts";
import { environmentId } from "../../api/names.ts";
import type { NodeJoinObservation, NodeJoinParameters } from "../../api/node-join.ts";
import type { EnvironmentStatus } from "../../api/status.ts";
import { hasCode, type Key, type Kube, type KubeObject, type Resource } from "../../kube/client.ts";
import { type Connection, connectKube } from "../../kube/connect.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import { EVENTS, type KubeEvent, type StatusCondition } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import type { ClusterOptions } from "../options.ts";

export interface Cluster {
  readonly kube: Connection;
  /** From `--namespace`, or else the context's. */
  readonly namespace: string;
  /** The API server's, such as v1.34.3. */
  readonly version: string;
}

/** Runs a command against the cluster that the flags choose, once it is known to answer. */
export async function withCluster<T>(options: ClusterOptions, command: (cluster: Cluster) => Promise<T>): Promise<T> {
  const kube = connectKube({ kubeconfig: options.kubeconfig, context: options.context });
  try {
    const { gitVersion } = (await kube.request("GET", "/version").catch((cause: unknown) => {
      const problem = `Cannot use the cluster of context ${kube.context} at ${kube.server} (${messageOf(cause)})`;
      const remedy = "check `kubectl get nodes`, or choose another cluster with --context";
      throw new Fault({ reason: "ClusterUnreachable", problem, remedy, cause });
    })) as { gitVersion: string };
    return await command({ kube, namespace: options.namespace ?? kube.namespace, version: gitVersion });
  } catch (cause) {
    // RBAC, quotas and admission policies all answer 403 Forbidden. Only the message tells them apart.
    if (!hasCode(cause, 403) || !cause.message.includes('resource "devenvironments"')) throw cause;
    const remedy = `ask an administrator to bind the ClusterRole ${EDIT_ROLE} to you, or ${VIEW_ROLE} for reading`;
    throw new Fault({ reason: "ClaimsForbidden", problem: cause.message, remedy, cause });
  } finally {
    kube.close();
  }
}

export type SshSpec = NonNullable<NodeSpec["ssh"]>;
export type WrittenSsh = Omit<SshSpec, "jump"> & { jump?: Partial<SshSpec["jump"]> };

/** A node as it is written in a Claim, without the defaults. */
export type WrittenNode = Partial<Omit<NodeSpec, "ssh">> & { name: string; ssh?: WrittenSsh };
export interface WrittenSpec extends Pick<EnvironmentSpec, "namespace"> {
  ssh?: WrittenSsh;
  nodes?: WrittenNode[];
}

export interface NodeJoin extends KubeObject {
  spec?: { forProvider: NodeJoinParameters; providerConfigRef?: { name: string } };
  status?: { atProvider?: NodeJoinObservation; conditions?: StatusCondition[]; observedGeneration?: number };
}

export const NODE_JOINS: Resource<NodeJoin> = OWN_KINDS.nodeJoins;

export interface Environment extends KubeObject {
  spec?: WrittenSpec & { claimRef?: Key };
  status?: EnvironmentStatus & { conditions?: StatusCondition[] };
}

export const CLAIMS: Resource<Environment> = OWN_KINDS.claims;
export const COMPOSITES: Resource<Environment> = OWN_KINDS.composites;

export const resourceOf = ({ kind }: Environment): Resource<Environment> => (kind === CLAIM_KIND ? CLAIMS : COMPOSITES);
export const namespaceOf = ({ metadata, spec }: Environment): string => metadata.namespace ?? spec?.namespace ?? "";

/** Undefined if RBAC forbids the call. For reads that a user with rights in only one namespace can do without. */
export const unlessForbidden = <T>(call: Promise<T>): Promise<T | undefined> =>
  call.catch((error: unknown) => (hasCode(error, 403) ? undefined : Promise.reject(error as Error)));

/** The Claims and unclaimed XRs of a namespace, or of every namespace if none is given. */
export async function listEnvironments(kube: Kube, namespace?: string): Promise<Environment[]> {
  const lists = Promise.all([kube.list(CLAIMS, { namespace }), unlessForbidden(kube.list(COMPOSITES))]);
  const [claims, composites = []] = await lists.catch((cause: unknown) => {
    if (!hasCode(cause, 404)) throw cause;
    const problem = `This cluster does not know the kind ${CLAIM_KIND}`;
    throw new Fault({ reason: "NotInstalled", problem, remedy: "run `kubectl devenv install`", cause });
  });
  const unclaimed = composites.filter(({ spec }) => !spec?.claimRef && (!namespace || spec?.namespace === namespace));
  return [...claims, ...unclaimed];
}

export const named = <T extends { metadata: Key }>(all: readonly T[], name: string | undefined): T[] =>
  all.filter(({ metadata }) => name === undefined || metadata.name === name);

export function notFound(all: readonly { metadata: Key }[], name: string | undefined, where: string): Fault {
  const names = [...new Set(all.map(({ metadata }) => metadata.name))].join(", ");
  return new Fault({
    reason: "EnvironmentNotFound",
    problem: `There is no environment ${name ? `${name} ` : ""}in ${where}`,
    remedy: names ? `name one of ${names}` : "look elsewhere, or start one by giving `node add` an --env",
  });
}

/** The environment of that name, or the only one if no name is given. `where` is for the error. */
export function choose<T extends { metadata: Key }>(all: readonly T[], name: string | undefined, where: string): T {
  const [first, second] = named(all, name);
  if (!first) throw notFound(all, name, where);
  if (!second) return first;
  const names = named(all, name).map(({ metadata }) => keyText(metadata));
  throw new Fault({
    reason: "EnvironmentNotFound",
    problem: `There are several environments in ${where}: ${names.join(", ")}`,
    remedy: "choose one with --env and -n",
  });
}

/** The environment of that name in a namespace, or with no name the only one there. */
export const findEnvironment = async (kube: Kube, namespace: string, name?: string): Promise<Environment> =>
  choose(await listEnvironments(kube, namespace), name, `the namespace ${namespace}`);

/** An object's Events, or undefined if RBAC forbids them. A cluster-scoped object's are in the default namespace. */
export const eventsAbout = (kube: Kube, { metadata }: KubeObject): Promise<KubeEvent[] | undefined> =>
  unlessForbidden(
    kube.list(EVENTS, {
      namespace: metadata.namespace ?? "default",
      fieldSelector: `involvedObject.uid=${metadata.uid}`,
    }),
  );

export const idOf = (environment: Environment): string =>
  environmentId(environment.metadata.name, namespaceOf(environment));

/** What a command that keeps polling says when a read fails. */
export const cannotRead = (error: unknown): string => `Cannot read the cluster, and trying again: ${messageOf(error)}`;
