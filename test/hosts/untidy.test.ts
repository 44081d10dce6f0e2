// A host that cannot be a node, and one that is hard to make one of and whose keys then change.
// @module-tag long
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { applyClaim, claimBecomes, deleteClaim, isReady, kubectl, lab, sshSecret } from "../e2e/support/cluster.ts";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { hostState } from "../e2e/support/host-state.ts";
import { DEADLINE_MS } from "../e2e/support/workloads.ts";
import { eventually } from "../lab/index.ts";
import { poll } from "./support/poll.ts";
import { addIpv6Address, addService, configureSshd, hostFingerprint, ipv6AddressOf, makeKey } from "./support/ssh.ts";
import { occupyPort, putFile, runAtBoot, runOn, SSHD_LOG } from "./support/ssh.ts";

const NAMESPACE = "untidy";
const [UNSUITABLE, JUMP, HOST] = ["untidy-unsuitable", "untidy-bare-jump", "untidy-bare"];
useNamespaceAndHosts(NAMESPACE, [UNSUITABLE, JUMP, HOST]);
beforeEach(showProviderLogOnFailure);

async function nodeSays(claim: string, reason: string) {
  const { status } = await claimBecomes(
    NAMESPACE,
    claim,
    `says ${reason}`,
    (each) => each.status?.nodes?.[0]?.reason === reason,
  );
  return status!.nodes![0]!;
}

test("all that is wrong with a host is reported at once, and the host is left as it was", async () => {
  const docker = JSON.parse(await runOn(UNSUITABLE, "cat /etc/docker/daemon.json"));
  const settings = { ...docker, bip: "10.244.200.1/24", "data-root": "/var/lib/docker/small" };
  await putFile(UNSUITABLE, "/etc/docker/daemon.json", JSON.stringify(settings));
  await runAtBoot(UNSUITABLE, `mount --mkdir -t tmpfs -o size=64m tmpfs ${settings["data-root"]}`);
  await occupyPort(UNSUITABLE, "udp", 51999);
  await lab.reboot(UNSUITABLE);
  const before = await hostState(UNSUITABLE);

  const node = { name: "one", host: UNSUITABLE, tunnel: { port: 51999 } };
  await applyClaim(NAMESPACE, "refused", { ssh: { secretName: "lab-ssh" }, nodes: [node] });
  const { message } = await nodeSays("refused", "HostUnsuitable");
  expect(message).toMatch(/less than 2 GiB free.*To fix:.*free some space/);
  expect(message).toMatch(/UDP port 51999 is in use.*To fix:.*another tunnel\.port/);
  expect(message).toMatch(/bridge 10\.244\.200\.0\/24 overlaps the pod range.*To fix:.*`bip`/);
  expect(await hostState(UNSUITABLE)).toEqual(before);
  await deleteClaim(NAMESPACE, "refused");
});

describe("a host with no Docker and one session at a time, known by its IPv6 address behind a jump host", async () => {
  const NODE = `one.app.${NAMESPACE}`;
  const [firstKey, secondKey] = [await makeKey(), await makeKey({ type: "ecdsa" })];
  let address: string;

  const apply = (hostKeys?: string[]) =>
    applyClaim(NAMESPACE, "app", {
      ssh: { secretName: "key", hostKeys, jump: { host: JUMP, user: "dev", secretName: "lab-ssh" } },
      nodes: [{ name: "one", host: address }],
    });
  const agent = () => runOn(HOST, "docker inspect --format '{{.Id}} {{.State.StartedAt}}' $(docker ps --all --quiet)");
  const sshdLog = () => runOn(HOST, `cat ${SSHD_LOG}`);

  async function useKey({ privateKey, publicKey }: typeof firstKey) {
    await putFile(HOST, "/root/.ssh/authorized_keys", publicKey, "600");
    await lab.apply(sshSecret(NAMESPACE, { "ssh-privatekey": privateKey }, "key"));
  }

  beforeAll(async () => {
    address = ipv6AddressOf(await lab.host(HOST));
    await configureSshd(HOST, "MaxSessions 1");
    await useKey(firstKey);
    // The same kind of lock that dpkg takes, held until the file /release appears.
    const hold = `open L, ">", "/var/lib/dpkg/lock-frontend"; fcntl L, F_SETLKW, $l = pack "s x62", F_WRLCK or die`;
    await addService(HOST, "lock", `perl -MFcntl -e '${hold}; sleep 1 until -e "/release"; close L; sleep'`);
    for (const name of [JUMP, HOST]) {
      await runAtBoot(name, addIpv6Address(await lab.host(name)));
      await lab.reboot(name);
    }
  });
  // With a key that is not listed, leaving would wait for the host.
  afterAll(async () => apply([await hostFingerprint(HOST)]));

  test("waits visibly while dpkg is locked", async () => {
    await apply();
    expect((await nodeSays("app", "PackageManagerBusy")).message).toContain("holds the package manager's lock");
    expect((await lab.host(HOST)).docker).toBe(false);
  });

  test("gets Docker once the lock is free, and joins with its tunnel inside SSH", async () => {
    await runOn(HOST, "touch /release");
    const { status } = await claimBecomes(NAMESPACE, "app", "is Ready", isReady, DEADLINE_MS);
    const keys = { hostKey: await hostFingerprint(HOST), jumpHostKey: await hostFingerprint(JUMP) };
    expect(status?.nodes).toMatchObject([{ host: address, path: "SSH", ...keys }]);
  });

  test("takes a rotated SSH key in place", async () => {
    const before = await agent();
    await useKey(secondKey);
    await poll(NODE);
    await eventually("the provider and the gateway logging in with the new key", async () => {
      const logins = (await sshdLog()).split("\n").filter((line) => line.startsWith("Accepted publickey"));
      return logins.filter((line) => line.includes(secondKey.fingerprint)).length >= 2;
    });
    await poll(NODE);
    await claimBecomes(NAMESPACE, "app", "is Ready", isReady);
    expect(await agent()).toBe(before);
  });

  test("is offered no credential after its host key changes, until the user lists the new one", async () => {
    const old = await hostFingerprint(HOST);
    await runOn(HOST, "rm /etc/ssh/ssh_host_*", "ssh-keygen -A");
    await runAtBoot(HOST, addIpv6Address(await lab.host(HOST)), `rm -f ${SSHD_LOG}`);
    await lab.reboot(HOST);
    const changed = await hostFingerprint(HOST);
    await poll(NODE);
    const node = await nodeSays("app", "HostKeyMismatch");
    expect(node.message).toContain(`shows the host key ${changed}, but ${old} was expected`);

    await eventually("the gateway refusing the key too", async () =>
      (await kubectl("logs", "-n", "kube-system", "daemonset/devenv-gateway")).includes(changed),
    );
    await poll(NODE);
    expect(await nodeSays("app", "HostKeyMismatch")).toMatchObject({ hostKey: old });
    expect(await sshdLog()).toContain("kex: host key algorithm: ssh-ed25519");
    expect(await sshdLog()).not.toContain("userauth-request");

    await apply([changed]);
    await claimBecomes(
      NAMESPACE,
      "app",
      "is Ready with the new key",
      (claim) => isReady(claim) && claim.status?.nodes?.[0]?.hostKey === changed,
      DEADLINE_MS,
    );
    expect(await sshdLog()).toContain("userauth-request for user root");
  });
});
