/** Finds a workload by its name. */
import { Fault } from "../../api/fault.ts";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { likelyName } from "../../api/validate.ts";
import type { Selection } from "../../kube/client.ts";
import { type Deployment, DEPLOYMENTS, type Job, JOBS } from "../../kube/resources.ts";
import { printable } from "../output.ts";
import { choose, type Cluster, type Environment, idOf, listEnvironments, namespaceOf } from "./environments.ts";

export const workloadsOf = ({ status }: Environment): string[] => status?.workloads?.map(({ name }) => name) ?? [];

/** The environment that has the workload. Workloads are named after their Services, so a namespace has at most one. */
export function environmentOf(
  all: readonly Environment[],
  workload: string,
  namespace: string,
  name?: string,
): Environment {
  const where = `namespace ${namespace}`;
  const candidates = name === undefined && all.length > 0 ? all : [choose(all, name, where)];
  const found = candidates.filter((environment) => workloadsOf(environment).includes(workload));
  if (found.length > 0) return choose(found, undefined, where);
  const likely = likelyName(workload, candidates.flatMap(workloadsOf));
  throw new Fault({
    reason: "WorkloadNotFound",
    problem: `There is no workload ${workload} in ${name ?? where}`,
    remedy: likely ? `name ${likely} instead` : "see `kubectl devenv status` for the names",
  });
}

export interface FoundWorkload {
  readonly name: string;
  readonly environment: Environment;
  /** Selects its objects and pods. */
  readonly selection: Selection;
  readonly runner: Deployment | Job;
  /** Who has a process in its place. */
  readonly runBy?: string;
}

export async function findWorkload({ kube, namespace }: Cluster, name: string): Promise<FoundWorkload> {
  const environment = environmentOf(await listEnvironments(kube, namespace), name, namespace);
  const labelSelector = `${ENVIRONMENT_LABEL}=${idOf(environment)},${WORKLOAD_LABEL}=${name}`;
  const selection = { namespace: namespaceOf(environment), labelSelector };
  const runners = (await Promise.all([kube.list(DEPLOYMENTS, selection), kube.list(JOBS, selection)])).flat();
  const runner = runners.find(({ metadata }) => !metadata.deletionTimestamp);
  const { runBy, message } = environment.status?.workloads?.find((each) => each.name === name) ?? {};
  if (runner) return { name, environment, selection, runner, runBy };
  const problem = `The workload ${name} has not been made yet${message ? ` (${message})` : ""}`;
  throw new Fault({ reason: "WorkloadNotRunning", problem, remedy: "see `kubectl devenv status`" });
}

export function notRunning({ name, runBy }: FoundWorkload): Fault {
  const problem = printable(runBy ? `${name} has no pod while it is run by ${runBy}` : `${name} has no running pod`);
  const remedy = runBy ? "end that `run` first" : "see `kubectl devenv status`";
  return new Fault({ reason: "WorkloadNotRunning", problem, remedy });
}
