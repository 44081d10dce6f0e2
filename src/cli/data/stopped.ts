/** Stops a workload as `run` does, with a pod in its place that mounts its volumes. It starts again even if the command is killed. */
import { Fault } from "../../api/fault.ts";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { VOLUME_CHECK, WORKLOAD_LABEL } from "../../api/names.ts";
import { HOLDER_ANNOTATION, RELAY_LABEL, SWAP_LABEL } from "../../api/relay.ts";
import { type Draft, hasCode, type Key, type Kube } from "../../kube/client.ts";
import { hasEnded, type Lease, LEASES, type Pod, PODS, referenceTo, VOLUME_CLAIMS } from "../../kube/resources.ts";
import { idOf } from "../cluster/environments.ts";
import { podTrouble } from "../cluster/pods.ts";
import type { FoundWorkload } from "../cluster/workloads.ts";
import { waitUntilNone } from "../output.ts";
import { HOLDER, RENEW_MS, renewLease, takeLease } from "../relay/hold.ts";
import { uniqueName } from "../relay/relay.ts";
import { VOLUMES_FOLDER } from "./archive.ts";

export interface ClaimedVolume {
  readonly name: string;
  readonly claimName: string;
}

/** The claims that a workload writes to. They are those whose marks its pod checks. */
export function claimedVolumes({ name, runner }: FoundWorkload): ClaimedVolume[] {
  const { volumes = [], initContainers } = runner.spec?.template.spec ?? {};
  const checked = initContainers?.find((each) => each.name === VOLUME_CHECK)?.volumeMounts ?? [];
  const found = volumes.flatMap(({ name, persistentVolumeClaim: claim }) =>
    claim && checked.some((mount) => mount.name === name) ? { name, claimName: claim.claimName } : [],
  );
  if (found.length > 0) return found;
  const problem = `The workload ${name} writes to no \`storage\` volume or other claim`;
  throw new Fault({ reason: "NoStoredData", problem, remedy: "name one that does" });
}

function helperPod(workload: FoundWorkload, lease: Lease, isBound: boolean): Draft<Pod> {
  const { name, runner, environment } = workload;
  const {
    initContainers,
    nodeSelector,
    affinity,
    tolerations = [],
    imagePullSecrets,
  } = runner.spec?.template.spec ?? {};
  const volumes = claimedVolumes(workload);
  const container = {
    name: "files",
    // The nodes have it already.
    image: initContainers?.find((each) => each.name === VOLUME_CHECK)?.image,
    command: ["sleep", "inf"],
    workingDir: "/data",
    securityContext: { runAsUser: 0 },
    resources: { limits: { cpu: "1", memory: "128Mi" }, requests: { cpu: "0", memory: "0" } },
    volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/data/${VOLUMES_FOLDER}/${name}` })),
  };
  return {
    metadata: {
      name: uniqueName(lease.metadata.name),
      namespace: lease.metadata.namespace,
      // Without the environment's label, no Service selects it.
      labels: { [RELAY_LABEL]: "true", [SWAP_LABEL]: idOf(environment), [WORKLOAD_LABEL]: name },
      annotations: { [HOLDER_ANNOTATION]: `${HOLDER}, for its data` },
      ownerReferences: [{ ...referenceTo(lease), controller: true }],
    },
    spec: {
      // A volume that exists decides the node, even one that has left the workload's scope.
      ...(!isBound && { nodeSelector, affinity: { nodeAffinity: affinity?.nodeAffinity } }),
      tolerations: [...tolerations, { key: ENVIRONMENT_LABEL, value: idOf(environment) }],
      ...{
        imagePullSecrets,
        automountServiceAccountToken: false,
        terminationGracePeriodSeconds: 0,
        restartPolicy: "Never",
      },
      containers: [container],
      volumes: volumes.map(({ name, claimName }) => ({ name, persistentVolumeClaim: { claimName } })),
    },
  };
}

export async function whileStopped<T>(
  kube: Kube,
  workload: FoundWorkload,
  { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
  work: (pod: Key) => Promise<T>,
): Promise<T> {
  const { namespace } = workload.selection;
  const names = claimedVolumes(workload).map(({ claimName }) => claimName);
  const claims = await Promise.all(names.map((name) => kube.get(VOLUME_CLAIMS, { namespace, name })));
  const lease = await takeLease(kube, { namespace, name: `devenv-data-${workload.name}` }, workload.name);
  const renewing = setInterval(() => void renewLease(kube, lease).catch(() => undefined), RENEW_MS);
  const draft = helperPod(
    workload,
    lease,
    claims.every((claim) => claim?.spec?.volumeName),
  );
  try {
    const { metadata } = await kube.create(PODS, draft).catch((cause: unknown) => {
      if (!hasCode(cause, 403)) throw cause;
      const problem = `The cluster refuses the pod that would read and write the files: ${cause.message}`;
      throw new Fault({
        reason: "TransferFailed",
        problem,
        remedy: "ask for the right to run a pod as root in this namespace",
        cause,
      });
    });
    await waitUntilNone(async () => {
      signal.throwIfAborted();
      const users = (await kube.list(PODS, { namespace })).filter(({ spec }) =>
        spec?.volumes?.some(({ persistentVolumeClaim: claim }) => claim && names.includes(claim.claimName)),
      );
      const own = users.find((pod) => pod.metadata.uid === metadata.uid);
      const stopping = users
        .filter((pod) => pod !== own && !hasEnded(pod))
        .map((pod) => `the pod ${pod.metadata.name} to stop`);
      const trouble = own && podTrouble(own);
      return own?.status?.phase === "Running"
        ? stopping
        : [...stopping, `a pod at the volume${trouble ? ` (${trouble})` : ""}`];
    }, timeoutMs);
    return await work(metadata);
  } finally {
    clearInterval(renewing);
    // The Lease expires if this fails.
    await kube.delete(PODS, draft.metadata).catch(() => undefined);
    await kube.delete(LEASES, lease.metadata, { uid: lease.metadata.uid }).catch(() => undefined);
  }
}
