// What a preset's stored data asks of its server: the image that wrote it, and a step before each start.
import { credentialsName, PREPARE_DATA } from "../../api/names.ts";
import type { Deployment } from "../../kube/resources.ts";
import { isUpdated } from "../../kube/workloads.ts";
import { DEPLOYMENT, keyFor, keyOf, SECRET, VOLUME_CLAIM, type KubeObject, type ObjectType } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { claimNamesOf } from "../volumes/claims.ts";
import { isJob, type Workload } from "../workloads/preset.ts";
import { hasLastingVolume } from "./server.ts";

const PRESET = "devenv.crossplane.io/preset";
const IMAGE = "devenv.crossplane.io/image";

export interface Fitted {
  readonly workload: Workload;
  /** Writes the data's image on an object of the workload, if it is one that remembers it. */
  readonly remember: (object: KubeObject) => KubeObject;
}

/** Its own claims remember the image. A volume that is not ours cannot, so the login and the Deployment do. */
function imageRecordsOf(workload: Workload): [ObjectType, string][] {
  const [{ name, credentials }, claims] = [workload, claimNamesOf(workload)];
  if (claims.length > 0) return claims.map((claim) => [VOLUME_CLAIM, claim]);
  return [[DEPLOYMENT, name], ...(credentials ? [[SECRET, credentialsName(name)] as [ObjectType, string]] : [])];
}

/** Whether the workload's own image has opened the data. One that never does, a typo perhaps, is not remembered. */
function hasServed(plan: Plan, { name, image }: Workload): boolean {
  const deployment = plan.observed<Deployment>(DEPLOYMENT, name);
  if (!deployment?.status?.availableReplicas || !isUpdated(deployment)) return false;
  return deployment.spec?.template.spec?.containers[0]?.image === image;
}

function withImage(plan: Plan, workload: Workload): Fitted {
  const { spec, preset } = workload.origin ?? {};
  const unchanged = { workload, remember: (object: KubeObject) => object };
  if (!preset?.pinnedImage || spec?.preset === undefined) return unchanged;
  const using = (image: string): Workload => ({ ...workload, image: spec.image ?? image });
  if (!hasLastingVolume(workload)) return { ...unchanged, workload: using(preset.pinnedImage) };

  const places = imageRecordsOf(workload);
  const existing = places.flatMap(([type, name]) => plan.existing(type, name) ?? []);
  const noted = existing.map(({ metadata }) => metadata.annotations).find((notes) => notes?.[PRESET] === spec.preset);
  // Data that remembers no image was written by the preset's floating tag, which may be newer than the pinned one.
  const before = noted?.[IMAGE] ?? (existing.length > 0 ? preset.image : preset.pinnedImage);
  const notes = { [PRESET]: spec.preset, [IMAGE]: spec.image && hasServed(plan, workload) ? spec.image : before };
  const keys = places.map(([type, name]) => keyFor(type, name));
  return {
    workload: using(before),
    remember: (object) =>
      keys.includes(keyOf(object))
        ? { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...notes } } }
        : object,
  };
}

function withPreparation(workload: Workload): Workload {
  const { origin, image, initContainers = [] } = workload;
  const command = origin?.server?.prepare?.(workload, origin);
  if (!command || image === undefined) return workload;
  // The main container's, so that it sees the same files as the same user, and whatever admits one admits both.
  const { imagePullPolicy, env, envFrom, resources, securityContext, volumeMounts } = workload;
  const same = { image, imagePullPolicy, env, envFrom, resources, securityContext, volumeMounts };
  return { ...workload, initContainers: [...initContainers, { name: PREPARE_DATA, command, ...same }] };
}

/** A Job is left as it is, because any change to its pod would run it again. */
export function fitToData(plan: Plan, workload: Workload): Fitted {
  if (isJob(workload)) return { workload, remember: (object) => object };
  const fitted = withImage(plan, workload);
  return { ...fitted, workload: withPreparation(fitted.workload) };
}
