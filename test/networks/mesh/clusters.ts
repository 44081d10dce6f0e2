import { afterAll, expect, test } from "vitest";
import { kubectl, lab, timed } from "../../e2e/support/cluster.ts";
import { controlPlane, homeNetwork } from "../../lab/addresses.ts";
import type { Cni } from "../../lab/cluster/cni.ts";
import { eventually } from "../../lab/index.ts";
import { watchCni } from "./cni.ts";
import { A, ALL, ask, B, bothAreDirect, check, HOME, inAgent, inPod, leaves, shows } from "./environment.ts";
import { fallsToTheHubAndReturns } from "./matrix.ts";
import { passesInPrivate } from "./privacy.ts";
import { openStream } from "./stream.ts";

const WORKERS = ["mesh-worker", "mesh-worker2"];
// So that nothing of the lab's own moves there.
const taints = [{ key: "example.com/visitor", effect: "NoSchedule" }];

const homePeers = async () => (await inAgent(A, ["wg", "show", "devenv0", "allowed-ips"])).match(/172\.18\.[\d.]+/g);

export function clusters() {
  const workers = new Set<string>();
  let cni: Cni = "kindnet";

  /** The check's pods are made anew, so that they are the new CNI's. */
  async function switchTo(next: Cni, nodes: string[]) {
    await check.remove();
    await lab.useCni((cni = next), nodes);
    await check.passes(nodes);
    for (const node of nodes) {
      expect(await inPod(node, "cat /sys/class/net/eth0/mtu")).toBe(cni === "flannel" ? "1450" : "1500");
    }
  }

  async function removeWorkers() {
    for (const name of workers) {
      await lab.removeHomeNode(name);
      workers.delete(name);
    }
  }

  afterAll(async () => {
    await removeWorkers();
    if (cni !== "kindnet") await lab.useCni("kindnet", [HOME]);
  });

  test("kindnet: a node leaves, and no CNI pod restarts", async () => {
    const cniHasNotRestarted = await watchCni("kindnet");
    const stream = await openStream(HOME, A);
    await leaves(B);
    await check.passes([HOME, A.node]);
    await stream.flows();
    await cniHasNotRestarted([HOME, A.node]);
  });

  test("flannel: a node joins, and no VXLAN packet leaves a node", async () => {
    await switchTo("flannel", [HOME, A.node]);
    const cniHasNotRestarted = await watchCni("flannel");
    await ask({ a: {}, b: {} });
    await bothAreDirect();
    await passesInPrivate(ALL);
    await cniHasNotRestarted(ALL);
  });

  test("flannel: two hosts with no path between them", fallsToTheHubAndReturns);

  test("flannel: two more home nodes come, and interrupt no connection", async () => {
    const cniHasNotRestarted = await watchCni("flannel");
    const stream = await openStream(HOME, A);
    for (const name of WORKERS) {
      workers.add(name);
      await lab.addHomeNode(name, { taints });
    }
    await check.passes([...ALL, ...WORKERS]);
    await bothAreDirect();
    await stream.flows();

    await leaves(B);
    await stream.flows();
    await cniHasNotRestarted([HOME, A.node, ...WORKERS]);
  });

  test("kindnet: three home nodes", () => switchTo("kindnet", [HOME, A.node, ...WORKERS]));

  test("a home node returns with a new address", async () => {
    const address = await timed("From a home node's reboot until the check passes", async () => {
      const moved = await lab.rebootWithNewAddress(WORKERS[0]!);
      await check.passes([HOME, A.node, ...WORKERS]);
      return moved;
    });
    expect(await homePeers()).toContain(address);
    expect(await homePeers()).toHaveLength(3);
    await shows(A, { path: "UDP" });
  });

  test("home nodes go", async () => {
    const stream = await openStream(HOME, A);
    await check.withdraw(WORKERS);
    await removeWorkers();
    await eventually("the agent dropping their peers", async () => (await homePeers())?.length === 1);
    const reports = await kubectl("get", "configmap", "devenv-gateways", "-n", "kube-system", "-o", "jsonpath={.data}");
    expect(Object.keys(JSON.parse(reports))).toEqual([HOME]);
    await check.passes([HOME, A.node]);
    await shows(A, { path: "UDP" });
    await stream.flows();
  });

  test("the control plane returns with a new address", async () => {
    // Later tests know it by the usual one.
    for (const address of [`${homeNetwork.prefix}.9`, controlPlane.address]) {
      await timed("From the control plane's reboot until the check passes", async () => {
        await lab.rebootControlPlaneAt(address);
        await check.passes([HOME, A.node]);
      });
      expect(await homePeers()).toEqual([address]);
      await shows(A, { path: "UDP" });
    }
  });
}
