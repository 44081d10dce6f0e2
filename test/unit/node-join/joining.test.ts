// A node's first join, and what is refused before anything is put on its host.
import { expect, test } from "vitest";
import { UNPROVEN_TAINT } from "../../../src/api/labels.ts";
import { DAEMON_SETS, NODES, SECRETS } from "../../../src/kube/resources.ts";
import { tokenKey } from "../../../src/provider/node-join/cluster/bootstrap-token.ts";
import { SIGNING_REQUESTS } from "../../../src/provider/node-join/cluster/certificate.ts";
import { NODE_JOINS } from "../../../src/provider/node-join/types.ts";
import { CILIUM } from "../support/cni.ts";
import { imageOf, KEY_LINE, SSH_SECRET, World } from "./fake/world.ts";

test("a host without Docker becomes a Node with its labels, and gets one container", async () => {
  const world = await World.create();
  const host = world.addHost({ docker: "missing" });
  await world.add("a", host, { labels: { tier: "gold" } });
  await world.untilWell("a");
  expect(host.contents).toEqual(
    ["/devenv-a-c1 running", imageOf("one"), "devenv-a-c1-data", "devenv-a-c1-var", KEY_LINE].sort(),
  );
  expect(world.node("a")?.metadata.labels?.tier).toBe("gold");
  expect(world.status("a")).toMatchObject({ address: "10.222.0.1", hostKey: host.hostKey, path: "UDP", mtu: 1420 });
  expect(world.kube.all(SIGNING_REQUESTS)).toEqual([]);
});

test("a Node has its labels before it takes pods, since its kubelet rejects a pod that selects one it has not seen", async () => {
  const world = await World.create();
  const labelsWhenOpened: unknown[] = [];
  world.kube.intercept = ({ verb, kind, body }) => {
    const opens = verb === "patch" && kind === "Node" && !JSON.stringify(body).includes(UNPROVEN_TAINT);
    if (opens) labelsWhenOpened.push(world.node("a")?.metadata.labels?.tier);
  };
  await world.add("a", world.addHost(), { labels: { tier: "gold" } });
  await world.untilWell("a");
  expect(labelsWhenOpened).toEqual(["gold"]);
});

test("behind a proxy, the agent is told to reach all that is in the cluster directly", async () => {
  const world = await World.create();
  world.configure({ httpProxy: "http://proxy.example.com:3128", noProxy: [".corp"] });
  const [host] = await world.joined("a");
  expect(host.agent.config?.node.proxy).toEqual({
    url: "http://proxy.example.com:3128",
    noProxy: expect.arrayContaining([
      ".corp",
      ".svc",
      ".cluster.local",
      "172.18.0.2",
      "10.244.0.0/16",
      "10.222.0.0/16",
    ]),
  });
});

test("at rest, and after a restart, nothing is written and each poll is one command", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  await world.pass(5);
  const [writes, scripts] = [world.kube.writes.length, host.scripts.length];
  await world.pass(300);
  expect(host.scripts.slice(scripts)).toEqual(Array(5).fill("inspect"));
  await world.restartProvider();
  await world.pass(30);
  expect(world.kube.writes.slice(writes)).toEqual([]);
  expect(new Set(host.scripts.slice(scripts))).toEqual(new Set(["inspect"]));
});

test("joins that race for one host get addresses and ports of their own, and become neighbours", async () => {
  const world = await World.create();
  const host = world.addHost();
  for (const name of ["a", "b", "c"]) await world.add(name, host);
  await world.untilWell("a", "b", "c");
  expect(new Set(["a", "b", "c"].map((name) => world.status(name)?.address)).size).toBe(3);
  expect(host.live.map(({ port }) => port).sort()).toEqual([51820, 51821, 51822]);
  await world.until(() => expect(host.live.map(({ config }) => config?.mesh.peers.length)).toEqual([3, 3, 3]), 5);
});

test("on k3s the host gets a token, which is revoked once it has registered", async () => {
  const world = await World.create();
  world.cluster.version = "v1.34.0+k3s1";
  await world.joined("a");
  expect(world.kube.writes).toContainEqual(expect.objectContaining({ verb: "apply", name: tokenKey("a").name }));
  expect(world.kube.peek(SECRETS, tokenKey("a"))).toBeUndefined();
});

test("on k3s, a node that is deleted before it has registered leaves no token or password", async () => {
  const world = await World.create();
  world.cluster.version = "v1.34.0+k3s1";
  world.outside.badKubelets.set("v1.34.0+k3s1", "exits");
  await world.add("a", world.addHost());
  await world.until(() => expect(world.kube.peek(SECRETS, tokenKey("a"))).toBeDefined());
  const password = { namespace: "kube-system", name: "a.node-password.k3s" };
  world.kube.put(SECRETS, { metadata: password });
  await world.restartProvider(() => world.kube.delete(NODE_JOINS, { name: "a" }));
  await world.until(() => world.expectGone("a"));
  expect([tokenKey("a"), password].flatMap((key) => world.kube.peek(SECRETS, key) ?? [])).toEqual([]);
});

test("where UDP is blocked the tunnel travels inside SSH, and the gateways hold the login only for that long", async () => {
  const world = await World.create();
  const host = world.addHost({ udp: false });
  await world.add("a", host);
  await world.untilWell("a");
  expect([world.status("a")?.path, Object.keys(world.cluster.document!.carriers)]).toEqual(["SSH", ["a"]]);
  host.udp = true;
  await world.until(() => expect([world.status("a")?.path, world.cluster.document!.carriers]).toEqual(["UDP", {}]));
});

