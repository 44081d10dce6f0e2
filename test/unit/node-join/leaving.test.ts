// Moving and leaving, also when the provider dies or SSH is cut at any point.
import fc from "fast-check";
import { expect, test } from "vitest";
import { HOLDS_VOLUMES_ANNOTATION } from "../../../src/api/volume-move.ts";
import { KubeError } from "../../../src/kube/client.ts";
import { NODES, PODS, SECRETS, VOLUMES } from "../../../src/kube/resources.ts";
import { SIGNING_REQUESTS } from "../../../src/provider/node-join/cluster/certificate.ts";
import { NODE_JOINS } from "../../../src/provider/node-join/types.ts";
import { pause } from "./fake/host.ts";
import { imageOf, KEY_LINE, SSH_SECRET, World } from "./fake/world.ts";

const DATA = "devenv-a-c1-data";

test.each([
  ["Retain", [DATA]],
  ["Delete", []],
])("with %s, a node leaves %j of its stored data, and nothing else", async (reclaimPolicy, left) => {
  const world = await World.create();
  const [host] = await world.joined("a");
  host.volumes.get(DATA)!.holdsData = true;
  world.edit("a", { reclaimPolicy });
  await world.remove("a");
  world.expectGone("a");
  expect([host.contents, world.events("a").includes("DataRetained")]).toEqual([left, left.length > 0]);
});

test("a node's signing requests go with it, and another's stay", async () => {
  const world = await World.create();
  await world.joined("a");
  for (const name of ["a", "b"])
    world.kube.put(SIGNING_REQUESTS, { metadata: { name: `csr-${name}` }, spec: { username: `system:node:${name}` } });
  await world.remove("a");
  expect(world.kube.all(SIGNING_REQUESTS).map(({ metadata }) => metadata.name)).toEqual(["csr-b"]);
});

test("a pod that will not drain is named, and has stopped before it is deleted", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  world.kube.put(PODS, { metadata: { name: "db", namespace: "x" }, spec: { nodeName: "a" } });
  world.cluster.protectedPods.add("db");
  const runningAtDeletion: number[] = [];
  world.kube.intercept = ({ verb, kind }) =>
    verb === "delete" && kind === "Pod" && runningAtDeletion.push(host.live.length);
  await world.remove("a");
  expect([runningAtDeletion, world.kube.all(PODS)]).toEqual([[0], []]);
  expect(world.events("a")).toMatch(/DrainBlocked: .* x\/db/);
});

test("a node stays until the provisioner has removed a volume that is being deleted", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions: [{ values: ["a"] }] }] } };
  const claimRef = { namespace: "x", name: "gone", uid: "1" };
  world.kube.put(VOLUMES, {
    metadata: { name: "pv" },
    spec: { persistentVolumeReclaimPolicy: "Delete", claimRef, nodeAffinity },
  });
  await world.kube.delete(NODE_JOINS, { name: "a" });
  await world.pass(30);
  expect(host.live).toHaveLength(1);
  await world.kube.delete(VOLUMES, { name: "pv" });
  await world.until(() => world.expectGone("a"), 5);
});

test.each([
  ["its SSH Secret deleted first", (world: World) => world.kube.delete(SECRETS, SSH_SECRET)],
  ["Docker stopped", (world: World) => (world.hosts[0]!.docker = "stopped")],
  ["its Node deleted first", (world: World) => world.kube.delete(NODES, { name: "a" })],
])("with %s, a node still leaves nothing", async (_what, prepare) => {
  const world = await World.create();
  const [host] = await world.joined("a");
  await prepare(world);
  await world.remove("a");
  world.expectGone("a");
  expect(host.contents).toEqual([]);
});

test("a node whose new label the cluster refuses is still drained, and leaves", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  world.kube.put(PODS, { metadata: { name: "db", namespace: "x" }, spec: { nodeName: "a" } });
  const cordonedAtEviction: unknown[] = [];
  world.kube.intercept = ({ kind, name, body }) => {
    if (name.endsWith("/eviction")) cordonedAtEviction.push(world.node("a")?.spec?.unschedulable);
    if (kind === "Node" && JSON.stringify(body ?? {}).includes("gold")) throw new KubeError(422, "Invalid", "denied");
  };
  world.edit("a", { labels: { tier: "gold" } });
  await world.untilFault("a", "ProviderError");
  await world.remove("a");
  world.expectGone("a");
  expect([host.contents, cordonedAtEviction]).toEqual([[], [true]]);
});

test.each([true, false])("with the host dead, the cluster is cleaned at once (it comes back: %s)", async (returns) => {
  const world = await World.create();
  const [host] = await world.joined("a");
  host.power = false;
  await world.kube.delete(NODE_JOINS, { name: "a" });
  await world.until(() => expect([world.node("a"), world.peers()]).toEqual([undefined, []]), 30);
  await world.pass(60);
  host.power = returns;
  await world.until(() => world.expectGone("a"), 330);
  expect([host.contents.length === 0, /HostAbandoned.*devenv wipe/.test(world.events("a"))]).toEqual([
    returns,
    !returns,
  ]);
});

test("an orphaned node stays joined without its credentials, and a new NodeJoin takes it up as it is", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  world.kube.edit(NODE_JOINS, { name: "a" }, { spec: { deletionPolicy: "Orphan" } });
  await world.remove("a");
  expect([world.record("a")?.login.credentials, world.peers()]).toEqual([{}, ["a"]]);
  await world.add("a", host);
  await world.untilWell("a");
  expect(host.started).toHaveLength(1);
});

