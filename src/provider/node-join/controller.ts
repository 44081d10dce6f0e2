import type { NodeJoinObservation, NodeJoinParameters } from "../../api/node-join.ts";
import type { Controller, ProviderContext } from "../managed/controller.ts";
import { AgentImages } from "./agent-image.ts";
import { Cluster } from "./cluster.ts";
import { JoinedHost } from "./external.ts";
import { Join, type Fleet } from "./join.ts";
import { Network } from "./network.ts";
import { RefusedPasswords } from "./refused-passwords.ts";
import { Rollout } from "./rollout.ts";
import { Shells } from "./shells.ts";
import { requeueOnChange } from "./triggers.ts";
import { NODE_JOINS, type NodeJoin } from "./types.ts";

/** Long enough to install Docker and send the image over a slow line. */
const PASS_TIMEOUT_MS = 45 * 60_000;

async function release({ network, shells, rollout }: Fleet, { metadata }: NodeJoin): Promise<void> {
  for (const record of network.records.list().filter(({ owner }) => owner === metadata.name)) {
    shells.close(record.name);
    await rollout.finished(record.name);
    if (!record.place) await network.records.remove(record.name);
    else {
      // An orphaned node stays in the mesh. Its credentials are kept only if its tunnel needs them.
      const { login } = record;
      const bare = { ...login, credentials: {}, jump: login.jump && { ...login.jump, credentials: {} } };
      const { owner, upgrading, ...kept } = record;
      await network.records.save({ ...kept, login: record.overSsh ? login : bare });
    }
  }
}

export function nodeJoinController(context: ProviderContext): Controller<NodeJoinParameters, NodeJoinObservation> {
  let started: Fleet | undefined;
  const fleet = (): Fleet => {
    if (!started) throw new Error("The NodeJoin controller has not been started");
    return started;
  };
  return {
    resource: NODE_JOINS,
    passTimeoutMs: PASS_TIMEOUT_MS,
    async start(requeue, signal) {
      const cluster = new Cluster(context.kube, context.clock);
      const network = new Network(context.kube, cluster, context.log, context.namespace);
      await cluster.start(signal);
      await network.start(signal);
      const images = new AgentImages(process.env.AGENT_IMAGE);
      const passwords = new RefusedPasswords(context.clock);
      started = {
        ...context,
        cluster,
        network,
        images,
        passwords,
        shells: new Shells(),
        rollout: new Rollout(network.records),
        requeue,
      };
      requeueOnChange(started);
    },
    connect: (pass) => Promise.resolve(new JoinedHost(new Join(fleet(), pass))),
    release: (resource) => release(fleet(), resource),
  };
}
