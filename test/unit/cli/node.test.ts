import { beforeEach, describe, expect, it } from "vitest";
import { CLAIMS, NODE_JOINS, type WrittenSpec } from "../../../src/cli/cluster/environments.ts";
import type { AddOptions } from "../../../src/cli/node/commands.ts";
import { addToCluster, removeFromCluster } from "../../../src/cli/node/node.ts";
import { KubeError } from "../../../src/kube/client.ts";
import { EVENTS, referenceTo, SECRETS, secretText } from "../../../src/kube/resources.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { answering, FINGERPRINT, privateKey, useScratch } from "./support.ts";

const scratch = useScratch();
const namespace = "alice";
const key = { namespace, name: "dev" };
const joinKey = { name: "box.dev.alice" };
const host = "192.0.2.10";
let kube: MemoryKube;
let identity: string;

beforeEach(() => {
  kube = new MemoryKube();
  scratch.standInSsh();
  identity = scratch.write(".ssh/id_ed25519", privateKey());
});

const defaults = { env: "dev", wait: false, timeout: 30_000 };
const add = (name: string, options: Partial<AddOptions> = {}, ...answers: string[]) =>
  addToCluster(
    { kube, namespace },
    name,
    { ...defaults, host: { name: host }, identity, ...options },
    answering(...answers),
  );
const remove = (name: string) => removeFromCluster({ kube, namespace }, name, { ...defaults, wait: true });
const given = (spec: WrittenSpec) => kube.put(CLAIMS, { metadata: key, spec });
const nodes = () => kube.peek(CLAIMS, key)?.spec?.nodes;
const secrets = () => kube.all(SECRETS).map(({ metadata }) => metadata.name);

