/** `logs`: what the workloads' containers have written. */
import { messageOf } from "../../api/fault.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { sortedBy } from "../../compose/objects.ts";
import { PODS } from "../../kube/resources.ts";
import { statusesOf } from "../../kube/workloads.ts";
import { listEnvironments, notFound } from "../cluster/environments.ts";
import { followLogs, logLines, logPrinter, withoutRelays } from "../cluster/logs.ts";
import { withProject } from "../cluster/project-folder.ts";
import { environmentOf, workloadsOf } from "../cluster/workloads.ts";
import { printable, say } from "../output.ts";
import type { LogsOptions } from "./commands.ts";

export const logs = (names: string[], options: LogsOptions): Promise<void> =>
  withProject(options, async ({ kube, namespace }) => {
    const all = await listEnvironments(kube, namespace);
    if (all.length === 0) throw notFound(all, undefined, `the namespace ${namespace}`);
    for (const name of names) environmentOf(all, name, namespace);
    const shown = names.length > 0 ? names : all.flatMap(workloadsOf);
    for (const { name, runBy } of all.flatMap(({ status }) => status?.workloads ?? [])) {
      if (runBy && shown.includes(name)) say(printable(`${name} is run by ${runBy}, and writes to that terminal.`));
    }
    const selection = {
      namespace,
      labelSelector: names.length > 0 ? `${WORKLOAD_LABEL} in (${names.join()})` : WORKLOAD_LABEL,
    };
    const { follow, previous, since } = options;
    const query = { previous, sinceSeconds: since && Math.ceil(since / 1000) };
    const show = logPrinter(shown);
    // Also before following, since a watch would wait out a refusal.
    const pods = await kube.list(PODS, withoutRelays(selection));
    if (follow) return followLogs(kube, selection, query, show);

    const containers = sortedBy(
      pods,
      ({ metadata }) => `${metadata.labels?.[WORKLOAD_LABEL]} ${metadata.creationTimestamp}`,
    )
      .flatMap((pod) => statusesOf(pod).map((container) => ({ pod, ...container })))
      .filter(({ containerID, lastState }) => (previous ? lastState?.terminated : containerID));
    if (containers.length === 0) say(`No container has ${previous ? "restarted" : "started"}.`);
    for (const { pod, name } of containers) {
      try {
        for await (const line of logLines(kube, pod, { ...query, container: name })) await show(pod, name, line);
      } catch (error) {
        // One node that is down does not hide the others' logs.
        say(printable(`error: Cannot read the log of ${name} in the pod ${pod.metadata.name}: ${messageOf(error)}`));
        process.exitCode = 1;
      }
    }
  });
