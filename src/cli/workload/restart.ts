/** `restart`: replaces a workload's pods as `kubectl rollout restart` does, or has its Job made again. */
import { Fault } from "../../api/fault.ts";
import { waitFor } from "../../async/wait.ts";
import { conditionOf, type Deployment, DEPLOYMENTS, JOBS } from "../../kube/resources.ts";
import { isRolledOut } from "../../kube/workloads.ts";
import { withProject } from "../cluster/project-folder.ts";
import { findWorkload, notRunning } from "../cluster/workloads.ts";
import { report } from "../output.ts";
import type { RestartOptions } from "./commands.ts";

export const restart = (name: string, options: RestartOptions): Promise<void> =>
  withProject(options, async (cluster) => {
    const { kube } = cluster;
    const workload = await findWorkload(cluster, name);
    const { kind, metadata, spec } = workload.runner as Deployment;
    const isJob = kind === JOBS.kind;
    if (spec?.replicas === 0 || workload.environment.status?.suspended) throw notRunning(workload);
    if (isJob) await kube.delete(JOBS, metadata, { uid: metadata.uid, propagationPolicy: "Foreground" });
    else {
      const annotations = { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() };
      await kube.patch(DEPLOYMENTS, metadata, { spec: { template: { metadata: { annotations } } } });
    }

    async function isDone(): Promise<boolean> {
      if (!isJob) return (await kube.list(DEPLOYMENTS, workload.selection)).some(isRolledOut);
      const job = (await kube.list(JOBS, workload.selection)).find((each) => each.metadata.uid !== metadata.uid);
      if (conditionOf(job, "Failed")?.status !== "True") return conditionOf(job, "Complete")?.status === "True";
      throw new Fault({
        reason: "JobFailed",
        problem: `${name} has failed`,
        remedy: `read \`kubectl devenv logs ${name}\``,
      });
    }
    if (await waitFor(isDone, { intervalMs: 300, timeoutMs: options.timeout })) return report(`Restarted ${name}.`);
    const problem = `Gave up waiting for ${name}, though the work goes on`;
    throw new Fault({
      reason: "EnvironmentTimedOut",
      problem,
      remedy: "see `kubectl devenv status`, or give a longer --timeout",
    });
  });
