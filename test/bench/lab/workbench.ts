// `run` against a rollout, and `forward` against kubectl's own, with the workload on a joined node.
import { isReady, PODS } from "../../../src/kube/resources.ts";
import { workbench } from "../../e2e/support/workbench.ts";
import { inBackground } from "../../lab/background.ts";
import { eventually } from "../../lab/index.ts";
import { figure, inTurn, seconds, type Figures } from "../measure.ts";
import { AS_BENCH, claims, kube, lab, NAMESPACE, settle, until } from "./bench-lab.ts";
import { CLAIMS } from "../../../src/provider/resources.ts";

const HOST = "bench-workbench";
const REQUESTS = 500;
const KUBECTL_PORT = 13000;

type Bench = Awaited<ReturnType<typeof workbench>>;

const kubectl = (...args: string[]) => lab.kubectl([...args, "-n", NAMESPACE]);

/** web's pod polls, since starting a process for each try would take the processor from what is measured. */
const answeredBy = (who: string) =>
  kube.request("GET", `/api/v1/namespaces/${NAMESPACE}/services/web:8080/proxy/until/${who}`);

async function atRest() {
  await eventually("only the workloads' own pods", async () => {
    const pods = await kube.list(PODS, { namespace: NAMESPACE });
    return pods.length === 3 && pods.every(isReady) && answeredBy("pod");
  });
  await settle();
}

async function swapBench(bench: Bench): Promise<Figures> {
  const medians = await inTurn({
    async ours() {
      await atRest();
      const answered = answeredBy("laptop");
      const running = bench.start(["run", "api", "--", "node", "api.mjs", "laptop"]);
      return seconds(() => answered)
        .catch((cause) => Promise.reject(new Error(running.output(), { cause })))
        .finally(() => running.stop());
    },
    async rollout() {
      await atRest();
      return seconds(async () => {
        await kubectl("rollout", "restart", "deployment/api");
        await kubectl("rollout", "status", "deployment/api");
      });
    },
  });
  return { swap: figure(medians.ours, medians.rollout, "s") };
}

async function relayBench(bench: Bench): Promise<Figures> {
  await atRest();
  const ours = bench.start(["forward"]);
  const theirs = inBackground(lab.exec, [
    "kubectl",
    "port-forward",
    "-n",
    NAMESPACE,
    "service/api",
    `${KUBECTL_PORT}:3000`,
  ]);
  const through = (port: number) => () =>
    settle().then(async () => Number(await bench.client("requests", port, REQUESTS)));
  try {
    await Promise.all([ours.says(/Forwarding from 127.0.0.1:3000/), theirs.says(/Forwarding from/)]);
    const medians = await inTurn({ ours: through(3000), kubectl: through(KUBECTL_PORT) });
    return { relay: figure(medians.ours, medians.kubectl, "s") };
  } finally {
    await Promise.all([ours.stop(), theirs.stop()]);
  }
}

export async function workbenchBench(): Promise<Figures> {
  const bench = await workbench(NAMESPACE);
  const metadata = { namespace: NAMESPACE, name: "workbench" };
  await lab.addHost(HOST);
  try {
    await kube.apply(CLAIMS, { metadata, ...{ spec: bench.spec(HOST) } }, AS_BENCH);
    await until(claims, "the Claim being Ready", () => isReady(claims.get(metadata)));
    await bench.logIn();
    return { ...(await swapBench(bench)), ...(await relayBench(bench)) };
  } finally {
    await kubectl("delete", "devenvironment", metadata.name);
    await kubectl("delete", "serviceaccount/developer", "rolebinding/edit", "rolebinding/claims", "--ignore-not-found");
    await Promise.all([lab.removeHost(HOST), bench.remove()]);
  }
}
