import { expect, onTestFinished, test } from "vitest";
import { parseDocument } from "yaml";
import { ENVIRONMENT_LABEL, UNPROVEN_TAINT } from "../../../src/api/labels.ts";
import { applyClaim, claimBecomes, deleteClaim, get, isReady, kubectl, lab, timed } from "../../e2e/support/cluster.ts";
import { isUnschedulable, type Pod } from "../../e2e/support/workloads.ts";
import { eventually } from "../../lab/index.ts";
import { addressOf, B, claimIsReady, claimShows, inAgent, NAMESPACE, shows, statusOf } from "./environment.ts";
import { LAN, plainWires, wire } from "./wires.ts";

const failsWith = (reason: string) =>
  claimShows(`gives the reason ${reason}`, (claim) => !isReady(claim) && statusOf(claim, B)?.reason === reason);

const newcomer = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "newcomer", namespace: NAMESPACE },
  spec: {
    nodeSelector: { "kubernetes.io/hostname": B.node },
    // Kubernetes would keep it off in the end too, once the kubelet has been silent for a minute.
    tolerations: [ENVIRONMENT_LABEL, "node.kubernetes.io/unreachable"].map((key) => ({ key, operator: "Exists" })),
    terminationGracePeriodSeconds: 0,
    containers: [{ name: "idle", image: "busybox:1.37", command: ["sleep", "600"] }],
  },
};
const readNewcomer = async () => (await get<Pod>("pod", "newcomer", "-n", NAMESPACE))!;

const PROXY_CONFIG = ["configmap", "kube-proxy", "-n", "kube-system"];
const setProxyConfig = (text: string) =>
  kubectl("patch", ...PROXY_CONFIG, "--patch", JSON.stringify({ data: { "config.conf": text } }));
const deleteProxies = (...selectors: string[]) =>
  kubectl("delete", "pods", "-n", "kube-system", "--selector=k8s-app=kube-proxy", "--wait=false", ...selectors);

export function failures() {
  test("a node whose path is broken is not Ready, takes no pods, and names the addresses and ports", async () => {
    // Inside the agent, so that neither UDP nor the relay gets through while SSH itself still works.
    const nft = (rules: string) => inAgent(B, ["nft", "-f", "-"], rules);
    const mend = async () => void (await nft("table ip broken\ndelete table ip broken\n"));
    onTestFinished(mend);
    await nft("table ip broken { chain in { type filter hook input priority 0; udp dport 51820 drop; }; }\n");

    const claim = await timed("From breaking the path until the Claim names it", () => failsWith("TunnelDown"));
    expect(statusOf(claim, B)?.message).toContain(
      `by UDP to ${await addressOf(B)}:51820 or inside SSH to ${B.host}:22`,
    );
    expect(await kubectl("get", "node", B.node, "--output=jsonpath={.spec.taints[*].key}")).toContain(UNPROVEN_TAINT);
    await lab.apply(newcomer);
    await eventually("the scheduler refusing the pod", async () => isUnschedulable(await readNewcomer()));

    await mend();
    await timed("From mending it until the pod has its node", () =>
      eventually("the pod being scheduled", async () => (await readNewcomer()).spec.nodeName === B.node),
    );
    await kubectl("delete", "pod", "newcomer", "-n", NAMESPACE);
    await timed("From then until the quiet node is back on UDP", () => shows(B, { path: "UDP" }));
  });

  test("a host that is dialled at an address in the pod range is refused by name", async () => {
    onTestFinished(plainWires);
    await wire({ lan: true });
    const nodes = [{ name: "inside", host: LAN.b, scopes: ["inside"] }];
    await applyClaim(NAMESPACE, "inside", { ssh: { secretName: "lab-ssh" }, nodes });
    const { status } = await claimBecomes(
      NAMESPACE,
      "inside",
      "says why",
      (it) => it.status?.reason === "AddressClash",
    );
    expect(status?.message).toContain(`${LAN.b} lies in the pod range (10.244.0.0/16)`);
    await deleteClaim(NAMESPACE, "inside");
  });

  test("a kube-proxy that wants to size the connection table is named, with the fix", async ({ skip }) => {
    // The limit is the whole computer's. Since Linux 5.13 only the first network namespace may write it.
    const limit = "/proc/sys/net/netfilter/nf_conntrack_max";
    skip((await inAgent(B, ["stat", "--format=%a", limit])) !== "444", "this kernel would let kube-proxy write it");

    const original = await kubectl("get", ...PROXY_CONFIG, "--output=jsonpath={.data.config\\.conf}");
    const config = parseDocument(original);
    config.setIn(["conntrack", "maxPerCore"], null);
    // kube-proxy writes nothing if the limit happens to suit it.
    config.setIn(["conntrack", "min"], Number(await inAgent(B, ["cat", limit])) + 1);
    try {
      await setProxyConfig(config.toString());
      await deleteProxies(`--field-selector=spec.nodeName=${B.node}`);
      const claim = await failsWith("KubeProxyFailing");
      expect(statusOf(claim, B)?.message).toContain("set conntrack.maxPerCore to 0");
    } finally {
      await setProxyConfig(original);
      // The others end too, when they see the change.
      await deleteProxies();
    }
    await claimIsReady();
  });
}
