/** `exec`: finds a workload's pod, and leaves the terminal to kubectl. */
import { isatty } from "node:tty";
import { PODS } from "../../kube/resources.ts";
import { currentPods } from "../../kube/workloads.ts";
import { withoutRelays } from "../cluster/logs.ts";
import { isServing } from "../cluster/pods.ts";
import { placeHere, withProject } from "../cluster/project-folder.ts";
import { findWorkload, notRunning } from "../cluster/workloads.ts";
import { runProcess } from "../tools/foreground.ts";
import type { ExecOptions } from "./commands.ts";

export const exec = (name: string, command: string[], options: ExecOptions): Promise<void> =>
  withProject(options, async (cluster) => {
    const { kube, namespace } = cluster;
    const workload = await findWorkload(cluster, name);
    const pods = await kube.list(PODS, withoutRelays(workload.selection));
    const running = pods.filter(({ metadata, status }) => status?.phase === "Running" && !metadata.deletionTimestamp);
    const newest = currentPods(running);
    const pod = newest.find(isServing) ?? newest[0];
    if (!pod) throw notRunning(workload);
    const { kubeconfig } = (await placeHere(options)) ?? options;
    const flags = [
      ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []),
      ...(kube.context === "inCluster" ? [] : [`--context=${kube.context}`]),
      ...[
        `--namespace=${namespace}`,
        `--container=${options.container ?? name}`,
        "--stdin",
        `--tty=${isatty(0) && isatty(1)}`,
      ],
    ];
    const words = command.length > 0 ? command : ["sh"];
    process.exitCode = await runProcess(["kubectl", "exec", pod.metadata.name, ...flags, "--", ...words], process.env);
  });
