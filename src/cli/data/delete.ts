/** `data delete`: removes kept data that nothing uses. The provisioner removes its folder. */
import { Fault } from "../../api/fault.ts";
import type { Kube } from "../../kube/client.ts";
import { VOLUME_CLAIMS, type VolumeClaim, VOLUMES } from "../../kube/resources.ts";
import { unlessForbidden } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { printable, report, waitUntilNone } from "../output.ts";
import { withPrompter } from "../prompt.ts";
import type { DeleteOptions } from "./commands.ts";
import { type Kept, readKept } from "./kept.ts";

const refusal = (problem: string, remedy: string): Fault =>
  new Fault({ reason: "DataNotDeleted", problem: printable(problem), remedy });

export function chooseKept(all: readonly Kept[], name: string, namespace: string, mayForget = false): Kept {
  const found = all.find((each) => each.name === name || each.name === `${namespace}/${name}`);
  if (!found) throw refusal(`No kept data is named ${name}`, "take a name from `kubectl devenv data list`");
  const { usedBy, isOutOfReach, node, host } = found;
  if (usedBy.length > 0) {
    throw refusal(
      `${found.name} is used by ${usedBy.join(", ")}`,
      "take that out of the Claim first, or start it empty with `data reset`",
    );
  }
  if (!isOutOfReach || mayForget) return found;
  const remedy = `run \`kubectl devenv wipe ${host ?? "HOST"} --node ${node} --delete-data\`, and then this command with --forget`;
  throw refusal(`${found.name} is on a host that the node ${node} has left`, remedy);
}

/** Gives the PersistentVolume that is to go. */
async function remove(kube: Kube, { object, isOutOfReach }: Kept): Promise<string | undefined> {
  const { kind, metadata } = object;
  if (kind === VOLUME_CLAIMS.kind) {
    await kube.delete(VOLUME_CLAIMS, metadata, { uid: metadata.uid });
    return (object as VolumeClaim).spec?.volumeName;
  }
  if (isOutOfReach) await kube.delete(VOLUMES, metadata, { uid: metadata.uid });
  else {
    // With its version, in case it has been bound again since it was listed.
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { persistentVolumeReclaimPolicy: "Delete" },
    };
    await kube.patch(VOLUMES, metadata, patch);
  }
  return metadata.name;
}

export const deleteData = (names: string[], options: DeleteOptions): Promise<void> =>
  withProject(options, async ({ kube, namespace }) => {
    const choose = async (): Promise<Kept[]> => {
      const all = await readKept(kube, namespace);
      return [...new Set(names.map((name) => chooseKept(all, name, namespace, options.forget)))];
    };
    for (const { name, size, state, host, node, isOutOfReach } of await choose()) {
      report(`${isOutOfReach ? "forget" : "delete"}   ${name} (${size}, ${state}, on ${host ?? node ?? "no node"})`);
    }
    if (options.dryRun) return report("Nothing was changed (dry run).");
    if (!options.yes && !(await withPrompter((prompter) => prompter.confirm("Delete that?"))))
      throw new Error("Nothing was changed.");
    const going: string[] = [];
    // Chosen again, since something may have begun to use it while the question stood.
    for (const kept of await choose()) going.push((await remove(kube, kept)) ?? "");
    await waitUntilNone(async () => {
      const left = (await unlessForbidden(kube.list(VOLUMES))) ?? [];
      return left
        .filter(({ metadata }) => going.includes(metadata.name))
        .map(({ metadata }) => `the volume ${metadata.name} to be deleted`);
    }, options.timeout);
    report("Deleted.");
  });
