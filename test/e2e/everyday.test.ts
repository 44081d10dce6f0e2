// Everyday faults as `status` and the Claim tell them, and the commands for looking into a workload.
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { inBackground } from "../lab/background.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import type { RunOptions } from "../lab/process.ts";
import { applyClaim, claimBecomes, claimIsReady, conditionOf, kubectl, lab } from "./support/cluster.ts";
import { useNamespaceAndHosts } from "./support/cluster.ts";
import { checkout, devenv } from "./support/install.ts";
import { idle, podServes, workloadOf } from "./support/workloads.ts";

const [NAMESPACE, HOST, NODE] = ["everyday", "everyday-1", "nuc.app.everyday"];
const inNamespace = (command: string, ...args: string[]) => [...devenv, command, "-n", NAMESPACE, ...args];
const run = (args: string[], options?: RunOptions) =>
  lab.exec(inNamespace(args[0]!, ...args.slice(1)), { reject: false, ...options });
const shell = (name: string, script: string, fields: object = {}) =>
  idle(name, { command: ["sh", "-c", script], ...fields });

const steady = [
  shell(
    "talker",
    "echo started $(cat /proc/sys/kernel/random/uuid); until [ -e /tmp/end ]; do sleep 0.2; done; printf 'gone\\rlast words\\n'; exit 3",
    {
      sidecars: [{ name: "side", image: "busybox:1.37", command: ["sh", "-c", "echo beside; sleep 86400"] }],
    },
  ),
  shell("once", "echo ran $(cat /proc/sys/kernel/random/uuid)", { restartPolicy: "Never" }),
];
const apply = (workloads: object[] = [], manifests: object[] = []) =>
  applyClaim(NAMESPACE, "app", {
    ssh: { secretName: "lab-ssh" },
    nodes: [{ name: "nuc", host: HOST, scopes: ["workloads"], memory: "700Mi" }],
    reclaimPolicy: "Delete",
    ...{ workloads: [...steady, ...workloads], manifests },
  });
const says = (name: string, message: RegExp) =>
  claimBecomes(NAMESPACE, "app", `says ${message} of ${name}`, (claim) =>
    message.test(workloadOf(claim, name)?.message ?? ""),
  );

useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeAll(async () => {
  await apply();
  await claimIsReady(NAMESPACE, "app");
});

test("exec passes on input and the exit status, and logs names each line's source", async () => {
  expect(await run(["exec", "talker", "--", "sh", "-c", "cat; exit 4"], { input: "$(in)" })).toMatchObject({
    exitCode: 4,
    stdout: "$(in)",
  });
  const all = await run(["logs"]);
  expect(all.stdout, all.stderr).toMatch(/^once {3}\| ran \S+\ntalker\/side \| beside\ntalker \| started \S+$/);
  expect((await run(["logs", "once", "--since=1h"])).stdout).toMatch(/^once \| ran \S+$/);
  expect((await run(["logs", "talkr"])).stderr).toContain("name talker instead");
});

test("logs -f follows restarts and new pods, and status and the Claim count the restarts", async () => {
  const following = inBackground(lab.exec, inNamespace("logs", "-f"));
  onTestFinished(async () => void (await following.stop()));
  await following.says(/talker \| started/);
  for (let round = 0; round < 2; round++) {
    await eventually("the container ending", () =>
      run(["exec", "talker", "--", "touch", "/tmp/end"], { reject: true }),
    );
    await following.says(/last words[^]*talker \| started/);
  }
  await says("talker", /keeps exiting with code 3 \(Error\), and has restarted 2 times/);
  await claimBecomes(NAMESPACE, "app", "warns of the restarts", (claim) => {
    const { status, reason } = conditionOf(claim, "WorkloadsReady") ?? {};
    return status === "True" && reason === "ContainerRestarting";
  });
  expect((await run(["status"])).stdout).toMatch(
    /talker +Ready +1\/1 +on nuc +2 restarts, last exit \d+m ago with code 3/,
  );
  expect((await run(["logs", "--previous"])).stdout).toMatch(
    /^talker \| started \S+\ntalker \| gone\ntalker \| last words$/,
  );

  const { metadata } = await podServes(NAMESPACE, "talker");
  expect((await run(["restart", "talker"])).stdout).toBe("Restarted talker.");
  await following.says(/talker \| started/);
  expect((await podServes(NAMESPACE, "talker")).metadata.uid).not.toBe(metadata.uid);
  expect((await run(["restart", "once"])).stdout).toBe("Restarted once.");
  await following.says(/once +\| ran/);
  const lines = following
    .output()
    .split("\n")
    .filter((line) => /started|ran/.test(line));
  expect([lines.length, new Set(lines).size]).toEqual([6, 6]);
});

