/** What the API server would refuse in the objects of a workload, told in terms of the workload's own fields. */
import type { FieldError, FieldPath } from "../../api/validate.ts";
import type { WorkloadSpec } from "../../api/workload.ts";
import { qualifiedName, storageSize, subdomain } from "../kubernetes/formats.ts";
import { checkAs } from "../kubernetes/objects.ts";
import { checked } from "../kubernetes/rule.ts";
import { podOf, type PodSpec } from "../workloads/pod.ts";
import type { Workload } from "../workloads/preset.ts";
import { invalid, type Refusal } from "./refusal.ts";

/** The workload's field that a field of its pod comes from. */
function fromPod(written: WorkloadSpec, pod: PodSpec, path: FieldPath): FieldPath {
  const [field, index, ...rest] = path;
  if (field === "securityContext") return ["podSecurityContext", ...path.slice(1)];
  if (field !== "containers" && field !== "initContainers") return path;
  if (field === "containers" && index === 0) return rest;
  // By name, because a preset may add containers, and a Job's sidecars are among its init containers.
  const name = pod[field]?.[Number(index)]?.name;
  for (const list of ["initContainers", "sidecars"] as const) {
    const own = written[list]?.findIndex((container) => container.name === name) ?? -1;
    if (own >= 0) return [list, own, ...rest];
  }
  return ["preset", ...path];
}

/** Translates an index in a merged list to the one in the user's file, since a preset's entries come first. */
function asWritten(workload: Workload, written: WorkloadSpec, path: FieldPath): FieldPath {
  const [list, index, ...rest] = path;
  if ((list !== "env" && list !== "volumes" && list !== "volumeMounts") || index === undefined) return path;
  const keyOf = (entry?: { name: string; mountPath?: string }): string | undefined => entry?.mountPath ?? entry?.name;
  const key = keyOf(workload[list]?.[Number(index)]);
  const own = written[list]?.findIndex((entry) => keyOf(entry) === key) ?? -1;
  return own < 0 ? ["preset", ...path] : [list, own, ...rest];
}

function* checkBesidePod({ volumes = [], ports = [], podLabels, podAnnotations }: Workload): Iterable<FieldError> {
  for (const [index, { storage }] of volumes.entries()) {
    if (!storage) continue;
    const { size, storageClassName } = storage;
    yield* checked(["volumes", index, "storage", "size"], size, storageSize);
    if (storageClassName)
      yield* checked(["volumes", index, "storage", "storageClassName"], storageClassName, subdomain);
  }
  for (const [index, { appProtocol }] of ports.entries()) {
    if (appProtocol !== undefined) yield* checked(["ports", index, "appProtocol"], appProtocol, qualifiedName);
  }
  if (!podLabels && !podAnnotations) return;
  for (const error of checkAs("meta/v1/ObjectMeta", { labels: podLabels, annotations: podAnnotations })) {
    const [field, ...rest] = error.path;
    yield { ...error, path: [field === "labels" ? "podLabels" : "podAnnotations", ...rest] };
  }
}

/** `workload` is `written` with its preset merged in. */
export function checkWorkloadObjects(workload: Workload, written: WorkloadSpec): Refusal[] {
  // A workload with an unknown preset has no image, and is refused for the preset.
  if (workload.image === undefined) return [];
  const pod = podOf(workload);
  const inPod = checkAs("v1/PodSpec", pod).map((error) => ({ ...error, path: fromPod(written, pod, error.path) }));
  const refusals = [...inPod, ...checkBesidePod(workload)].map((error) =>
    invalid({ ...error, path: asWritten(workload, written, error.path) }),
  );
  // A preset's containers copy the workload's fields, and would repeat its mistakes.
  const own = refusals.filter(({ path }) => path[0] !== "preset");
  return own.length > 0 ? own : refusals;
}
