/**
 * Keeps a workload from starting on an empty folder in place of its data. An init container marks each volume at its
 * first use. A ConfigMap records that it has, and from then on the init container fails wherever the mark is missing.
 */
import { ADOPTED_ANNOTATION } from "../../api/kept.ts";
import { RESET_ANNOTATION } from "../../api/labels.ts";
import { digest, marksName, VOLUME_CHECK, WORKLOAD_LABEL } from "../../api/names.ts";
import { type Deployment, hasEnded, type Pod, type VolumeClaim } from "../../kube/resources.ts";
import { CONFIG_MAP, DEPLOYMENT, isRecord, VOLUME_CLAIM, type KubeObject } from "../objects.ts";
import type { Plan } from "../plan.ts";
import { failed, type Health, waiting } from "../report.ts";
import { podsOf } from "../workloads/diagnose.ts";
import type { PodContainer } from "../workloads/pod.ts";
import type { Workload } from "../workloads/preset.ts";
import { CHECK_VOLUMES } from "./check-volumes.generated.ts";
import { awaitedVolume, formerVolume, isUnbound, outlastsEnvironment } from "./claims.ts";
import type { WrittenVolume } from "./writers.ts";

/**
 * What the check asks of a folder. `new` passes any, `filled` one that is marked or not empty, and `marked` only one
 * that is marked. `pending` passes none, because its claim has not been seen yet.
 */
type Expected = "pending" | "new" | "filled" | "marked";

export interface Marks {
  readonly record: KubeObject;
  readonly check: PodContainer;
  /** Why the workload must not make its first start. `unsurveyed` are nodes whose hosts have not been looked at yet. */
  held(unsurveyed: readonly string[]): Health | undefined;
  /** Set when the check has failed. */
  missing(): Health | undefined;
}

const ROOT = "/volumes";
const NOBODY = 65534;

function checkOf(workload: Workload, volumes: readonly WrittenVolume[], image: string): PodContainer {
  const { name, resources, securityContext: own, podSecurityContext } = workload;
  const { runAsUser, runAsNonRoot } = { ...podSecurityContext, ...own };
  return {
    name: VOLUME_CHECK,
    image,
    command: ["sh", "-c", CHECK_VOLUMES, VOLUME_CHECK, ROOT, "/dev/termination-log"],
    args: volumes.flatMap(({ volume, folder }, index) => [volume.name, digest(folder), `$(RECORD_${index})`]),
    // The kubelet reads these at each start, so a change of the record restarts nothing.
    env: volumes.map(({ volume }, index) => ({
      name: `RECORD_${index}`,
      valueFrom: { configMapKeyRef: { name: marksName(name), key: volume.name } },
    })),
    volumeMounts: volumes.map(({ volume }) => ({ name: volume.name, mountPath: `${ROOT}/${volume.name}` })),
    // These are the main container's, so that a quota or a Pod Security level that admits one admits both.
    resources,
    securityContext: runAsNonRoot && runAsUser === undefined ? { ...own, runAsUser: NOBODY } : own,
  };
}

/** The lines `<volume> <found>:<token>` of a pod's latest check. Undefined until one has ended. */
function reportOf({ status }: Pod): string[] | undefined {
  const check = status?.initContainerStatuses?.find(({ name }) => name === VOLUME_CHECK);
  return (check?.state?.terminated ?? check?.lastState?.terminated)?.message?.split("\n");
}

/** What to expect of a volume that is older than its record. It must hold files, unless it is in use right now. */
function expectedOfUnrecorded(plan: Plan, { name, preset }: Workload, claimName: string): Expected {
  const { spec, status } = plan.observed<Deployment>(DEPLOYMENT, name) ?? {};
  const mounted = spec?.template?.spec?.volumes?.some((each) => each.persistentVolumeClaim?.claimName === claimName);
  // A preset's server always writes files, so if it is down its volume must not be empty.
  const inUse = preset === undefined ? spec?.replicas : status?.availableReplicas;
  return mounted && inUse ? "new" : "filled";
}

