// Real kind, in the laptop's Docker. Only kindnet is a stand-in.
// @module-tag long
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { KIND_NODE_IMAGE } from "../../src/cli/tools/pins.ts";
import { lab, timed } from "../e2e/support/cluster.ts";
import { checkout, devenv, labFlags } from "../e2e/support/install.ts";
import { docker } from "../e2e/support/local-images.ts";
import { copyOfShop } from "../e2e/support/shop.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { powerOff, powerOn } from "../lab/machine/machine.ts";

vi.setConfig({ testTimeout: 30 * 60_000, hookTimeout: 30 * 60_000 });

const shown = { stdio: ["ignore", ["pipe", "inherit"], "inherit"] } as const;

// The lab's own cluster would take a share of the processor.
beforeAll(async () => {
  await lab.provideKind();
  await powerOff(controlPlane.name);
});
afterAll(async () => {
  await powerOn(controlPlane.name);
  await eventually("the lab's cluster answering again", () => lab.kubectl(["get", "--raw=/readyz"]));
});

/** The whole computer's cgroup hierarchies, and settings that systemd or a kubelet would change. */
const computer = async () => ({
  hierarchies: (await readFile("/proc/self/cgroup", "utf8")).split("\n").length,
  settings: await Promise.all(
    ["fs/nr_open", "kernel/core_pattern", "kernel/panic", "kernel/pid_max", "vm/overcommit_memory"].map((name) =>
      readFile(`/proc/sys/${name}`, "utf8"),
    ),
  ),
});

async function demo(...flags: string[]) {
  const inDocker = () => Promise.all(["container", "volume", "network"].map((kind) => docker(kind, "ls", "--quiet")));
  const before = [await inDocker(), await computer()];
  const { stdout } = await lab.exec(["npm", "run", "demo", "--", ...flags, ...labFlags], { cwd: checkout, ...shown });
  expect([await inDocker(), await computer()]).toEqual(before);
  return stdout;
}

test("the demo with one host: install, node add, the network, the engine, a restart, leave and uninstall", async () => {
  expect(await demo("--hosts=1", "--verify")).toMatch(
    /makes a kind cluster[^]*teapot[^]*"the laptop".*teapot[^]*== Verifying[^]*The demo passed/,
  );
});

test("the whole demo", async () => {
  const said = await demo();
  expect(said).toMatch(/(WireGuard[^]*){3}The demo passed/);
  const [, without, withHosts] = /went from (\d+) to (\d+) MiB/.exec(said)!;
  expect(Number(withHosts)).toBeLessThan(Number(without));
});

test("`up --host` from a laptop with no cluster, and a context that it leaves alone", async () => {
  const HOST = "kind-1";
  const folder = await mkdtemp(join(tmpdir(), "devenv-kind-"));
  const env = { KUBECONFIG: join(folder, "kubeconfig"), XDG_STATE_HOME: folder };
  const shop = await copyOfShop(env);
  onTestFinished(async () => {
    for (const name of ["devenv", "work"]) await lab.exec(["kind", "delete", "cluster", `--name=${name}`], { env });
    await docker("network", "rm", "kind");
    await Promise.all([lab.removeHost(HOST), shop.remove(), rm(folder, { recursive: true })]);
  });
  await lab.addHost(HOST);
  const flags = ["--host=nuc", await shop.aliasFor(HOST), ...labFlags];
  const kubectl = async (...args: string[]) => (await lab.kubectl(args, { env })).stdout;

  // With no kubeconfig at all, and killed with all its children while it makes the cluster.
  const killed = shop.start(["up", ...flags]);
  await eventually("the node's container", () => docker("exec", "devenv-control-plane", "true")).finally(() =>
    killed.stop("SIGKILL"),
  );

  await lab.exec(["kind", "create", "cluster", "--name=work", `--image=${KIND_NODE_IMAGE}`], { env });
  const kinds = "namespaces,customresourcedefinitions,clusterroles,deployments,daemonsets,secrets";
  const inWork = () => kubectl("--context=kind-work", "get", kinds, "--all-namespaces", "--output=name");
  const before = await inWork();
  const running = shop.start(["up", ...flags]);
  onTestFinished(async () => void (await running.stop()));
  await running.says(/kind-work, does not have crossplane-devenv, and is left alone[^]*Making the kind cluster/);
  await timed("From no cluster until the ports are forwarded", () => running.says(/Forwarding from/, 20 * 60_000));
  expect((await shop.exec(["./check.sh"])).stdout).toBe("Order 1 is shipped.");
  expect(await inWork()).toBe(before);
  const nodeOf = "--output=jsonpath={.items[*].spec.nodeName}";
  expect(await kubectl("get", "pods", "--all-namespaces", "--selector=app=crossplane", nodeOf)).toBe("nuc.shop.shop");
  const settings = await kubectl("get", "--raw=/api/v1/nodes/devenv-control-plane/proxy/configz");
  expect(settings).toContain('"imageMaximumGCAge":"24h0m0s"');
  await running.stop();

  // The folder's commands find the project whatever the current context is, and `up` starts a stopped cluster.
  await kubectl("config", "use-context", "kind-work");
  await docker("stop", "devenv-control-plane");
  await shop.devenv(["up", "--detach"], shown);
  expect((await shop.devenv(["down"])).stdout).toContain("shop is down");
});

describe("a cluster of two nodes, with kube-proxy in nftables mode", () => {
  const NAME = "nftables";
  const node = `${NAME}-control-plane`;

  test("stays inside the lab's guard, and takes the built-in registry", async () => {
    const folder = await mkdtemp(join(tmpdir(), "devenv-kind-"));
    const env = { KUBECONFIG: join(folder, "kubeconfig") };
    onTestFinished(async () => {
      await lab.exec(["kind", "delete", "cluster", `--name=${NAME}`], { env });
      await docker("network", "rm", "kind");
      await rm(folder, { recursive: true });
    });
    const nodes = [{ role: "control-plane" }, { role: "worker" }];
    const config = {
      apiVersion: "kind.x-k8s.io/v1alpha4",
      kind: "Cluster",
      networking: { kubeProxyMode: "nftables" },
      nodes,
    };
    const create = ["kind", "create", "cluster", `--name=${NAME}`, `--image=${KIND_NODE_IMAGE}`];
    await lab.exec([...create, "--config=-", "--wait=5m"], { env, input: JSON.stringify(config) });

    const capabilities = await docker("exec", node, "setpriv", "--dump");
    expect(capabilities).toContain("sys_admin");
    expect(capabilities).not.toMatch(/sys_boot|sys_module|sys_time|sys_rawio|syslog/);
    // What can be written there, outside the container's own network, is a file that stands in for the setting.
    const writable =
      "find /proc/sys -path /proc/sys/net -prune -o -type f -writable -exec stat -f --format=%T {} + | sort -u";
    expect(await docker("exec", node, "sh", "-c", writable)).toBe("tmpfs");
    await expect(docker("exec", node, "sh", "-c", "mknod /run/console c 5 1 && : </run/console")).rejects.toThrow();
    // A terminal of the container's own, and not the computer's console.
    expect(await docker("exec", node, "stat", "--format=%Hr", "/dev/console")).toBe("136");

    // It waits for a gateway on each node, and the registry is on only one of them.
    await lab.exec([...devenv, "install", ...labFlags], { env, ...shown });
    await lab.exec([...devenv, "uninstall"], { env, ...shown });
    expect((await lab.kubectl(["get", "daemonsets", "--all-namespaces"], { env })).stdout).not.toContain("devenv");
  });
});
