// What a joined node comes back from.
import { describe, expect, test } from "vitest";
import { JOINED_LABEL } from "../../../src/api/labels.ts";
import { authorizedLine, generateKey } from "../../../src/host/environment-key.ts";
import { DAEMON_SETS, isReady, NODES, PODS, secretData, SECRETS } from "../../../src/kube/resources.ts";
import { CILIUM } from "../support/cni.ts";
import { NODE_JOINS } from "../../../src/provider/node-join/types.ts";
import type { FakeHost } from "./fake/host.ts";
import { KEY_LINE, SSH_SECRET, World } from "./fake/world.ts";

type Drift = [what: string, says: RegExp, strike: (host: FakeHost, world: World) => unknown];

const removeContainer = (host: FakeHost) => host.agents.clear();

const drifts: Drift[] = [
  ["a stopped container", /container was exited/, (host) => (host.agent.facts.State.Status = "exited")],
  ["a removed container", /container was missing/, removeContainer],
  ["a removed container and image", /container was missing/, (host) => (removeContainer(host), host.images.clear())],
  ["a lost /var", /container was missing/, (host) => (removeContainer(host), host.volumes.delete("devenv-a-c1-var"))],
  ["a stopped Docker", /Docker was stopped/, (host) => (host.docker = "stopped")],
  ["lost settings", /settings were out of date/, (host) => (host.agent.state.config = undefined)],
  ["an expired certificate", /no valid certificate/, (host) => (host.agent.state.certified = false)],
  ["a deleted Node", /Node was missing/, (_host, { kube }) => kube.delete(NODES, { name: "a" })],
  ["a new limit", /memory limit/, (_host, world) => world.edit("a", { memory: "2Gi" })],
  ["a new port", /port was to change/, (_host, world) => world.edit("a", { tunnel: { port: 4000 } })],
  ["a new label", /labels \(tier\)/, (_host, world) => world.edit("a", { labels: { tier: "gold" } })],
  ["a repair by the agent", /by the agent: the link/, (host) => (host.agent.repaired = { what: "the link", at: 1 })],
];

test("a deleted Node is never without the labels that a kubelet may set", async () => {
  const world = await World.create();
  await world.joined("a");
  const own = { tier: "gold", "notk8s.io/a": "b" };
  const reserved = { "node-role.kubernetes.io/db": "", "k8s.io/a": "b" };
  world.edit("a", { labels: { ...own, ...reserved } });
  await world.until(() => expect(world.kube.peek(NODES, { name: "a" })?.metadata.labels).toMatchObject(reserved));
  const nodes = world.kube.watch(NODES);
  await nodes.synced;
  const registered: unknown[] = [];
  nodes.onChange((next, previous) => !previous && registered.push(next?.metadata.labels));
  await world.kube.delete(NODES, { name: "a" });
  await world.until(() => expect(registered).toEqual([{ ...own, [JOINED_LABEL]: "true" }]));
});

describe.each([
  ["room", 50 * 1024 ** 2],
  ["under 2 GiB free", 1024 ** 2],
])("on a disk with %s", (_disk, freeKib) => {
  test.each(drifts)("%s is repaired and announced, and the node keeps its address", async (_what, says, strike) => {
    const world = await World.create();
    const [host] = await world.joined("a");
    const { address } = world.status("a")!;
    host.freeKib = freeKib;
    await strike(host, world);
    await world.until(() => expect(world.events("a")).toMatch(says));
    await world.untilWell("a");
    expect([world.status("a")?.address, host.live.length]).toEqual([address, 1]);
  });
});

test("a limit is changed in place, and lifted by replacing the container", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  for (const [memory, bytes, containers] of [
    ["1Gi", 1024 ** 3, 1],
    [null, 0, 2],
  ] as const) {
    world.edit("a", { memory });
    await world.untilWell("a");
    expect([host.agent.facts.HostConfig.Memory, host.started.length]).toEqual([bytes, containers]);
  }
});

