/** All the data that is kept: environments' claims, the copies that moves have left, and the volumes of deleted namespaces. */
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { formatBytes } from "../../api/quantity.ts";
import {
  BYTES_ANNOTATION,
  COPY_LABEL,
  COPY_OF_LABEL,
  HOST_ANNOTATION,
  HOST_KEY_ANNOTATION,
} from "../../api/volume-move.ts";
import { sortedBy, sortedSet } from "../../compose/objects.ts";
import type { Kube, KubeObject, Resource } from "../../kube/client.ts";
import {
  type Deployment,
  DEPLOYMENTS,
  hasEnded,
  isHome,
  type Job,
  JOBS,
  type Node,
  NODES,
  nodesOfVolume,
} from "../../kube/resources.ts";
import {
  type PersistentVolume,
  type Pod,
  PODS,
  VOLUME_CLAIMS,
  type VolumeClaim,
  VOLUMES,
} from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { selectedNode } from "../../kube/volumes.ts";
import { NODE_JOINS, type NodeJoin, unlessForbidden } from "../cluster/environments.ts";

export interface Kept {
  /** `namespace/claim`, or a PersistentVolume's name. */
  readonly name: string;
  readonly environment?: string;
  /** What a copy takes on disk, or else what was asked for. */
  readonly size?: string;
  readonly node?: string;
  readonly host?: string;
  readonly usedBy: readonly string[];
  readonly state: string;
  /** Its node has left, or is now on another host. */
  readonly isOutOfReach: boolean;
  readonly object: VolumeClaim | PersistentVolume;
}

export interface Sources {
  readonly claims: readonly VolumeClaim[];
  readonly volumes: readonly PersistentVolume[];
  readonly users: readonly (Pod | Deployment | Job)[];
  /** Undefined if they may not be read. */
  readonly nodes?: readonly Node[];
  readonly joins: readonly NodeJoin[];
}

const COPIES: Record<string, string> = { old: "old copy", partial: "unfinished copy" };

export function keptData({ claims, volumes, users, nodes, joins }: Sources): Kept[] {
  function placed(
    node: string | undefined,
    notes: Record<string, string> = {},
  ): Pick<Kept, "node" | "host" | "isOutOfReach"> {
    const found = nodes?.find(({ metadata }) => metadata.name === node);
    const { host: present, hostKey } = joins.find(({ metadata }) => metadata.name === node)?.status?.atProvider ?? {};
    const earlier = hostKey && hostKey === notes[HOST_KEY_ANNOTATION] ? undefined : notes[HOST_ANNOTATION];
    const host = earlier ?? present ?? (found && isHome(found) ? "home" : undefined);
    return { node, host, isOutOfReach: !!node && !!nodes && (!found || (present ?? host) !== host) };
  }
  const usersOf = new Map<string, string[]>();
  for (const user of users) {
    const { kind, metadata } = user;
    const pod =
      kind === PODS.kind ? (hasEnded(user) ? undefined : (user as Pod).spec) : (user as Deployment).spec?.template.spec;
    const name = metadata.labels?.[WORKLOAD_LABEL] ?? `${kind.toLowerCase()}/${metadata.name}`;
    for (const { persistentVolumeClaim: claim } of pod?.volumes ?? []) {
      const key = claim && keyText({ namespace: metadata.namespace, name: claim.claimName });
      if (key) usersOf.set(key, [...(usersOf.get(key) ?? []), name]);
    }
  }
  const ofClaims = claims.map((object): Kept => {
    const { metadata, spec } = object;
    const usedBy = sortedSet(usersOf.get(keyText(metadata)));
    const state = usedBy.length > 0 ? `used by ${usedBy.join(", ")}` : "not used";
    const size = spec?.resources?.requests?.storage?.toString();
    return {
      name: keyText(metadata),
      environment: metadata.labels?.[ENVIRONMENT_LABEL],
      size,
      ...placed(selectedNode(object)),
      usedBy,
      state,
      object,
    };
  });
  const ofVolumes = volumes.flatMap((object): Kept[] => {
    const {
      metadata: { name, labels = {}, annotations = {} },
      spec,
      status,
    } = object;
    const [role, environment = labels[ENVIRONMENT_LABEL]] = [labels[COPY_LABEL], labels[COPY_OF_LABEL]];
    if (environment === undefined || status?.phase === "Bound" || !spec.claimRef) return [];
    const bytes = annotations[BYTES_ANNOTATION];
    const size = bytes ? formatBytes(Number(bytes)) : spec.capacity?.storage?.toString();
    const isMoving = role !== undefined && !Object.hasOwn(COPIES, role);
    const what =
      role === undefined ? "left by the deleted claim" : isMoving ? `${role} of a move of` : `${COPIES[role]} of`;
    const where = placed(nodesOfVolume(object)[0], annotations);
    return [
      {
        name,
        environment,
        size,
        ...where,
        usedBy: isMoving ? ["a move"] : [],
        state: `${what} ${keyText(spec.claimRef)}`,
        object,
      },
    ];
  });
  return sortedBy(
    [...ofClaims, ...ofVolumes],
    ({ environment, state, name }) => `${environment} ${Number(!name.includes("/"))} ${state} ${name}`,
  );
}

/** Of the whole cluster, or of the namespace for whoever may read no more. */
export async function readKept(kube: Kube, namespace: string): Promise<Kept[]> {
  const everywhere = async <T extends KubeObject>(kind: Resource<T>, labelSelector?: string): Promise<T[]> =>
    (await unlessForbidden(kube.list(kind, { labelSelector }))) ?? kube.list(kind, { namespace, labelSelector });
  const [claims, volumes = [], nodes, joins = [], ...users] = await Promise.all([
    everywhere(VOLUME_CLAIMS, ENVIRONMENT_LABEL),
    unlessForbidden(kube.list(VOLUMES)),
    unlessForbidden(kube.list(NODES)),
    unlessForbidden(kube.list(NODE_JOINS)),
    everywhere(PODS),
    everywhere(DEPLOYMENTS),
    everywhere(JOBS),
  ]);
  return keptData({ claims, volumes, nodes, joins, users: users.flat() });
}
