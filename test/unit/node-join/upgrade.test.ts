// A new agent image or server version, which nodes take in turn.
import { expect, test } from "vitest";
import { isReady } from "../../../src/kube/resources.ts";
import { NODE_JOINS } from "../../../src/provider/node-join/types.ts";
import type { FakeHost } from "./fake/host.ts";
import { imageOf, World } from "./fake/world.ts";

const NAMES = ["a", "b", "c"];
const [OLD, NEW] = [`${imageOf("one")} v1.34.0`, `${imageOf("two")} v1.34.0`];

const runs = ({ agent }: FakeHost) => `${agent.image} ${agent.state.version}`;

/** Fails the test if two nodes are ever down at once. Gives the hosts that have run anything but the old release. */
function watchRollout(world: World) {
  const touched = new Set<FakeHost>();
  const mostDown = { count: 0 };
  setInterval(() => {
    const hosts = world.hosts.filter(({ agent }) => agent);
    for (const host of hosts) if (runs(host) !== OLD) touched.add(host);
    mostDown.count = Math.max(mostDown.count, hosts.filter(({ agent }) => !agent.kubeletRuns).length);
  }, 500);
  return { touched, mostDown };
}

async function untilAllRun(world: World, software: string) {
  await world.until(() => {
    expect(world.hosts.map(runs)).toEqual(world.hosts.map(() => software));
    expect(world.hosts.map(({ images }) => images.size)).toEqual(world.hosts.map(() => 1));
    expect(NAMES.flatMap((name) => world.record(name)?.upgrade ?? [])).toEqual([]);
  });
  await world.untilWell(...NAMES.slice(0, world.hosts.length));
}

const failedNode = (world: World) => NAMES.find((name) => world.fault(name)?.reason === "UpgradeFailed");

test.each([
  ["agent", (world: World) => world.install("two"), NEW],
  ["kubelet", (world: World) => (world.cluster.version = "v1.35.0"), `${imageOf("one")} v1.35.0`],
])("a new %s reaches every node, one at a time, and the old image goes", async (_what, release, software) => {
  const world = await World.create();
  await world.joined(...NAMES);
  const { mostDown } = watchRollout(world);
  release(world);
  await untilAllRun(world, software);
  expect(mostDown.count).toBe(1);
  expect(NAMES.map((name) => world.status(name)?.upgradeWaitsFor)).toEqual([undefined, undefined, undefined]);
});

const badAgent = (how: "exits" | "no tunnel") => (world: World) => {
  world.outside.badAgents.set(imageOf("bad"), how);
  world.install("bad");
};
const badKubelet = (world: World) => {
  world.outside.badKubelets.set("v1.35.0", "exits");
  world.cluster.version = "v1.35.0";
};
/** kube-proxy crashes on each node that runs the agent of that tag. */
const crashProxiesOn = (world: World, tag: string) =>
  setInterval(() => {
    for (const { config, image } of world.hosts.flatMap(({ live }) => live)) {
      world.cluster.setProxy(config!.node.name, image === imageOf(tag) ? "CrashLoopBackOff" : undefined);
    }
  }, 500);
const badReleases = [
  ["an agent that exits", badAgent("exits"), /did not answer/],
  ["an agent that makes no tunnel", badAgent("no tunnel"), /No packet crosses/],
  ["a kubelet that exits", badKubelet, /bad flag/],
  ["an agent that breaks kube-proxy", (world: World) => (crashProxiesOn(world, "bad"), world.install("bad")), /proxy/],
] as const;

test.each(badReleases)("%s stops at the first node, which says so and goes back", async (_what, release, cause) => {
  const world = await World.create();
  await world.joined(...NAMES);
  const { touched } = watchRollout(world);
  release(world);
  await world.until(() => expect(failedNode(world)).toBeDefined());
  await world.restartProvider();
  await world.pass(600);
  const failed = failedNode(world)!;
  expect(world.fault(failed)?.message).toMatch(cause);
  expect([touched.size, world.hosts.map(runs)]).toEqual([1, [OLD, OLD, OLD]]);
  expect(NAMES.map((name) => isReady(world.nodeJoin(name)))).toEqual([true, true, true]);
  for (const name of NAMES.filter((each) => each !== failed)) {
    world.expectWell(name);
    expect(world.status(name)?.upgradeWaitsFor).toBe(failed);
  }
});

test.each(badReleases)("%s goes no further while the first node's SSH is cut off", async (_what, release) => {
  const world = await World.create();
  await world.joined(...NAMES);
  const { touched } = watchRollout(world);
  release(world);
  await world.until(() => expect(touched.size).toBe(1));
  const [first] = touched;
  first!.ssh = false;
  await world.pass(600);
  expect(touched.size).toBe(1);
  first!.ssh = true;
  await world.until(() => expect([runs(first!), first!.agent.kubeletRuns]).toEqual([OLD, true]));
  expect(touched.size).toBe(1);
});

test.each(badReleases)(
  "%s does not reach a node that is NotReady, which is repaired as it was",
  async (_what, release) => {
    const world = await World.create();
    const [, , down] = await world.joined(...NAMES);
    down.power = false;
    await world.until(() => expect(isReady(world.node("c"))).toBe(false));
    const { touched } = watchRollout(world);
    down.agents.clear();
    release(world);
    // A pass that began before the release would repair the node without knowing of it.
    await world.pass(40);
    down.power = true;
    await world.until(() => expect(failedNode(world)).toBeDefined());
    await world.pass(300);
    expect([touched.size, runs(down), isReady(world.node("c"))]).toEqual([1, OLD, true]);
  },
);

