// Fits a preset's server to its stored data: it keeps the image that wrote the data, and prepares it before a start.
import { ADOPTED_ANNOTATION as ADOPTED, IMAGE_ANNOTATION as IMAGE } from "../../api/kept.ts";
import { credentialsName, PREPARE_DATA } from "../../api/names.ts";
import type { Deployment } from "../../kube/resources.ts";
import { isUpdated } from "../../kube/workloads.ts";
import { DEPLOYMENT, keyFor, keyOf, SECRET, VOLUME_CLAIM, type KubeObject, type ObjectType } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { claimNamesOf } from "../volumes/claims.ts";
import { isJob, type Workload } from "../workloads/preset.ts";
import { hasLastingVolume } from "./server.ts";

const PRESET = "devenv.crossplane.io/preset";
/** Set once the image of an adopted volume has been taken over. */
const NOTED = "devenv.crossplane.io/adoption-noted";

export interface Fitted {
  readonly workload: Workload;
  /** Annotates an object of the workload with the data's image, if it is one of those that record it. */
  readonly remember: (object: KubeObject) => KubeObject;
}

/** The objects that record the data's image: the workload's own claims, or else its Deployment and login. */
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
  const adopted = existing.map(({ metadata }) => metadata.annotations).find((notes) => notes?.[ADOPTED]);
  const inherited = adopted?.[NOTED] === undefined ? adopted?.[ADOPTED] : undefined;
  const before = inherited ?? noted?.[IMAGE] ?? (existing.length > 0 ? preset.image : preset.pinnedImage);
  const notes = {
    [PRESET]: spec.preset,
    [IMAGE]: spec.image && hasServed(plan, workload) ? spec.image : before,
    ...(adopted && { [NOTED]: "true" }),
  };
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
  // These are the main container's, so that it sees the same files as the same user, and is admitted alike.
  const { imagePullPolicy, env, envFrom, resources, securityContext, volumeMounts } = workload;
  const same = { image, imagePullPolicy, env, envFrom, resources, securityContext, volumeMounts };
  return { ...workload, initContainers: [...initContainers, { name: PREPARE_DATA, command, ...same }] };
}

/** Chooses a workload's image and prepares its data. A Job is left alone, because any change would run it again. */
export function fitToData(plan: Plan, workload: Workload): Fitted {
  if (isJob(workload)) return { workload, remember: (object) => object };
  const fitted = withImage(plan, workload);
  return { ...fitted, workload: withPreparation(fitted.workload) };
}
