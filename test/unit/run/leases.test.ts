import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execaSync } from "execa";
import { afterEach, describe, expect, it, vi } from "vitest";
import { functionLeaseName, PAUSED_ANNOTATION, SWAP_LABEL } from "../../../src/api/relay.ts";
import { HOLDER, renewLease, takeLease } from "../../../src/cli/relay/hold.ts";
import { claimedPorts, createRunFolder, removeDeadRuns, writeRecord } from "../../../src/cli/relay/runs.ts";
import { FUNCTION_REVISIONS, LEASES, PACKAGE_LABEL } from "../../../src/kube/resources.ts";
import { expireRelays } from "../../../src/provider/relays.ts";
import { useScratch } from "../cli/support.ts";
import { testContext } from "../provider/harness.ts";
import { MemoryKube } from "../support/memory-kube.ts";

const key = { namespace: "alice", name: "devenv-run-api" };
const deadPid = () => Number(execaSync("sh", ["-c", "echo $$"]).stdout);

it("names who has a workload, but takes it from a killed command of our own", async () => {
  const kube = new MemoryKube();
  const heldBy = (holderIdentity: string) => kube.put(LEASES, { metadata: key, spec: { holderIdentity } });
  for (const other of [`bob@desk, process ${deadPid()}`, `${HOLDER}, process ${process.ppid}`]) {
    heldBy(other);
    await expect(takeLease(kube, key, "api")).rejects.toThrow(`api is being run by ${other}.`);
  }
  heldBy(`${HOLDER}, process ${deadPid()}`);
  const lease = await takeLease(kube, key, "api");
  expect([lease.spec?.holderIdentity, await renewLease(kube, lease)]).toEqual([
    `${HOLDER}, process ${process.pid}`,
    true,
  ]);
  await kube.delete(LEASES, key);
  expect(await renewLease(kube, lease)).toBe(false);
});

describe("the provider", () => {
  afterEach(() => vi.useRealTimers());
  function start() {
    vi.useFakeTimers();
    const context = testContext();
    expireRelays(context, context.signal);
    async function pass(seconds: number, isAwake = true) {
      for (let second = 0; second < seconds; second++) {
        if (isAwake) context.clock.ms += 1000;
        await vi.advanceTimersByTimeAsync(1000);
      }
    }
    return { kube: context.kube, pass };
  }

  it("deletes a Lease 30 s after its last renewal, and counts neither sleep nor an outage", async () => {
    const { kube, pass } = start();
    kube.put(LEASES, { metadata: { namespace: "alice", name: "of-another-program" } });
    const lease = await takeLease(kube, key, "api");
    await pass(25);
    await renewLease(kube, lease);
    await pass(25);
    await pass(600, false);
    kube.intercept = () => Promise.reject(new Error("the API server is away"));
    await pass(10);
    kube.intercept = () => undefined;
    await pass(20);
    expect(kube.all(LEASES)).toHaveLength(2);
    await pass(15);
    expect(kube.all(LEASES).map(({ metadata }) => metadata.name)).toEqual(["of-another-program"]);
  });

  it("resumes a function once its Lease is gone, and no other", async () => {
    const { kube, pass } = start();
    await takeLease(kube, { namespace: "crossplane-system", name: functionLeaseName("held") }, "held");
    // One in another namespace counts for nothing.
    await takeLease(kube, { namespace: "alice", name: functionLeaseName("left") }, "left");
    for (const name of ["held", "left", "by-hand"]) {
      const labels = { [PACKAGE_LABEL]: name, ...(name !== "by-hand" && { [SWAP_LABEL]: "true" }) };
      kube.put(FUNCTION_REVISIONS, { metadata: { name, labels, annotations: { [PAUSED_ANNOTATION]: "true" } } });
    }
    const paused = () =>
      kube
        .all(FUNCTION_REVISIONS)
        .flatMap(({ metadata }) => (metadata.annotations?.[PAUSED_ANNOTATION] ? metadata.name : []));
    await pass(5);
    expect(paused()).toEqual(["held", "by-hand"]);
    await pass(30);
    expect(paused()).toEqual(["by-hand"]);
  });
});

describe("a run's folder", () => {
  const scratch = useScratch();

  it("goes with the next command once its process has, and takes nothing else along", () => {
    vi.stubEnv("XDG_RUNTIME_DIR", scratch.home);
    const own = createRunFolder();
    const record = (local: number) => ({ server: "s", namespace: "a", ports: [{ port: 80, local }] });
    writeRecord(own, record(3000));
    const dead = join(dirname(own), String(deadPid()));
    mkdirSync(join(dead, "root"), { recursive: true });
    writeRecord(dead, record(4000));
    symlinkSync(dirname(scratch.write("mine/file", "kept")), join(dead, "root/link"));
    expect(claimedPorts()).toEqual([3000]);
    removeDeadRuns();
    expect([existsSync(own), existsSync(dead), readFileSync(join(scratch.home, "mine/file"), "utf8")]).toEqual([
      true,
      false,
      "kept",
    ]);
  });

  it("is not made where others could read it", () => {
    vi.stubEnv("XDG_RUNTIME_DIR", scratch.home);
    chmodSync(dirname(createRunFolder()), 0o755);
    expect(createRunFolder).toThrow("is not yours alone");
  });
});
