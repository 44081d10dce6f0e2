/** Finds environments in a cluster: Claims, and XRs that have none. */
import { CLAIM_KIND, type EnvironmentSpec, type NodeSpec } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { environmentId } from "../../api/names.ts";
import type { NodeJoinObservation, NodeJoinParameters } from "../../api/node-join.ts";
import type { EnvironmentStatus } from "../../api/status.ts";
import { hasCode, type Key, type Kube, type KubeObject, type Resource } from "../../kube/client.ts";
import { OWN_KINDS } from "../../kube/own-kinds.ts";
import { EVENTS, type KubeEvent, type StatusCondition } from "../../kube/resources.ts";
import { ignoring, qualifiedName } from "./kinds.ts";

export type SshSpec = NonNullable<NodeSpec["ssh"]>;
export type WrittenSsh = Omit<SshSpec, "jump"> & { jump?: Partial<SshSpec["jump"]> };

/** As people write them, without the defaults. */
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

/** For what a user whose rights end at a namespace can do without. */
export const unlessForbidden = <T>(call: Promise<T>): Promise<T | undefined> => call.catch(ignoring(403));

/** In every namespace if none is given. */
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

/** The one of that name, or with no name the only one. */
export function choose<T extends { metadata: Key }>(all: readonly T[], name: string | undefined, where: string): T {
  const [first, second] = named(all, name);
  if (!first) throw notFound(all, name, where);
  if (!second) return first;
  const names = named(all, name).map(qualifiedName);
  throw new Fault({
    reason: "EnvironmentNotFound",
    problem: `There are several environments in ${where}: ${names.join(", ")}`,
    remedy: "choose one with --env and -n",
  });
}

/** Undefined if they may not be read. Those about a cluster-scoped object are kept in the default namespace. */
export const eventsAbout = (kube: Kube, { metadata }: KubeObject): Promise<KubeEvent[] | undefined> =>
  unlessForbidden(
    kube.list(EVENTS, {
      namespace: metadata.namespace ?? "default",
      fieldSelector: `involvedObject.uid=${metadata.uid}`,
    }),
  );

export const idOf = (environment: Environment): string =>
  environmentId(environment.metadata.name, namespaceOf(environment));