test("a node that may only be observed is not repaired, and stays when its NodeJoin goes", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  world.kube.edit(NODE_JOINS, { name: "a" }, { spec: { managementPolicies: ["Observe"] } });
  await world.untilWell("a");
  host.agent.facts.State.Status = "exited";
  const [{ contents }, scripts] = [host, host.scripts.length];
  await world.until(() => expect(isReady(world.nodeJoin("a"))).toBe(false));
  await world.remove("a");
  expect([host.contents, new Set(host.scripts.slice(scripts))]).toEqual([contents, new Set(["inspect"])]);
  expect([world.node("a")?.spec?.taints ?? [], world.peers()]).toEqual([[], ["a"]]);
});

test("a DaemonSet that would keep a new node from joining does not stop a repair", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  world.kube.put(DAEMON_SETS, CILIUM);
  removeContainer(host);
  await world.untilWell("a");
});

test("with only SSH cut off, the node stays Ready and its Node is still looked after", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  host.ssh = false;
  world.edit("a", { labels: { tier: "gold" } });
  await world.untilFault("a", "HostUnreachable");
  await world.until(() => expect(world.node("a")?.metadata.labels?.tier).toBe("gold"));
  expect(isReady(world.nodeJoin("a"))).toBe(true);
});

test("a host that is off takes no new pods, and comes back when it is on", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  host.power = false;
  await world.untilFault("a", "HostUnreachable");
  await world.until(() =>
    expect([world.node("a")?.spec?.taints?.length, isReady(world.nodeJoin("a"))]).toEqual([1, false]),
  );
  host.power = true;
  await world.untilWell("a");
});

test("an agent with another node's WireGuard key is refused", async () => {
  const world = await World.create();
  const [a, b] = await world.joined("a", "b");
  b.agent.state.publicKey = a.agent.state.publicKey;
  await world.untilFault("b", "AgentFailed");
  expect(new Set(world.cluster.document!.plan.peers.map(({ publicKey }) => publicKey)).size).toBe(2);
});

test.each([
  ["ImagePullBackOff", /cannot pull its image/],
  ["CrashLoopBackOff", /keeps ending/],
])("a node whose kube-proxy is in %s is not Ready", async (reason, message) => {
  const world = await World.create();
  await world.joined("a");
  world.cluster.setProxy("a", reason);
  await world.untilFault("a", "KubeProxyFailing");
  expect([world.fault("a")?.message, isReady(world.nodeJoin("a"))]).toEqual([expect.stringMatching(message), false]);
});

test("drain: true cordons the node, evicts what it may and names the rest, and false undoes the cordon", async () => {
  const world = await World.create();
  await world.joined("a");
  for (const name of ["web", "db"])
    world.kube.put(PODS, { metadata: { name, namespace: "x" }, spec: { nodeName: "a" } });
  world.cluster.protectedPods.add("db");
  world.edit("a", { drain: true });
  await world.untilFault("a", "DrainBlocked");
  expect(world.kube.all(PODS).map(({ metadata }) => metadata.name)).toEqual(["db"]);
  expect(world.node("a")?.spec?.unschedulable).toBe(true);
  world.edit("a", { drain: false });
  await world.untilWell("a");
  expect(world.node("a")?.spec?.unschedulable).toBeUndefined();
});

test("a key that the node no longer logs in with is taken off its host", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  const privateKey = generateKey("shop.alice");
  host.keys.push(authorizedLine({ privateKey })!);
  world.kube.edit(SECRETS, SSH_SECRET, { data: secretData({ "ssh-privatekey": privateKey }) });
  await world.until(() => expect(host.keys).toEqual([authorizedLine({ privateKey })]));
  await world.untilWell("a");
  expect(JSON.stringify(world.record("a"))).not.toContain("replacedLogin");
});

