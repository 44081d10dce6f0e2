// The provider's removal of an environment's key, from stand-in servers on loopback.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { authorizedLine, generateKey } from "../../../src/host/environment-key.ts";
import { SshShell } from "../../../src/host/shell.ts";
import { secretData, SECRETS } from "../../../src/kube/resources.ts";
import { EnvironmentKeys, replacesKey } from "../../../src/provider/node-join/access/environment-keys.ts";
import { readLogin } from "../../../src/provider/node-join/access/login.ts";
import type { NodeRecord } from "../../../src/provider/node-join/fleet/records.ts";
import { NODE_JOINS, type JoinPass, type NodeJoin } from "../../../src/provider/node-join/types.ts";
import { ecdsaKey } from "../host/fixtures.ts";
import { type Account, standInAccount } from "../host/stand-in-account.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const privateKey = generateKey("dev.alice");
const line = authorizedLine({ privateKey })!;
const secretRef = { namespace: "alice", name: "dev-ssh" };
const allowedHostRanges = ["127.0.0.1/32"];
let kube: MemoryKube;
let records: NodeRecord[];
let events: string[];
let keys: EnvironmentKeys;

beforeEach(() => {
  [kube, records, events] = [new MemoryKube(), [], []];
  keys = new EnvironmentKeys(kube, { list: () => records }, SshShell.open);
  kube.put(SECRETS, { metadata: secretRef, data: secretData({ "ssh-privatekey": privateKey }) });
});

async function authorized(options?: Parameters<typeof standInAccount>[0]) {
  const account = await standInAccount(options);
  mkdirSync(dirname(account.file));
  writeFileSync(account.file, `${line}\n`);
  return account;
}

const hasKey = (...accounts: Account[]) => accounts.map((account) => account.lines().includes(line));

function nodeJoin(name: string, host: Account, jump?: Account): NodeJoin {
  const hop = ({ port, fingerprint }: Account) => ({ user: "root", port, secretRef, hostKeys: [fingerprint] });
  const ssh = { ...hop(host), jump: jump && { host: "127.0.0.1", ...hop(jump) } };
  return kube.put(NODE_JOINS, {
    metadata: { name },
    spec: { forProvider: { host: "127.0.0.1", ssh, reclaimPolicy: "Retain" } },
  });
}

const loginOf = ({ spec }: NodeJoin) => readLogin(kube, spec.forProvider, allowedHostRanges);

const passOf = (resource: NodeJoin) =>
  ({
    resource,
    externalName: resource.metadata.name,
    settings: { allowedHostRanges },
    signal: new AbortController().signal,
    event: (_type: string, reason: string) => void events.push(reason),
  }) as JoinPass;

async function leave(resource: NodeJoin) {
  const logins = [await loginOf(resource).catch(() => undefined)];
  logins.push(records.find(({ name }) => name === resource.metadata.name)?.login);
  await keys.release(passOf({ ...resource, metadata: { ...resource.metadata, deletionTimestamp: "now" } }), logins);
}

test("the key stays on a host until its last node has left", async () => {
  const host = await authorized();
  const [a, b] = [nodeJoin("a", host), nodeJoin("b", host)];
  await leave(a);
  expect(hasKey(host)).toEqual([true]);
  await leave(b);
  expect(hasKey(host)).toEqual([false]);
  await leave(b);
  expect(events).toEqual([]);
});

test("nodes that leave at once take it off their hosts and their shared jump host", async () => {
  const host = await authorized();
  const jump = await authorized({ forwardTo: host.port });
  await Promise.all(["a", "b", "c"].map((name) => nodeJoin(name, host, jump)).map(leave));
  expect([hasKey(host, jump), events]).toEqual([[false, false], []]);
});

test("it stays on a jump host that is another node's host", async () => {
  const host = await authorized();
  const jump = await authorized({ forwardTo: host.port });
  nodeJoin("gate", jump);
  await leave(nodeJoin("a", host, jump));
  expect(hasKey(host, jump)).toEqual([false, true]);
});

test("a dead host is named, and its jump host is cleaned from the record, with the Secret gone", async () => {
  const [host, jump] = [await authorized(), await authorized()];
  const a = nodeJoin("a", host, jump);
  records.push({ format: 1, name: "a", owner: "a", login: await loginOf(a), cleaned: true });
  await kube.delete(SECRETS, secretRef);
  await leave(a);
  expect([hasKey(host, jump), events]).toEqual([[true, false], ["KeyLeftBehind"]]);
});

test("it stays for an orphaned node", async () => {
  const host = await authorized();
  const a = nodeJoin("a", host);
  records.push({ format: 1, name: "orphan", login: { ...(await loginOf(a)), credentials: {} } });
  await leave(a);
  expect(hasKey(host)).toEqual([true]);
});

test.each([
  ["another address of the same machine", "echo one", true],
  ["a clone", "echo two", false],
])("beside %s, which has the same host key", async (_title, uname, stays) => {
  const hostKey = ecdsaKey();
  const host = await authorized({ hostKey, programs: { uname: "echo one" } });
  nodeJoin("b", await authorized({ hostKey, programs: { uname } }));
  await leave(nodeJoin("a", host));
  expect(hasKey(host)).toEqual([stays]);
});

test("in a home on a network file system it stays until the environment's last host has left", async () => {
  const host = await authorized({ programs: { stat: "echo nfs" } });
  const [a, b] = [nodeJoin("a", host), nodeJoin("b", await authorized())];
  await leave(a);
  expect(hasKey(host)).toEqual([true]);
  await leave(b);
  await leave(a);
  expect(hasKey(host)).toEqual([false]);
});

test("it goes from a jump host that a node no longer uses", async () => {
  const [host, jump] = [await authorized(), await authorized()];
  const before = await loginOf(nodeJoin("a", host, jump));
  const now = nodeJoin("a", host);
  expect([replacesKey(before, await loginOf(now)), replacesKey(before, before)]).toEqual([true, false]);
  await keys.release(passOf(now), [before]);
  expect(hasKey(host, jump)).toEqual([true, false]);
});

test("a pinned host key carries over to a login with a password only if it has had that password", async () => {
  const { spec } = nodeJoin("a", await authorized());
  const pinAfter = async (before: object, now: Record<string, string>) => {
    kube.put(SECRETS, { metadata: secretRef, data: secretData(now) });
    const login = await readLogin(kube, spec.forProvider, []);
    return (await readLogin(kube, spec.forProvider, [], { ...login, credentials: before, pinnedKey: "pin" })).pinnedKey;
  };
  expect(await pinAfter({ password: "one" }, { password: "one" })).toBe("pin");
  expect(await pinAfter({ password: "one" }, { "ssh-privatekey": privateKey })).toBe("pin");
  expect(await pinAfter({ password: "one" }, { password: "two" })).toBeUndefined();
  expect(await pinAfter({ privateKey }, { "ssh-privatekey": privateKey, "sudo-password": "new" })).toBeUndefined();
});
