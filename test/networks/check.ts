// The one check that every network must pass. It needs a cluster and kubectl, and no lab.
import { deepStrictEqual, ok } from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { admissionWebhook } from "../e2e/support/webhook.ts";
import { eventually, together } from "../lab/process.ts";

/** Rejects when kubectl fails. */
export type Kubectl = (args: string[], options?: { input?: string }) => Promise<{ stdout: string; stderr: string }>;

export interface CheckSettings {
  /** It must exist. */
  namespace: string;
  /** The joined node that serves the webhook. */
  webhookNode: string;
  /** For pulling images, and for each passing of the check. */
  timeoutMs?: number;
}

export const MEGABYTE = 1024 * 1024;
const LABEL = "network-check";

/** Names both a node's pod and its Service. */
export const podOn = (node: string) =>
  `${node
    .replace(/[^a-z0-9]/g, "-")
    .replace(/^[^a-z]*/, "")
    .slice(0, 40)}-${createHash("sha256").update(node).digest("hex").slice(0, 6)}`;

const SERVE = `mkdir -p /www && head -c ${MEGABYTE} /dev/urandom >/www/blob && exec httpd -f -p 8080 -h /www`;

// Logs its first argument, then prints the digest of its own megabyte and of the one at each address.
const FETCH = `echo "$1" >/proc/1/fd/1; shift; sha256sum </www/blob
for address; do timeout 90 wget -T 15 -Y off -qO- "http://$address:8080/blob" | sha256sum; done`;

/** A pod bound to its node, whatever that node's taints, and a Service of the same name. */
function served(name: string, role: string, nodeName: string, spec: object, ports: object) {
  const metadata = { name, labels: { [LABEL]: role, [`${LABEL}-name`]: name } };
  const fields = { nodeName, terminationGracePeriodSeconds: 0, automountServiceAccountToken: false };
  return [
    { apiVersion: "v1", kind: "Pod", metadata, spec: { ...spec, ...fields } },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: metadata.labels, ports: [ports] } },
  ];
}

const server = (node: string) => {
  const containers = [{ name: "server", image: "busybox:1.37", command: ["sh", "-c", SERVE] }];
  return served(podOn(node), "server", node, { containers }, { port: 8080 });
};

async function webhook(namespace: string, node: string) {
  const { server, configuration } = await admissionWebhook(namespace, namespace);
  const [secret, , deployment] = server;
  const { name } = secret!.metadata;
  // It sees only the check's trial, so that it stands in the way of nothing while the network is down.
  const objectSelector = { matchLabels: { [LABEL]: "trial" } };
  return {
    name: configuration.metadata.name,
    objects: [
      { ...secret, metadata: { name } },
      ...served(name, "webhook", node, deployment!.spec!.template!.spec, { port: 443, targetPort: 8443 }),
      { ...configuration, webhooks: configuration.webhooks.map((each) => ({ ...each, objectSelector })) },
    ],
  };
}

export async function networkCheck(kubectl: Kubectl, { namespace, webhookNode, timeoutMs = 300_000 }: CheckSettings) {
  const run = (args: string[], input?: string) => kubectl([`--namespace=${namespace}`, ...args], { input });
  const ask = (...args: string[]) => run(["--request-timeout=30s", ...args]);
  const hook = await webhook(namespace, webhookNode);
  const deployed = new Set<string>();

  /** Starts the pods that these nodes lack, and waits until their images are pulled. */
  async function deploy(nodes: string[]) {
    const added = nodes.filter((node) => !deployed.has(node));
    if (added.length === 0) return;
    const items = [...added.flatMap(server), ...(added.includes(webhookNode) ? hook.objects : [])];
    // A new namespace takes no pod until it has its service account.
    await eventually("creating the check's pods", () =>
      run(["apply", "--filename=-"], JSON.stringify({ apiVersion: "v1", kind: "List", items })),
    );
    const ready = ["wait", "pods", `--selector=${LABEL}`, "--for=condition=Ready", "--timeout=60s"];
    await eventually("the check's pods starting", () => run(ready), timeoutMs);
    for (const node of added) deployed.add(node);
  }

  /** Every pod fetches every other's megabyte twice, by its address and by its Service's name, and logs a mark. */
  async function exchange(nodes: string[], mark: string) {
    const pods = nodes.map(podOn);
    const listed = await ask("get", "pods", ...pods, "--output=custom-columns=:status.podIP", "--no-headers");
    const addresses = listed.stdout.trim().split(/\s+/);
    const routes = (from: number) =>
      pods.flatMap((name, to) => (to === from ? [] : [addresses[to]!, name].map((address) => ({ to, address }))));
    const digests = await together(
      pods.map(async (pod, from) => {
        const targets = routes(from).map(({ address }) => address);
        return (await run(["exec", pod, "--", "sh", "-c", FETCH, "sh", mark, ...targets])).stdout.split("\n");
      }),
    );
    const failed = digests.flatMap(([, ...fetched], from) =>
      routes(from)
        .filter(({ to }, index) => fetched[index] !== digests[to]![0])
        .map(({ to, address }) => `${nodes[from]} did not get the megabyte of ${nodes[to]} from ${address}`),
    );
    deepStrictEqual(failed, []);
  }

  async function once(nodes: string[]) {
    const mark = randomUUID();
    await exchange(nodes, mark);

    const logs = await ask("logs", `--selector=${LABEL}-name in (${nodes.map(podOn).join()})`, "--prefix", "--tail=1");
    for (const node of nodes) ok(logs.stdout.includes(`${podOn(node)}/server] ${mark}`), `no log from ${node}`);

    const trial = await ask("run", "trial", "--image=busybox:1.37", `--labels=${LABEL}=trial`, "--dry-run=server");
    ok(trial.stderr.includes(`seen on ${webhookNode}`), `the API server did not call the webhook on ${webhookNode}`);
  }

  return {
    deploy,
    /** Tries until everything works in one go. `nodes` includes the webhook's. */
    async passes(nodes: string[]) {
      await deploy(nodes);
      await eventually(`the network check on ${nodes.join(", ")}`, () => once(nodes), timeoutMs);
    },
    /** Takes the pods off nodes that are about to leave. */
    async withdraw(nodes: string[]) {
      await run(["delete", "pods,services", ...nodes.map(podOn), "--ignore-not-found"]);
      for (const node of nodes) deployed.delete(node);
    },
    /** Removes all that it made, but for a Secret, which goes with the namespace. */
    async remove() {
      await kubectl(["delete", "validatingwebhookconfiguration", hook.name, "--ignore-not-found"]);
      await run(["delete", "pods,services", `--selector=${LABEL}`, "--wait=false"]);
      deployed.clear();
    },
  };
}
export type NetworkCheck = Awaited<ReturnType<typeof networkCheck>>;
