/** Reads from the cluster what a workload's main container is given. */
import { availableParallelism, hostname, totalmem } from "node:os";
import { configReferences, type PodSpec as ComposedPod } from "../../compose/workloads/pod.ts";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS, type ContainerSpec, type PodSpec, SECRETS } from "../../kube/resources.ts";
import type { FoundWorkload } from "../cluster/workloads.ts";
import { say } from "../output.ts";
import { type Container, type Variables, variablesOf } from "./container.ts";

export function mainContainer({ name, runner }: FoundWorkload): { pod: PodSpec; spec: ContainerSpec } {
  const pod = runner.spec?.template.spec ?? { containers: [] };
  return { pod, spec: pod.containers.find((each) => each.name === name) ?? { name } };
}

export async function readContainer(kube: Kube, workload: FoundWorkload): Promise<Container> {
  const { pod, spec } = mainContainer(workload);
  const { namespace = "" } = workload.selection;
  const volumes = pod.volumes?.filter(({ name }) => spec.volumeMounts?.some((mount) => mount.name === name));
  const references = configReferences({ containers: [spec], volumes } as ComposedPod);
  const distinct = new Map(references.map((reference) => [`${reference.kind}/${reference.name}`, reference]));
  const found = await Promise.all(
    [...distinct.values()].map(({ kind, name }) =>
      kube.get(kind === "Secret" ? SECRETS : CONFIG_MAPS, { namespace, name }),
    ),
  );
  const machine = { name: hostname(), cpu: availableParallelism(), memory: totalmem() };
  const { metadata } = workload.runner.spec?.template ?? {};
  return { namespace, metadata, pod, spec, sources: found.flatMap((each) => each ?? []), machine };
}

/** These say where things are on one machine, so the container's would break a program on another. */
const OF_THE_MACHINE = /^(PATH|HOME|USER|LOGNAME|SHELL|PWD|TMPDIR|JAVA_HOME|XDG_\w+|(DY)?LD_\w+)$/;

/** The container's variables that a process on this machine can take. */
export function variablesForProcess(container: Container): Variables {
  const all = [...variablesOf(container)];
  const left = all.filter(([name, value]) => OF_THE_MACHINE.test(name) || value.includes("\0"));
  if (left.length > 0) say(`Left as they are on this machine: ${left.map(([name]) => name).join(", ")}.`);
  return new Map(all.filter((entry) => !left.includes(entry)));
}
