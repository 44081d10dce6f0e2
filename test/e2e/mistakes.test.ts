// What people get wrong first. Each mistake shows on the Claim, and the join goes on by itself once it is mended.
// @module-tag long
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { expect, test } from "vitest";
import {
  applyClaim,
  claimBecomes,
  claimIsReady,
  conditionOf,
  deleteClaim,
  lab,
  showProviderLogOnFailure,
  sshSecret,
  useNamespaceAndHosts,
} from "./support/cluster.ts";
import { devenv } from "./support/install.ts";

const NAMESPACE = "mistakes";
const HOST = "mistakes-1";
useNamespaceAndHosts(NAMESPACE, [HOST]);

const ssh = { secretName: "lab-ssh" };

test.each([
  ["a name in capitals", { ssh, nodes: [{ name: "One", host: HOST }] }, "spec.nodes[0].name", "use lower-case letters"],
  ["a node with no host", { ssh, nodes: [{ name: "one" }] }, "spec.nodes[0]", "hostFrom"],
  ["a workload with no image", { workloads: [{ name: "web" }] }, "spec.workloads[0]", "preset"],
])("%s is refused by kubectl apply and by render, with the path and the fix", async (_mistake, spec, path, fix) => {
  const metadata = { name: "wrong", namespace: NAMESPACE };
  const input = stringify({ apiVersion: "devenv.crossplane.io/v1alpha1", kind: "DevEnvironment", metadata, spec });
  for (const command of [
    ["kubectl", "apply", "-f", "-"],
    [...devenv, "render", "-"],
  ]) {
    const { exitCode, stderr } = await lab.exec(command, { input, reject: false });
    expect(exitCode).toBe(1);
    expect(stderr).toContain(path);
    expect(stderr).toContain(fix);
  }
});

async function strangersKey() {
  const folder = await mkdtemp(join(tmpdir(), "key-"));
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "key")]);
  return readFile(join(folder, "key"), "utf8").finally(() => rm(folder, { recursive: true }));
}

test("an unknown name, a closed port and a wrong key each show with a remedy, and mending them is enough", async () => {
  showProviderLogOnFailure();
  const shows = async (reason: string, remedy: string) => {
    const reported = (claim: Parameters<typeof conditionOf>[0]) => conditionOf(claim, "NodesReady");
    const claim = await claimBecomes(NAMESPACE, "app", `shows ${reason}`, (each) => reported(each)?.reason === reason);
    expect(reported(claim)?.message).toContain(remedy);
    expect(claim.status?.nodes?.[0]).toMatchObject({ reason, step: "Connect" });
  };
  await lab.apply(sshSecret(NAMESPACE, { "ssh-privatekey": await strangersKey() }, "mine"));
  await lab.on(HOST, ["service", "ssh", "stop"]);
  await applyClaim(NAMESPACE, "app", { ssh: { secretName: "mine" }, nodes: [{ name: "one", host: "later.lab.test" }] });

  // The Claim is never touched again.
  await shows("HostNotFound", "To fix: correct the name");
  await lab.setName("later.lab.test", (await lab.host(HOST)).address);

  await shows("ConnectionRefused", "To fix: start the SSH server");
  await lab.on(HOST, ["service", "ssh", "start"]);

  await shows("AuthenticationFailed", "authorized_keys");
  await lab.apply(sshSecret(NAMESPACE, { "ssh-privatekey": await lab.sshKey() }, "mine"));

  const { status } = await claimIsReady(NAMESPACE, "app");
  expect(status?.nodes?.[0]).toMatchObject({ state: "Ready", hostKey: expect.stringMatching(/^SHA256:/) });
  // While its name still resolves, or the leave would wait five minutes for the host.
  await deleteClaim(NAMESPACE, "app");
  await lab.setName("later.lab.test", undefined);
});