test("top shows each node with its workloads, and the laptop", async () => {
  const table = new RegExp(
    `${controlPlane.name} \\(home\\)[^]*\\(crossplane-devenv\\)[^]*${NODE} +\\d+m +[1-9]\\d* MiB +of 508 MiB[^]*  talker [^]*On the laptop: [1-9]\\d+ MiB`,
  );
  await eventually("the kubelets' figures", async () => expect((await run(["top"])).stdout).toMatch(table));
});

test("kubectl completes workloads' names", async () => {
  const bin = await mkdtemp(join(tmpdir(), "devenv-bin-"));
  onTestFinished(() => rm(bin, { recursive: true }));
  const { bin: programs } = await import("../../package.json", { with: { type: "json" } });
  for (const [name, path] of Object.entries(programs)) await symlink(join(checkout, path), join(bin, name));
  const { stdout } = await lab.exec([
    "sh",
    "-c",
    'PATH=$0:$PATH; exec "$@"',
    bin,
    "kubectl",
    "__complete",
    "devenv",
    "logs",
    "-n",
    NAMESPACE,
    "t",
  ]);
  expect(stdout).toBe("talker\n:4");
});

test("a failing probe, a kill for memory and a manifest's pod each give their cause", async () => {
  const template = {
    metadata: { labels: { app: "own" } },
    spec: { containers: [{ name: "own", image: "busybox:absent" }] },
  };
  await apply(
    [
      shell("unwell", "exec httpd -f -p 8080", {
        readinessProbe: { httpGet: { port: 8080, path: "/up" }, periodSeconds: 2 },
      }),
      shell("greedy", "exec tail /dev/zero", { resources: { limits: { memory: "32Mi" } } }),
    ],
    [
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: "own" },
        spec: { selector: { matchLabels: { app: "own" } }, template },
      },
    ],
  );
  await says("greedy", /more than its 32Mi of memory. To fix: raise its resources.limits.memory/);
  await claimBecomes(
    NAMESPACE,
    "app",
    "names the image",
    (claim) => conditionOf(claim, "ManifestsReady")?.reason === "ImagePullFailed",
  );
  await says("unwell", /pass its readinessProbe \(GET \/up on port 8080\)/);
  await eventually("the probe's answer", async () =>
    expect((await run(["status"])).stdout).toMatch(/Readiness probe failed: .* 404/),
  );
});

test("a pod that its volume holds names that node, and a new volume is never missing", { tags: "long" }, async () => {
  await apply([idle("store", { volumes: [{ name: "data", storage: {} }] })]);
  await claimBecomes(NAMESPACE, "app", "has store ready", (claim) => workloadOf(claim, "store")?.state === "Ready");
  expect(await kubectl("get", "events", "-n", NAMESPACE, "--field-selector=reason=PodUnschedulable")).toBe("");
  await kubectl("cordon", NODE);
  onTestFinished(async () => void (await kubectl("uncordon", NODE)));
  await kubectl("delete", "pod", "-n", NAMESPACE, (await podServes(NAMESPACE, "store")).metadata.name);
  await says("store", new RegExp(`Its volume store-data is on the node ${NODE}`));
});

test("a node that is short of memory is named", { tags: "long" }, async () => {
  const scratch = {
    volumes: [{ name: "ram", emptyDir: { medium: "Memory" } }],
    volumeMounts: [{ name: "ram", mountPath: "/ram" }],
  };
  await apply([
    shell("filler", "while dd if=/dev/zero bs=1M count=10 >>/ram/full; do sleep 0.5; done; sleep 86400", scratch),
  ]);
  await says("filler", new RegExp(`The node ${NODE} is short of memory`));
});
