/** What a first join does about the agents and the data that earlier clusters have left on its host. */
import { Fault } from "../../../api/fault.ts";
import { type KeptFolder, onDataVolume } from "../../../api/kept.ts";
import { hostNames } from "../../../host/container.ts";
import type { FormerNode } from "../../../host/facts.ts";
import type { Reached } from "../situation.ts";
import type { ApplyTools } from "./step.ts";

/** The host wrote this record, so it can name only its own folders, and only for this environment. */
const foldersOf = ({ node, record }: FormerNode, { name, parameters }: Reached): KeptFolder[] =>
  record.volumes.flatMap(({ folder = "", ...kept }) =>
    node === name && kept.environment === parameters.environment && onDataVolume(folder)
      ? { ...kept, node, folder }
      : [],
  );

/** Pure: the former nodes whose agents are to go, with the folders to take from each. */
export function planTakeOver(situation: Reached): { former: FormerNode; folders: KeptFolder[] }[] {
  const { cluster, host, login, parameters, record } = situation;
  const { adoptData } = parameters;
  const cutOff = record?.software ? [] : (host.facts.survey?.formerNodes ?? []).filter((each) => !each.reachesCluster);
  return cutOff.flatMap((former) => {
    const folders = adoptData === false ? [] : foldersOf(former, situation);
    // A cluster that does not answer may only be asleep. It is gone if this one has taken its place.
    const isGone = cluster.lineage !== undefined && former.record.lineage === cluster.lineage;
    if (isGone || (adoptData && former.node === situation.name)) return { former, folders };
    if (folders.length === 0) return [];
    throw new Fault({
      reason: "DataLeftBehind",
      problem: `${login.host} has ${folders.map(({ claimName }) => claimName).join(", ")} of this environment from another cluster, which does not answer but may still exist`,
      remedy:
        "set adoptData on the node: true to take the data from that cluster, or false to leave it and start empty",
    });
  });
}

export async function takeOver({ now, host, learn, event, recreateVolume }: ApplyTools): Promise<void> {
  const planned = planTakeOver(now()).filter(({ former, folders }) => former.hasAgent || folders.length > 0);
  for (const { former, folders } of planned) {
    const names = hostNames(former.node, former.clusterId);
    // Its pods stop first, so that no folder is taken from under a writer.
    await host.removeAgent("Retain", names);
    if (former.hasAgent) event("Normal", "AgentRemoved", `Removed ${names.container}, an earlier cluster's agent`);
    if (folders.length === 0) continue;
    // Before the folders move, because their record moves with them and is then not found again.
    for (const folder of folders) await recreateVolume(folder);
    const paths = folders.flatMap(({ folder }) => onDataVolume(folder) ?? []);
    await host.adoptData(names.dataVolume, now().names.dataVolume, paths);
    event(
      "Normal",
      "DataAdopted",
      `Took ${folders.map(({ claimName }) => claimName).join(", ")} from an earlier cluster`,
    );
    for (const volume of await host.removeAgent("Retain", names))
      event("Normal", "DataRetained", `Other data stays on ${host.name}, in the Docker volume ${volume}`);
  }
  if (planned.length > 0) learn(await host.inspect("survey"));
}