// With a key or a Secret that is named, nothing is dialled. environment-key.test.ts has the rest.
describe("node add", () => {
  it("creates the Claim and the Secret, names the key, and writes nothing the second time", async () => {
    const options = { scopes: ["engine"], hostKey: [FINGERPRINT] };
    await add("box", options);
    const ssh = { user: "alice", secretName: "dev-ssh", hostKeys: [FINGERPRINT] };
    expect(nodes()).toEqual([{ name: "box", host, scopes: ["engine"], ssh }]);
    expect(secretText(kube.all(SECRETS)[0], "ssh-privatekey")).toContain("PRIVATE KEY");
    expect(scratch.stderr).toMatch(/Secret alice\/dev-ssh: the private key \S+id_ed25519 \(SHA256:/);
    await add("box", options);
    expect(kube.writes).toHaveLength(2);
    expect(scratch.stdout).toBe("devenvironment/dev created\ndevenvironment/dev unchanged\n");
  });

  it("writes nothing and prints no secret in a dry run", async () => {
    const identity = scratch.write("locked", privateKey("sesame"));
    await add("box", { identity, askSudoPassword: true, dryRun: true, output: "json" }, "sesame", "hunter2");
    expect(kube.writes).toEqual([]);
    expect(JSON.parse(scratch.stdout).spec.nodes[0].name).toBe("box");
    expect(scratch.stdout + scratch.stderr).not.toMatch(/sesame|hunter2|BEGIN|LS0t/);
  });

  it("changes no Secret: it shares its own for one key, and makes another for another", async () => {
    kube.put(SECRETS, { metadata: { namespace, name: "dev-ssh" }, data: { theirs: "eA==" } });
    await add("a");
    await add("b");
    await add("c", { identity: scratch.write("other", privateKey()) });
    expect(nodes()!.map(({ ssh }) => ssh?.secretName)).toEqual(["dev-ssh-2", "dev-ssh-2", "dev-ssh-3"]);
    expect(kube.writes.filter(({ kind }) => kind === "Secret").map(({ verb }) => verb)).toEqual(["create", "create"]);
  });

  it("uses the Claim's own login when no key is chosen", async () => {
    given({ ssh: { user: "ubuntu", secretName: "lab" } });
    await expect(add("box", { identity: undefined })).rejects.toMatchObject({ reason: "SshSecretMissing" });
    kube.put(SECRETS, { metadata: { namespace, name: "lab" } });
    await add("box", { identity: undefined });
    expect([nodes(), secrets()]).toEqual([[{ name: "box", host }], ["lab"]]);
  });

  it("keeps a node that someone adds at the same moment", async () => {
    given({});
    kube.intercept = ({ verb }) =>
      verb === "patch" && kube.edit(CLAIMS, key, { spec: { nodes: [{ name: "theirs" }] } });
    await add("box");
    expect(nodes()!.map(({ name }) => name)).toEqual(["theirs", "box"]);
  });

  it("takes another name for its Secret if someone takes that one at the same moment", async () => {
    kube.intercept = ({ verb, kind }) =>
      verb === "create" && kind === "Secret" && kube.put(SECRETS, { metadata: { namespace, name: "dev-ssh" } });
    await add("box");
    expect(nodes()![0]!.ssh?.secretName).toBe("dev-ssh-2");
  });

  it("refuses a node past the limit before it writes", async () => {
    given({ nodes: Array.from({ length: 100 }, (_, at) => ({ name: `n${at}`, host })) });
    await expect(add("box")).rejects.toThrow("at most 100 nodes");
    expect(kube.writes).toEqual([]);
  });

  it("takes its Secret back if the Claim is refused", async () => {
    kube.intercept = ({ verb, kind }) =>
      verb === "create" && kind === CLAIMS.kind && Promise.reject(new KubeError(403, "Forbidden", "no"));
    await expect(add("box")).rejects.toMatchObject({ code: 403 });
    expect(secrets()).toEqual([]);
  });

  it.each([
    ["taken", {}, "NodeExists"],
    ["Box", {}, "InvalidSpec"],
    ["box", { scopes: ["local"] }, "InvalidSpec"],
    ["box", { memory: "8 gigs" }, "InvalidSpec"],
    ["box", { env: "My Env" }, "InvalidSpec"],
    ["box", { hostKey: ["nonsense"] }, "HostKeyInvalid"],
    ["box", { identity: "absent" }, "SshKeyMissing"],
  ])("refuses %s %j before it writes", async (name, options, reason) => {
    given({ nodes: [{ name: "taken", host: "elsewhere" }] });
    await expect(add(name, options)).rejects.toMatchObject({ reason });
    expect(kube.writes).toEqual([]);
  });
});

describe("following a join", () => {
  /** Each look at the NodeJoin finds the next of these. */
  function progress(...statuses: object[]) {
    kube.intercept = ({ kind, verb }) => {
      const status = kind === NODE_JOINS.kind && verb === "get" && nodes() && statuses.shift();
      if (status) kube.put(NODE_JOINS, { metadata: joinKey, status });
    };
  }
  const fault = (reason: string) => ({ conditions: [{ type: "Healthy", status: "False", reason, message: "Why." }] });

  it("shows each step, and waits out a fault that passes", async () => {
    const ready = { atProvider: { step: "Ready", path: "UDP" }, conditions: [{ type: "Ready", status: "True" }] };
    progress({ atProvider: { step: "InstallDocker" }, ...fault("PackageManagerBusy") }, ready);
    await add("box", { wait: true });
    expect(scratch.stderr).toMatch(/Installing Docker\n.*PackageManagerBusy: Why/);
    expect(scratch.stdout).toContain("node/box.dev.alice is Ready");
  });

  it("ends for a node that works after its upgrade was rolled back", async () => {
    progress({ conditions: [...fault("UpgradeFailed").conditions, { type: "Ready", status: "True" }] });
    await add("box", { wait: true });
    expect(scratch.stderr).toContain("UpgradeFailed: Why");
  });

  it("ends at a fault that needs the user", async () => {
    progress(fault("AuthenticationFailed"));
    await expect(add("box", { wait: true })).rejects.toMatchObject({ reason: "AuthenticationFailed" });
  });

  it("ends when the policy refuses the spec", async () => {
    const conditions = [{ type: "SpecAccepted", status: "False", reason: "PolicyViolation", message: "No." }];
    kube.intercept = () => nodes() && kube.edit(CLAIMS, key, { status: { conditions } });
    await expect(add("box", { wait: true })).rejects.toMatchObject({ reason: "PolicyViolation" });
  });

  it("reads the Claim for a user who may not read NodeJoins", async () => {
    kube.intercept = ({ kind }) => {
      if (kind === NODE_JOINS.kind) throw new KubeError(403, "Forbidden", "no");
      if (nodes()) kube.edit(CLAIMS, key, { status: { nodes: [{ name: "box", state: "Ready" }] } });
    };
    await add("box", { wait: true });
    expect(scratch.stdout).toContain("is Ready");
  });

  it("gives up at the timeout", async () => {
    await expect(add("box", { wait: true, timeout: 1 })).rejects.toMatchObject({ reason: "NodeTimedOut" });
  });
});

describe("node remove", () => {
  /** The NodeJoin goes once the Claim has dropped the node, leaving this Event. */
  function leavesWith(reason: string, message: string) {
    const join = kube.put(NODE_JOINS, { metadata: joinKey });
    const metadata = { namespace: "default", name: "event" };
    kube.put(EVENTS, { metadata, involvedObject: referenceTo(join), reason, message });
    kube.intercept = ({ verb }) =>
      verb === "patch" && kube.edit(NODE_JOINS, joinKey, { metadata: { deletionTimestamp: "now" } });
  }

  it("says what data stays, and deletes its Secret with the last node that uses it", async () => {
    await add("box");
    await add("other");
    leavesWith("DataRetained", "Stored data stays in the volume v");
    await remove("box");
    expect(scratch.stdout).toContain("is handed back\nStored data stays in the volume v.");
    expect(secrets()).toEqual(["dev-ssh"]);
    kube.intercept = () => undefined;
    await remove("other");
    expect([nodes(), secrets()]).toEqual([[], []]);
  });

  it("leaves a Secret that it did not make", async () => {
    kube.put(SECRETS, { metadata: { namespace, name: "lab" } });
    await add("box", { secret: "lab", identity: undefined });
    await remove("box");
    expect(secrets()).toEqual(["lab"]);
  });

  it("fails if the host could not be cleaned", async () => {
    await add("box");
    leavesWith("HostAbandoned", "Gave up");
    await expect(remove("box")).rejects.toMatchObject({ reason: "HostAbandoned" });
  });

  it("lists the nodes when the name is wrong", async () => {
    await add("box");
    await expect(remove("bxo")).rejects.toThrow("name one of box");
  });
});
