import type { Manifest } from "../../api/environment.ts";
import { VOLUME_CHECK } from "../../api/names.ts";
import { writtenVolumes } from "../volumes/writers.ts";
import { isJob, type Workload } from "../workloads/preset.ts";
import { autoscales } from "../workloads/runner.ts";
import { within, type Refusal } from "./refusal.ts";

const IF_SAFE = "if the program is made for that, set shared: true on the volume";

/** `programs` has the first workload that runs each program on each folder. */
function* checkWriter(
  workload: Workload,
  manifests: readonly Manifest[],
  programs: Map<string, string>,
): Iterable<Refusal> {
  const { name, preset, image, command, args, replicas, initContainers = [], sidecars = [] } = workload;
  const written = writtenVolumes(workload, manifests);
  if (written.length > 0 && [workload, ...initContainers, ...sidecars].some((each) => each.name === VOLUME_CHECK)) {
    const problem = `has a container named ${VOLUME_CHECK}, as the one that checks its volumes is`;
    yield { reason: "DuplicateName", path: [], problem, remedy: "rename it" };
  }
  const exclusive = written.filter(({ shared }) => !shared);
  const [first] = exclusive;
  if (!first) return;
  const writers = `${preset === undefined ? "pods" : `${preset} servers`} on one stored volume, ${first.volume.name}`;
  const otherWays = `mount it read-only, or ${IF_SAFE}`;
  if (replicas > 1) {
    const problem = `would run ${replicas} ${writers}`;
    yield { reason: "InvalidSpec", path: ["replicas"], problem, remedy: `set it to 1, ${otherWays}` };
  } else if (manifests.some((manifest) => autoscales(manifest, name))) {
    const problem = `has a HorizontalPodAutoscaler, which would run several ${writers}`;
    yield { reason: "InvalidSpec", path: [], problem, remedy: `remove that, ${otherWays}` };
  }
  if (isJob(workload)) return;
  for (const { volume, folder, claimName, subPaths } of exclusive) {
    // A host path is another folder in another scope.
    const place = claimName === undefined ? [workload.scope, workload.nodeSelector] : [];
    const key = JSON.stringify([folder, subPaths, place, preset ?? [image, command, args]]);
    const twin = programs.get(key) ?? name;
    programs.set(key, twin);
    if (twin === name) continue;
    const problem = `has ${volume.name}, which the same program writes to in the workload ${twin}`;
    yield { reason: "InvalidSpec", path: ["volumes"], problem, remedy: `give each its own, or ${IF_SAFE}` };
  }
}

/** Refuses two copies of one program on one folder, which would corrupt its files. */
export function checkWriters(workloads: readonly Workload[], manifests: readonly Manifest[] = []): Refusal[] {
  const programs = new Map<string, string>();
  return workloads.flatMap((workload, index) =>
    within(
      { list: "workloads", name: workload.name },
      ["workloads", index],
      checkWriter(workload, manifests, programs),
    ),
  );
}
