// Two NodeJoins with no Claim share a host, logged in to by password, and leave it the hard ways.
// @module-tag long
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { PROVIDER_API_VERSION } from "../../src/api/managed.ts";
import type { NodeJoinObservation } from "../../src/api/node-join.ts";
import { eventually, providerSettings } from "../lab/index.ts";
import { get, kubectl, lab, list, showProviderLogOnFailure, sshSecret, timed } from "../e2e/support/cluster.ts";
import { useNamespaceAndHosts } from "../e2e/support/cluster.ts";

const NAMESPACE = "leaving";
const HOST = "leaving-1";
const [FIRST, SECOND] = ["first.leaving", "second.leaving"] as const;
const password = `it's "${randomUUID()}" $HOME`;

useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeEach(showProviderLogOnFailure);
afterAll(async () => {
  await kubectl("delete", "nodejoins", FIRST, SECOND, "--ignore-not-found", "--timeout=300s");
  await kubectl("delete", "providerconfigs.nodejoin.crossplane.io", "impatient", "--ignore-not-found");
});

const object = (kind: string, name: string, spec: object) => ({
  apiVersion: PROVIDER_API_VERSION,
  kind,
  metadata: { name },
  spec,
});

let hostKeys: string[];
beforeAll(async () => {
  hostKeys = [(await lab.host(HOST)).hostKey];
});

const nodeJoin = (name: string) =>
  object("NodeJoin", name, {
    providerConfigRef: { name: "impatient" },
    forProvider: { host: HOST, ssh: { user: "dev", hostKeys, secretRef: { namespace: NAMESPACE, name: "password" } } },
  });

const onHost = async (...command: string[]) => (await lab.on(HOST, command)).stdout;

async function leavesTheCluster(name: string) {
  await kubectl("delete", "nodejoins", name, "--timeout=300s");
  expect(await kubectl("get", "nodes,secrets,pods", "--all-namespaces", "--output=wide")).not.toContain(name);
}

test("two joins race for one host, through a password and sudo, and get their own address and port", async () => {
  await lab.on(HOST, ["chpasswd"], { input: `dev:${password}\n` });
  await lab.on(HOST, ["tee", "/etc/sudoers.d/dev"], { input: "dev ALL=(ALL) ALL\n" });
  await lab.apply(
    sshSecret(NAMESPACE, { password: `${password}\n` }, "password"),
    object("ProviderConfig", "impatient", { ...providerSettings, leaveTimeoutSeconds: 5 }),
    nodeJoin(FIRST),
    nodeJoin(SECOND),
  );
  await kubectl("wait", "--for=condition=Ready", `nodejoins/${FIRST}`, `nodejoins/${SECOND}`, "--timeout=300s");

  const joins = await list<{ status: { atProvider: NodeJoinObservation } }>("nodejoins", FIRST, SECOND);
  expect(new Set(joins.map(({ status }) => status.atProvider.address)).size).toBe(2);
  expect(new Set(joins.map(({ status }) => status.atProvider.endpoint)).size).toBe(2);
  const containers = (await onHost("docker", "ps", "--quiet")).split("\n");
  expect(JSON.stringify(joins) + (await onHost("docker", "inspect", ...containers))).not.toContain(
    password.slice(6, 30),
  );
});

test("an orphaned node stays joined, and a new NodeJoin of its name takes it up as it is", async () => {
  const containers = () => onHost("docker", "ps", "--format={{.ID}} {{.CreatedAt}}");
  const [running, node] = [await containers(), await get("node", FIRST)];
  await kubectl("patch", "nodejoins", FIRST, "--type=merge", '--patch={"spec":{"deletionPolicy":"Orphan"}}');
  await kubectl("delete", "nodejoins", FIRST, "--timeout=120s");
  const record = await kubectl(
    "get",
    "secret",
    `devenv-node-${FIRST}`,
    "-n",
    "crossplane-system",
    "-o=jsonpath={.data.*}",
  );
  expect(atob(record)).not.toContain(password.slice(6, 30));

  await lab.apply(nodeJoin(FIRST));
  await kubectl("wait", "--for=condition=Ready", `nodejoins/${FIRST}`, "--timeout=300s");
  expect(await containers()).toBe(running);
  expect((await get("node", FIRST))?.metadata.uid).toBe(node?.metadata.uid);
});

test("with its SSH Secret deleted first, a node still leaves its host, and the other stays", async () => {
  await kubectl("delete", "secret", "password", "-n", NAMESPACE);
  await leavesTheCluster(FIRST);
  const left =
    (await onHost("docker", "ps", "--all", "--format={{.Names}} {{.State}}")) +
    (await onHost("docker", "volume", "ls"));
  expect(left).not.toContain(FIRST);
  expect(left).toMatch(new RegExp(`${SECOND}-\\w+ running`));
  expect(await get("node", SECOND)).toBeDefined();
});

test("with the host dead, the cluster is cleaned, and an event says what remains there", async () => {
  await lab.powerOff(HOST);
  await timed("Leaving a dead host, with the time to give up cut to 5 s", () => leavesTheCluster(SECOND));
  await eventually("the event", async () => {
    const events = await list<{ message: string }>("events", "-A", "--field-selector=reason=HostAbandoned");
    return events.some(
      ({ message }) => message.includes(`devenv-${SECOND}`) && message.includes("kubectl devenv wipe"),
    );
  });
});