test("a node moves once the new host answers, and the old one keeps only its data", async () => {
  const world = await World.create();
  const [old] = await world.joined("a");
  old.volumes.get(DATA)!.holdsData = true;
  const next = world.addHost({ power: false });
  world.edit("a", { host: next.address, reclaimPolicy: "Delete" });
  await world.untilFault("a", "HostUnreachable");
  expect(old.live).toHaveLength(1);
  next.power = true;
  await world.until(() => expect(next.live).toHaveLength(1));
  await world.untilWell("a");
  expect([old.contents, world.status("a")?.hostKey]).toEqual([[DATA], next.hostKey]);
});

const holdsVolumes = (world: World, value: "true" | null) =>
  world.kube.edit(NODE_JOINS, { name: "a" }, { metadata: { annotations: { [HOLDS_VOLUMES_ANNOTATION]: value } } });

test.each(["running", "exited"])(
  "a node hands over its volumes before it goes back to a host whose old agent is %s",
  async (state) => {
    const world = await World.create();
    const [first] = await world.joined("a");
    const second = world.addHost();
    first.power = false;
    world.edit("a", { host: second.address });
    await world.until(() => expect(second.live).toHaveLength(1));
    await world.untilWell("a");

    holdsVolumes(world, "true");
    first.power = true;
    expect(first.agents.size).toBe(1);
    for (const { facts } of first.agents.values()) facts.State.Status = state;
    world.edit("a", { host: first.address });
    await world.until(() => expect(world.status("a")).toMatchObject({ host: second.address, nextHost: first.address }));
    expect(second.live).toHaveLength(1);

    holdsVolumes(world, null);
    await world.until(() => expect(second.live).toEqual([]));
    await world.untilWell("a");
    expect([first.live.length, world.status("a")?.host, world.status("a")?.nextHost]).toEqual([
      1,
      first.address,
      undefined,
    ]);
  },
);

test("a move that is called off during the drain leaves no cordon", async () => {
  const world = await World.create();
  const [old] = await world.joined("a");
  world.kube.put(PODS, { metadata: { name: "db", namespace: "x" }, spec: { nodeName: "a" } });
  world.cluster.protectedPods.add("db");
  world.edit("a", { host: world.addHost().address });
  await world.until(() => expect(world.node("a")?.spec?.unschedulable).toBe(true));
  world.edit("a", { host: old.address });
  await world.untilWell("a");
  expect([world.node("a")?.spec?.unschedulable, old.started.length]).toEqual([undefined, 1]);
});

test.each([0, 200, 400, 600, 800, 1000, 1500])(
  "a node that is renamed, with %d ms between, has no fault",
  async (ms) => {
    const world = await World.create();
    const [host] = await world.joined("old");
    await world.add("new", host, {}, { managementPolicies: [] });
    await world.kube.delete(NODE_JOINS, { name: "old" });
    await world.pass(ms / 1000);
    world.kube.edit(NODE_JOINS, { name: "new" }, { spec: { managementPolicies: ["*"] } });
    await world.untilWell("new");
    world.expectGone("old");
    expect(world.events("new")).not.toMatch(/Cannot/);
    await world.remove("new");
    expect(host.contents).toEqual([]);
  },
);

test("a node that leaves while another is starting on its host leaves that one the image", async () => {
  const world = await World.create();
  const [host] = await world.joined("old");
  host.before = async (script) => {
    if (script !== "start-agent") return;
    await world.kube.delete(NODE_JOINS, { name: "old" });
    while (world.nodeJoin("old")) await pause(1000);
  };
  await world.add("new", host);
  await world.untilWell("new");
  world.expectGone("old");
  expect(host.scripts.filter((script) => script === "load-image")).toHaveLength(1);
});

test("an image that goes just before the container is made is sent again, with no fault", async () => {
  const world = await World.create();
  const host = world.addHost();
  host.images.add(imageOf("one"));
  host.before = (script) => script === "start-agent" && !host.scripts.includes("load-image") && host.images.clear();
  await world.add("a", host);
  await world.untilWell("a");
  expect(world.events("a")).not.toMatch(/Cannot/);
});

/** After so many of the provider's writes and scripts, it is killed or loses its connections. */
const blows = fc.array(fc.tuple(fc.integer({ min: 1, max: 25 }), fc.constantFrom("kill", "cut")), { minLength: 12 });

test.each(fc.sample(blows, { seed: 1, numRuns: 20 }).map((each, index) => [index, each] as const))(
  "a life that is interrupted anywhere has the same end (%d)",
  async (_index, plan) => {
    const world = await World.create();
    const [first, second] = [world.addHost({ docker: "missing" }), world.addHost()];
    let [next, effects] = [0, 0];
    world.afterEffect = () => {
      const [after, blow] = plan[next] ?? [];
      if (++effects !== after) return;
      [next, effects] = [next + 1, 0];
      if (blow === "cut") return world.cutSsh();
      world.killProvider();
      setTimeout(() => void world.startProvider(), 1000);
    };
    const holds = (tag: string) => ["/devenv-a-c1 running", imageOf(tag), DATA, "devenv-a-c1-var", KEY_LINE].sort();

    await world.add("a", first);
    await world.untilWell("a");
    expect(first.contents).toEqual(holds("one"));
    world.install("two");
    await world.until(() => expect(first.contents).toEqual(holds("two")));
    world.edit("a", { host: second.address });
    await world.untilWell("a");
    expect([first.contents, second.contents]).toEqual([[], holds("two")]);
    await world.remove("a");
    await world.until(() => world.expectGone("a"), 5);
    expect(second.contents).toEqual([]);
    expect(next).toBeGreaterThan(3);
  },
);
