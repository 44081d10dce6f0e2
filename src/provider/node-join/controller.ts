import type { NodeJoinObservation, NodeJoinParameters } from "../../api/node-join.ts";
import { SshShell } from "../../host/shell.ts";
import type { Controller, ProviderContext } from "../managed/controller.ts";
import { KeptVolumes } from "../volumes/records.ts";
import { Connections, type OpenShell } from "./access/connections.ts";
import { EnvironmentKeys } from "./access/environment-keys.ts";
import { Cluster } from "./cluster/cluster.ts";
import { Execution, type Fleet } from "./execute.ts";
import { Network } from "./fleet/network.ts";
import { orphaned, Records } from "./fleet/records.ts";
import { requeueOnChange } from "./fleet/triggers.ts";
import { AgentImages } from "./agent-image.ts";
import { NODE_JOINS } from "./types.ts";

/** Long enough to install Docker and send the image over a slow line. */
const PASS_TIMEOUT_MS = 45 * 60_000;

export function nodeJoinController(
  { kube, clock, log, namespace }: ProviderContext,
  openShell: OpenShell = (login, onHostKey) => SshShell.open(login, onHostKey),
): Controller<NodeJoinParameters, NodeJoinObservation> {
  const records = new Records(kube, namespace, log);
  const connections = new Connections(openShell, clock);
  const keys = new EnvironmentKeys(kube, records, openShell);
  const images = new AgentImages(process.env.AGENT_IMAGE);
  // Only the leader watches the cluster, and the loop starts no pass before `start` has ended.
  let fleet: Fleet;
  return {
    resource: NODE_JOINS,
    passTimeoutMs: PASS_TIMEOUT_MS,
    async start(requeue, signal) {
      const cluster = new Cluster(kube, clock);
      const network = new Network(kube, cluster, records, log);
      const kept = new KeptVolumes(kube, namespace);
      await Promise.all([cluster.start(), records.start(), kept.synced]);
      await network.start(signal);
      fleet = { kube, clock, cluster, network, records, connections, keys, images, kept };
      kept.onChange((_, nodes) =>
        nodes.flatMap((node) => records.get(node)?.owner ?? []).forEach((owner) => requeue(owner)),
      );
      requeueOnChange(fleet.cluster, network, records, requeue);
    },
    connect: (pass) => Promise.resolve(new Execution(fleet, pass)),
    async release({ metadata }) {
      for (const record of records.list().filter(({ owner }) => owner === metadata.name)) {
        connections.close(record.name);
        await (record.place ? records.save(orphaned(record)) : records.remove(record.name));
      }
    },
  };
}
