// A first join on a host that another cluster has used.
import { expect, test } from "vitest";
import { INSTALL_CONFIG_MAP } from "../../../src/api/kept.ts";
import { CONFIG_MAPS, VOLUMES } from "../../../src/kube/resources.ts";
import { World } from "./fake/world.ts";

const OLD = "devenv-a-0ld0ld00-data";
const volume = {
  ...{ environment: "shop", namespace: "alice", claimName: "db-data", size: "1Gi", accessModes: ["ReadWriteOnce"] },
  ...{ node: "a", folder: "/var/local-path-provisioner/pvc-1", workloads: [{ name: "db", login: { password: "p1" } }] },
};

async function usedHost(agent: "joined" | "cut-off" | "left", lineage: string, changes: object = {}) {
  const world = await World.create();
  world.kube.put(CONFIG_MAPS, {
    metadata: { namespace: "kube-system", name: INSTALL_CONFIG_MAP },
    data: { lineage: "mine" },
  });
  const host = world.addHost();
  const record = { format: 1, lineage, volumes: [{ ...volume, ...changes }] };
  const label = "devenv.crossplane.io/node=a-0ld0ld00";
  host.volumes.set(OLD, { label, holdsData: true, former: { agent, folders: ["kind/pvc-1"], record } });
  const state = () => ({
    agent: host.volumes.get(OLD)?.former?.agent,
    adopted: host.volumes.get("devenv-a-c1-data")?.adopted,
    volumes: world.kube.all(VOLUMES).map(({ spec }) => `${spec.claimRef?.name} ${spec.hostPath?.path}`),
  });
  return { world, host, state };
}

const TAKEN = { adopted: ["kind/pvc-1"], volumes: [`db-data ${volume.folder}`] };

test.each([
  ["cut-off", "mine", undefined, TAKEN],
  ["left", "mine", undefined, TAKEN],
  ["cut-off", "theirs", true, TAKEN],
  ["joined", "mine", undefined, { agent: "joined", volumes: [] }],
  ["joined", "theirs", true, { agent: "joined", volumes: [] }],
  ["cut-off", "theirs", false, { agent: "cut-off", volumes: [] }],
  ["cut-off", "mine", false, { agent: "left", volumes: [] }],
] as const)(
  "an agent that is %s, of a lineage that is %s, with adoptData %s",
  async (agent, lineage, adoptData, after) => {
    const { world, host, state } = await usedHost(agent, lineage);
    await world.add("a", host, { adoptData });
    await world.untilWell("a");
    expect(state()).toEqual(after);
    expect(host.agent.config?.kept).toEqual({ format: 1, lineage: "mine", volumes: after === TAKEN ? [volume] : [] });
  },
);

test("a cluster that may only be asleep keeps its data until the user says otherwise", async () => {
  const { world, host, state } = await usedHost("cut-off", "theirs");
  await world.add("a", host);
  await world.untilFault("a", "DataLeftBehind");
  expect([state(), host.agents.size]).toEqual([{ agent: "cut-off", volumes: [] }, 0]);
  world.edit("a", { adoptData: true });
  await world.untilWell("a");
  expect(state()).toEqual(TAKEN);
});

test("a dead cluster's agent frees its port, also on a host whose Docker was stopped", async () => {
  const { world, host, state } = await usedHost("cut-off", "mine");
  host.docker = "stopped";
  await world.add("a", host, { tunnel: { port: 51820 } });
  await world.untilWell("a");
  expect(state()).toEqual(TAKEN);
});

test.each([{ folder: "/etc" }, { folder: "/var/local-path-provisioner/.." }, { environment: "other" }])(
  "a record with %j makes no volume",
  async (changes) => {
    const { world, host, state } = await usedHost("left", "mine", changes);
    await world.add("a", host);
    await world.untilWell("a");
    expect(state()).toEqual({ agent: "left", volumes: [] });
  },
);

test("the data is taken wherever the provider dies", async () => {
  for (let effects = 1; effects <= 12; effects++) {
    const { world, host, state } = await usedHost("cut-off", "mine");
    let left = effects;
    world.afterEffect = () => void (--left === 0 && world.killProvider());
    await world.add("a", host);
    await world.until(() => expect(left).toBeLessThanOrEqual(0));
    await world.restartProvider();
    await world.untilWell("a");
    expect(state(), `after ${effects} effects`).toEqual(TAKEN);
    world.killProvider();
  }
});