describe("a record that is lost while the provider is down", () => {
  const lose = (world: World) => world.kube.delete(SECRETS, world.recordKey("a"));
  const loseWithStatus = async (world: World) => {
    await lose(world);
    world.kube.edit(NODE_JOINS, { name: "a" }, { status: null });
  };
  const losses = [
    ["deleted", lose],
    ["deleted with the NodeJoin's status", loseWithStatus],
    ["no JSON", (world: World) => world.writeRecord("a", "{")],
    ["of another shape", (world: World) => world.writeRecord("a", '{"format": 1, "name": "a", "place": 7}')],
  ] as const;

  test.each(losses)("%s: it is rebuilt, with no break in the tunnel, and other nodes go on", async (_how, damage) => {
    const world = await World.create();
    const host = world.addHost();
    await world.add("b", host);
    await world.untilWell("b");
    await world.add("a", host);
    await world.untilWell("a");
    await world.pass(5);
    const [record, node, started] = [world.record("a"), world.node("a"), host.started.length];
    await world.restartProvider(() => damage(world));
    world.afterEffect = () => expect(world.peers()).toContain("a");
    await world.joined("c");
    expect(world.record("a")).toEqual(record);
    world.expectWell("a");
    expect([world.node("a"), host.started.length]).toEqual([node, started]);
  });

  test.each(losses)("%s: deleting the NodeJoin still leaves nothing", async (_how, damage) => {
    const world = await World.create();
    const [host] = await world.joined("a");
    await world.restartProvider(async () => {
      await damage(world);
      await world.kube.delete(NODE_JOINS, { name: "a" });
    });
    await world.until(() => world.expectGone("a"));
    expect(host.contents).toEqual([]);
  });

  test("with the host dead and the SSH Secret gone too, the cluster is cleaned", async () => {
    const world = await World.create();
    const [host] = await world.joined("a");
    host.power = false;
    await world.restartProvider(() => Promise.all([lose(world), world.kube.delete(SECRETS, SSH_SECRET)]));
    await world.remove("a");
    world.expectGone("a");
    expect(world.events("a")).toContain("HostAbandoned");
  });

  test("the pinned host key is not forgotten", async () => {
    const world = await World.create();
    const [host] = await world.joined("a");
    await world.restartProvider(() => (Object.assign(host, { hostKey: "SHA256:another" }), lose(world)));
    await world.untilFault("a", "HostKeyMismatch");
  });

  test("a node that was to move leaves its old host, which is not told the new one's password", async () => {
    const world = await World.create();
    const [old] = await world.joined("a");
    const next = world.addHost();
    await world.restartProvider(async () => {
      await lose(world);
      world.kube.edit(SECRETS, SSH_SECRET, { data: secretData({ "sudo-password": "of the new host" }) });
      world.edit("a", { host: next.address, ssh: { hostKeys: [next.hostKey] } });
    });
    await world.untilWell("a");
    expect([old.contents.filter((each) => each !== KEY_LINE), next.live.length]).toEqual([[], 1]);
    expect(JSON.stringify(old.offered)).not.toContain("of the new host");
  });

  test("a joined Node whose agent is not on the host is not taken over", async () => {
    const world = await World.create();
    await world.joined("a");
    const other = world.addHost();
    await world.restartProvider(async () => {
      await loseWithStatus(world);
      world.edit("a", { host: other.address });
    });
    await world.untilFault("a", "NodeNameUnusable");
    expect([other.contents, world.peers()]).toEqual([[KEY_LINE], ["a"]]);
  });
});

test("a record of a newer release is left alone with its node and its tunnel, and other nodes go on", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  const { contents } = host;
  await world.restartProvider(() => world.writeRecord("a", '{"format": 2}'));
  await world.untilFault("a", "NewerFormat");
  await world.kube.delete(NODE_JOINS, { name: "a" });
  await world.joined("b");
  expect([world.record("a"), host.contents, world.peers()?.sort()]).toEqual([{ format: 2 }, contents, ["a", "b"]]);
  expect(world.nodeJoin("a")).toBeDefined();
});