test("a node that is down waits for a working node to try a release first", async () => {
  const world = await World.create();
  const [working, down] = await world.joined("a", "b");
  working.ssh = false;
  down.broken.add("repair-agent");
  down.agent.facts.State.Status = "exited";
  await world.untilFault("b", "AgentFailed");
  world.install("two");
  await world.pass(300);
  expect([runs(down), world.status("b")?.upgradeWaitsFor]).toEqual([OLD, "a"]);
  working.ssh = true;
  await untilAllRun(world, NEW);
});

test("after a failure, a release that works reaches every node", async () => {
  const world = await World.create();
  await world.joined(...NAMES);
  badAgent("exits")(world);
  await world.until(() => expect(failedNode(world)).toBeDefined());
  world.install("two");
  await untilAllRun(world, NEW);
});

test("after a failure, going back to the old release clears the fault, and a request tries the new one again", async () => {
  const world = await World.create();
  await world.joined("a", "b");
  world.outside.badAgents.set(imageOf("two"), "exits");
  for (const undo of [true, false]) {
    world.install("two");
    await world.until(() => expect(failedNode(world)).toBeDefined());
    if (!undo) break;
    world.install("one");
    await world.untilWell("a", "b");
  }
  world.outside.badAgents.clear();
  const annotations = { "crossplane.io/reconcile-requested-at": "now" };
  world.kube.edit(NODE_JOINS, { name: failedNode(world)! }, { metadata: { annotations } });
  await untilAllRun(world, NEW);
});

test("nodes that are all down on their release take the one that fixes it", async () => {
  const world = await World.create();
  await world.joined("a", "b");
  world.outside.badAgents.set(imageOf("one"), "no tunnel");
  await world.until(() => expect([isReady(world.node("a")), isReady(world.node("b"))]).toEqual([false, false]));
  world.install("two");
  await untilAllRun(world, NEW);
});

test("nodes whose kube-proxy fails on their release take the one that fixes it", async () => {
  const world = await World.create();
  await world.joined("a", "b");
  crashProxiesOn(world, "one");
  for (const name of ["a", "b"]) await world.untilFault(name, "KubeProxyFailing");
  world.install("two");
  await untilAllRun(world, NEW);
});

test.each([
  [
    "kube-proxy cannot pull its image",
    async (world: World) => {
      world.cluster.setProxy("b", "ImagePullBackOff");
      await world.untilFault("b", "KubeProxyFailing");
    },
  ],
  [
    "Docker will not start",
    async (world: World, host: FakeHost) => {
      host.before = (script) => script === "load-image" && Object.assign(host, { docker: "stopped" });
      host.broken.add("install-docker").add("repair-agent");
      host.agent.facts.State.Status = "exited";
      await world.until(() => expect(isReady(world.node("b"))).toBe(false));
    },
  ],
])("a node whose %s does not keep a release from working nodes", async (_what, breakDown) => {
  const world = await World.create();
  const [a, b, c] = await world.joined(...NAMES);
  await breakDown(world, b);
  c.ssh = false;
  world.install("two");
  await world.until(() =>
    expect([runs(a), b.scripts.filter((each) => each === "load-image").length]).toEqual([NEW, 2]),
  );
  c.ssh = true;
  await world.until(() => expect(runs(c)).toBe(NEW));
});

test("a kubelet that cannot be downloaded costs no node, and holds the others back", async () => {
  const world = await World.create();
  const hosts = await world.joined("a", "b");
  world.outside.badKubelets.set("v1.35.0", "missing");
  world.cluster.version = "v1.35.0";
  await world.pass(400);
  expect(["a", "b"].map((name) => world.fault(name)?.reason).sort()).toEqual(["NodeBinaryUnavailable", undefined]);
  expect(["a", "b"].map((name) => isReady(world.nodeJoin(name)))).toEqual([true, true]);
  expect(hosts.map(({ agent }) => agent.config?.node.version).sort()).toEqual(["v1.34.0", "v1.35.0"]);
});

test("while the registry is away, nodes keep what they run and are still repaired", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  await world.restartProvider(() => {
    world.registryRuns = false;
    world.install("two");
    host.agents.clear();
  });
  await world.untilWell("a");
  expect(runs(host)).toBe(OLD);
  world.registryRuns = true;
  await untilAllRun(world, NEW);
});

test("the turn passes on when its node is deleted, and is not taken by one that may only be observed", async () => {
  const world = await World.create();
  const [a, b, c] = await world.joined(...NAMES);
  world.kube.edit(NODE_JOINS, { name: "c" }, { spec: { managementPolicies: ["Observe"] } });
  b.ssh = false;
  a.before = (script) => script === "load-image" && (a.power = false);
  world.install("two");
  await world.until(() => expect(a.power).toBe(false));
  b.ssh = true;
  await world.until(() => expect(world.status("b")?.upgradeWaitsFor).toBe("a"));
  await world.kube.delete(NODE_JOINS, { name: "a" });
  await world.until(() => expect([runs(b), runs(c)]).toEqual([NEW, OLD]));
});

test("records of release 2fbfd08, one in mid-upgrade, lead to an upgrade in turn", async () => {
  const world = await World.create();
  await world.joined(...NAMES);
  const { mostDown } = watchRollout(world);
  await world.restartProvider(() => {
    for (const name of NAMES) {
      const { software, providerConfig, ...record } = world.record(name)!;
      world.writeRecord(name, JSON.stringify({ ...record, upgrading: name === "a" || undefined }));
    }
    world.install("two");
  });
  await untilAllRun(world, NEW);
  expect(mostDown.count).toBe(1);
});