test("behind a jump host, both keys are pinned, the tunnel travels inside SSH, and a leave cleans both", async () => {
  const world = await World.create();
  const jump = world.addHost();
  const host = world.addHost({ behind: jump });
  await world.add("a", host, { ssh: { secretRef: SSH_SECRET, jump: { host: jump.address, secretRef: SSH_SECRET } } });
  await world.untilWell("a");
  expect(world.status("a")).toMatchObject({ path: "SSH", hostKey: host.hostKey, jumpHostKey: jump.hostKey });
  const record = world.record("a");
  await world.restartProvider(() => world.kube.delete(SECRETS, world.recordKey("a")));
  await world.until(() => expect(world.record("a")).toEqual(record));
  await world.remove("a");
  expect([host.contents, jump.contents, world.cluster.document!.carriers]).toEqual([[], [], {}]);
});

test("a gateway that does not run is named, and is not handed the login", async () => {
  const world = await World.create();
  world.cluster.gatewayRuns = false;
  await world.add("a", world.addHost());
  await world.untilFault("a", "GatewayUnavailable");
  expect(world.cluster.document!.carriers).toEqual({});
  world.cluster.gatewayRuns = true;
  await world.untilWell("a");
});

test("a Node that gets no pod range says so, and does not blame the tunnel", async () => {
  const world = await World.create();
  world.cluster.allocatesPodRanges = false;
  await world.add("a", world.addHost());
  await world.untilFault("a", "NodeNotReady");
  expect(world.fault("a")?.message).toContain("has not given the Node a a pod range");
  world.kube.edit(NODES, { name: "a" }, { spec: { podCIDR: "10.244.9.0/24" } });
  await world.untilWell("a");
});

test("nor is the tunnel blamed when a gateway is slow to route a Node's new pod range", async () => {
  const world = await World.create();
  await world.joined("a");
  world.cluster.gatewayRuns = false;
  world.kube.edit(NODES, { name: "a" }, { spec: { podCIDR: "10.244.9.0/24" } });
  await world.untilFault("a", "GatewayUnavailable");
  expect(world.fault("a")?.message).toContain("does not route the node's pods yet");
  world.cluster.gatewayRuns = true;
  await world.untilWell("a");
});

test("a kubelet that cannot be downloaded is named, and the join goes on when it can", async () => {
  const world = await World.create();
  world.outside.badKubelets.set("v1.34.0", "missing");
  await world.add("a", world.addHost());
  await world.untilFault("a", "NodeBinaryUnavailable");
  world.cluster.version = "v1.34.1";
  await world.untilWell("a");
});

type Case = [reason: string, what: string, parameters: object, prepare?: (world: World) => unknown];

test.each<Case>([
  ["LimitTooSmall", "a limit without its unit", { memory: "8" }],
  ["MountNotAllowed", "a mount over /usr", { mounts: [{ hostPath: "/a", mountPath: "/usr" }] }],
  ["HostUnsuitable", "a full disk", {}, ({ hosts }) => (hosts[0]!.freeKib = 1024)],
  ["HostUnreachable", "a host that is off", {}, ({ hosts }) => (hosts[0]!.power = false)],
  ["AddressClash", "a host inside the pod range", { host: "10.244.0.9" }],
  ["AddressClash", "a tunnel range that overlaps", {}, (world) => world.configure({ tunnelRange: "10.244.0.0/16" })],
  ["SshSecretMissing", "a Secret that is missing", {}, ({ kube }) => kube.delete(SECRETS, SSH_SECRET)],
  ["HostFromUnavailable", "a host not yet known", { hostFrom: { secretKeyRef: { ...SSH_SECRET, key: "ip" } } }],
  ["AgentImageUnavailable", "a registry that is away", {}, (world) => (world.registryRuns = false)],
  ["NodeNameUnusable", "another's Node", {}, ({ kube }) => kube.put(NODES, { metadata: { name: "a" } })],
  ["UnsupportedNetwork", "Cilium", {}, ({ kube }) => kube.put(DAEMON_SETS, CILIUM)],
])("%s: with %s, nothing is put on the host", async (reason, _what, parameters, prepare) => {
  const world = await World.create();
  const host = world.addHost();
  await prepare?.(world);
  const stranger = world.node("a");
  await world.add("a", host, parameters);
  await world.untilFault("a", reason);
  expect(host.contents).toEqual([KEY_LINE]);
  await world.remove("a");
  expect([world.record("a"), world.node("a")]).toEqual([undefined, stranger]);
});

test("the first host key is pinned although the login fails, and another is then refused", async () => {
  const world = await World.create();
  const host = world.addHost({ keys: [] });
  await world.add("a", host);
  await world.untilFault("a", "AuthenticationFailed");
  expect(world.status("a")?.hostKey).toBe(host.hostKey);
  Object.assign(host, { hostKey: "SHA256:another", keys: [KEY_LINE] });
  await world.untilFault("a", "HostKeyMismatch");
  expect(host.scripts).toEqual([]);
});

test("a second NodeJoin for a node's name is refused, and takes nothing with it when it goes", async () => {
  const world = await World.create();
  const [host] = await world.joined("a");
  const { spec } = world.nodeJoin("a")!;
  world.kube.put(NODE_JOINS, { metadata: { name: "twin", annotations: { "crossplane.io/external-name": "a" } }, spec });
  await world.untilFault("twin", "NodeNameUnusable");
  await world.remove("twin");
  world.expectWell("a");
  expect(host.keys).toEqual([KEY_LINE]);
});
