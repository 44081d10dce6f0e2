import { randomUUID } from "node:crypto";
import { Fault } from "../../api/fault.ts";
import { ENVIRONMENT_LABEL, RESET_ANNOTATION } from "../../api/labels.ts";
import { marksName, WORKLOAD_LABEL } from "../../api/names.ts";
import type { Kube, KubeObject } from "../../kube/client.ts";
import { CONFIG_MAPS, JOBS, PODS, VOLUME_CLAIMS } from "../../kube/resources.ts";
import { listEnvironments } from "../cluster/environments.ts";
import { nameOf } from "../cluster/kinds.ts";
import { withProject } from "../cluster/project-folder.ts";
import { describeVolume } from "../cluster/volumes.ts";
import { environmentOf } from "../cluster/workloads.ts";
import type { ResetOptions } from "./commands.ts";
import { report, waitUntilNone } from "../output.ts";
import { type Prompter, withPrompter } from "../prompt.ts";

export async function resetWorkload(
  kube: Kube,
  { name: workload, namespace }: { name: string; namespace: string },
  options: ResetOptions,
  prompter: Prompter,
): Promise<void> {
  const { status } = environmentOf(await listEnvironments(kube, namespace), workload, namespace, options.env);
  const record = await kube.get(CONFIG_MAPS, { name: marksName(workload), namespace });
  const isRetained = (object: KubeObject): boolean => status?.retained?.includes(nameOf(object)) === true;
  if (!record || isRetained(record) || record.metadata.labels?.[ENVIRONMENT_LABEL] !== status?.environment) {
    const problem = `The workload ${workload} writes to no lasting volume`;
    throw new Fault({ reason: "NoStoredData", problem, remedy: "name one that does" });
  }
  const own = { namespace, labelSelector: `${ENVIRONMENT_LABEL}=${status?.environment},${WORKLOAD_LABEL}=${workload}` };
  const claims = (await kube.list(VOLUME_CLAIMS, own)).filter((claim) => !isRetained(claim));
  const claimNames = new Set(claims.map(({ metadata }) => metadata.name));
  // Any pod that mounts a claim keeps it from being deleted.
  const pods = async (): Promise<KubeObject[]> =>
    (await kube.list(PODS, { namespace })).filter(
      ({ metadata, spec }) =>
        metadata.labels?.[WORKLOAD_LABEL] === workload ||
        spec?.volumes?.some(({ persistentVolumeClaim: claim }) => claim && claimNames.has(claim.claimName)),
    );

  for (const claim of claims) report(`delete   ${describeVolume(claim)}`);
  if (claims.length === 0) report("keep     its volumes, which are your own, and accept them as they are now");
  for (const { metadata } of await pods()) report(`stop     the pod ${metadata.name}`);
  if (options.dryRun) return report("Nothing was changed (dry run).");
  if (!options.yes && !(await prompter.confirm(`Reset ${workload} in namespace ${namespace}?`))) {
    throw new Error("Nothing was changed.");
  }

  for (const { metadata } of claims) await kube.delete(VOLUME_CLAIMS, metadata, { uid: metadata.uid });
  // Listed now, so that the pods which take their place are left alone.
  const stopping = await pods();
  for (const { metadata } of await kube.list(JOBS, own)) {
    await kube.delete(JOBS, metadata, { propagationPolicy: "Background" });
  }
  for (const { metadata } of stopping) await kube.delete(PODS, metadata, { uid: metadata.uid });
  await kube.patch(CONFIG_MAPS, record.metadata, { metadata: { annotations: { [RESET_ANNOTATION]: randomUUID() } } });
  await waitUntilNone(async () => {
    const left = await kube.list(VOLUME_CLAIMS, own);
    return left
      .filter(({ metadata }) => claims.some((claim) => claim.metadata.uid === metadata.uid))
      .map(({ metadata }) => `the pods that use ${metadata.name} to stop`);
  }, options.timeout);
  report(`Reset ${workload}.`);
}

export const reset = (workload: string, options: ResetOptions): Promise<void> =>
  withProject(options, ({ kube, namespace }) =>
    withPrompter((prompter) => resetWorkload(kube, { name: workload, namespace }, options, prompter)),
  );