export function marksOf(
  plan: Plan,
  workload: Workload,
  written: readonly WrittenVolume[],
  image: string,
): Marks | undefined {
  // A shared host path may be a different folder on each node.
  const volumes = written.filter(({ claimName, shared }) => claimName !== undefined || !shared);
  if (volumes.length === 0) return undefined;
  const name = marksName(workload.name);
  const stored = plan.existing(CONFIG_MAP, name);
  const before = isRecord(stored?.data) ? stored.data : {};
  const reset = stored?.metadata.annotations?.[RESET_ANNOTATION];
  const podThatFound = (line: string): Pod | undefined =>
    podsOf(plan, workload.name).find((pod) => reportOf(pod)?.includes(line));

  function expectedOf({ volume, claimName }: WrittenVolume, claim: VolumeClaim | undefined, token: string): Expected {
    if (claimName !== undefined && !claim && !plan.world.assumeReady) {
      plan.polling ||= !volume.storage;
      return "pending";
    }
    // A user may fill a folder of their own from a backup, which has no mark.
    const strictest = volume.storage ? "marked" : "filled";
    const was = (expected: Expected): boolean => before[volume.name] === `${expected}:${token}`;
    if (was("marked") || was(strictest) || podThatFound(`${volume.name} marked:${token}`)) return strictest;
    if (was("filled") || podThatFound(`${volume.name} filled:${token}`)) return "filled";
    if (claim?.metadata.annotations?.[ADOPTED_ANNOTATION] !== undefined && reset === undefined) return "filled";
    if (volume.storage && claim?.spec?.volumeName && before[volume.name] === undefined && reset === undefined) {
      return expectedOfUnrecorded(plan, workload, claim.metadata.name);
    }
    plan.polling ||= podsOf(plan, workload.name).some((pod) => pod.spec?.nodeName && !hasEnded(pod) && !reportOf(pod));
    return "new";
  }

  const data = { ...before };
  const records = volumes.map((written) => {
    const claim =
      written.claimName === undefined ? undefined : plan.existing<VolumeClaim>(VOLUME_CLAIM, written.claimName);
    // The token changes when the claim is made again or the user resets it, which voids all earlier records.
    const [key, token] = [written.volume.name, digest([written.folder, claim?.metadata.uid, reset])];
    data[key] = `${expectedOf(written, claim, token)}:${token}`;
    return { key, token };
  });
  const metadata = plan.metadata(name, { [WORKLOAD_LABEL]: workload.name });
  const lasts = volumes.some(({ volume }) => outlastsEnvironment(plan, volume));
  const startEmpty = `start empty with kubectl devenv data reset ${workload.name} -n ${plan.namespace}`;
  return {
    record: plan.withReclaimPolicy({ ...CONFIG_MAP, metadata, data }, lasts ? "Retain" : "Delete"),
    check: checkOf(workload, volumes, image),
    held(unsurveyed) {
      const awaited = reset === undefined ? awaitedVolume(plan, workload) : undefined;
      if (awaited) return awaited;
      const former = reset === undefined ? formerVolume(plan, volumes) : undefined;
      const isNew = volumes.some(({ claimName }) => claimName !== undefined && isUnbound(plan, claimName));
      if (!former)
        return isNew && unsurveyed.length > 0
          ? waiting(`${unsurveyed.join(", ")}, which may have its earlier data`)
          : undefined;
      const problem = `The namespace ${plan.namespace} was made again, and the earlier data is still in ${former.description}`;
      return failed({ reason: "DataLeftBehind", problem, remedy: `bind that volume again, or ${startEmpty}` });
    },
    missing() {
      for (const { key, token } of records) {
        const node = podThatFound(`${key} missing:${token}`)?.spec?.nodeName;
        if (node === undefined) continue;
        const problem = `The data of its volume ${key} is not on the node ${node}, which has another host or has lost its Docker volume`;
        return failed({ reason: "DataMissing", problem, remedy: `bring back the host that has it, or ${startEmpty}` });
      }
      return undefined;
    },
  };
}
