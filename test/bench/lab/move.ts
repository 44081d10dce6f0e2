// A volume goes from host to host after an edit, against tar through ssh and a restart of the pod.
import { isReady, type Pod, PODS } from "../../../src/kube/resources.ts";
import { CLAIMS } from "../../../src/provider/resources.ts";
import { eventually } from "../../lab/index.ts";
import { figure, inTurn, seconds, type Figures } from "../measure.ts";
import { AS_BENCH, claims, kube, lab, NAMESPACE, settle, SSH_SECRET, until } from "./bench-lab.ts";

const [FILES, BYTES] = [10_000, 1e9];
const NODES = ["a", "b"].map((name) => ({ name, host: `bench-move-${name}`, scopes: [name] }));
const metadata = { namespace: NAMESPACE, name: "move" };
const FOLDER = "/var/lib/docker/volumes/*-data/_data/kind/*";
const FILL = `cd ${FOLDER} && find . -mindepth 1 -delete && head -c "$0" /dev/urandom | split -a 6 -b "$1"`;
const BY_HAND = `tar -C ${FOLDER} -c . | ssh -i /root/key -o StrictHostKeyChecking=no "$0" 'mkdir /var/lib/docker/copy && tar -C /var/lib/docker/copy -x'`;
const COPIERS_KIB = "ps -e -o rss=,args= | awk '/[c]opier.mjs| tar --[ce]/ { sum += $1 } END { print sum + 0 }'";

const kubectl = (...args: string[]) => lab.kubectl([...args, "-n", NAMESPACE]);
const onHost = async (host: string, ...script: string[]) => (await lab.on(host, ["sh", "-c", ...script])).stdout;

export async function moveBench(): Promise<Figures> {
  const pods = kube.watch(PODS, { namespace: NAMESPACE });
  let [from, to] = NODES as [(typeof NODES)[0], (typeof NODES)[0]];

  async function send({ name }: typeof from) {
    const store = {
      ...{ name: "store", image: "busybox:1.37", scope: name, terminationGracePeriodSeconds: 0 },
      command: ["sleep", "86400"],
      volumes: [{ name: "data", storage: { size: "2Gi" } }],
      volumeMounts: [{ name: "data", mountPath: "/data" }],
    };
    const spec = { ssh: { secretName: SSH_SECRET }, reclaimPolicy: "Delete", nodes: NODES, workloads: [store] };
    await kube.apply(CLAIMS, { metadata, ...{ spec } }, AS_BENCH);
    const node = `${name}.${metadata.name}.${NAMESPACE}`;
    const runs = ({ spec, status }: Pod) => spec?.nodeName === node && status?.containerStatuses?.[0]?.ready;
    await until(pods, `a pod on ${node}`, () => pods.list().some(runs));
  }

  async function move() {
    await settle();
    const took = await seconds(() => send(to));
    await eventually("the old copy going", async () => {
      await lab.kubectl(["delete", "persistentvolumes", "--selector=devenv.crossplane.io/copy=old"]);
      return (await lab.kubectl(["get", "volumemoves", "--output=name"])).stdout === "";
    });
    await onHost(from.host, `rm -r ${FOLDER}`);
    [from, to] = [to, from];
    return took;
  }

  async function byHand() {
    await settle();
    const took = await seconds(async () => {
      await onHost(from.host, BY_HAND, to.host);
      await kubectl("rollout", "restart", "deployment/store");
      await kubectl("rollout", "status", "deployment/store");
    });
    await onHost(to.host, "rm -r /var/lib/docker/copy");
    return took;
  }

  /** Of both copiers and their children. It has a move of its own, since looking takes time. */
  async function peakMiB() {
    let [peak, isOver] = [0, false];
    const moved = move().finally(() => (isOver = true));
    while (!isOver) {
      const [one, other] = await Promise.all(NODES.map(({ host }) => onHost(host, COPIERS_KIB)));
      peak = Math.max(peak, (Number(one) + Number(other)) / 1024);
    }
    return moved.then(() => peak);
  }

  for (const { host } of NODES) {
    await lab.addHost(host);
    await lab.on(host, ["sh", "-c", "umask 077 && cat >/root/key"], { input: await lab.sshKey() });
  }
  try {
    await send(from);
    await until(claims, "the Claim being Ready", () => isReady(claims.get(metadata)));
    await onHost(from.host, FILL, `${BYTES}`, `${BYTES / FILES}`);
    const medians = await inTurn({ ours: move, byHand });
    const usual = await peakMiB();
    await onHost(from.host, FILL, `${BYTES}`, `${BYTES / FILES / 10}`);
    return { move: figure(medians.ours, medians.byHand, "s"), move10x: figure(await peakMiB(), usual, "MiB") };
  } finally {
    await kubectl("delete", "devenvironment", metadata.name);
    for (const { host } of NODES) await lab.removeHost(host);
  }
}
