// A pod at home sends to a pod on a joined node: one node behind our tunnel, and one behind the hand-made link.
import { equal } from "node:assert/strict";
import { isReady, PODS, type Pod } from "../../../src/kube/resources.ts";
import { controlPlane, eventually } from "../../lab/index.ts";
import { figure, inTurn, seconds, type Figures } from "../measure.ts";
import { joinByScript } from "./bare.ts";
import { AS_BENCH, kube, lab, NAMESPACE, settle } from "./bench-lab.ts";
import { hostsWithTheImage } from "./hosts.ts";
import { joinByNodeJoin } from "./ours.ts";

const BYTES = 500_000_000;
const SERVE = `mkdir /www && truncate -s ${BYTES} /www/blob && exec httpd -f -p 8080 -h /www`;
const FETCH = 'wget -T 30 -Y off -qO- "http://$1:8080/blob" | wc -c';

async function startPod(nodeName: string) {
  const metadata = { namespace: NAMESPACE, name: nodeName };
  const containers = [{ name: "server", image: "busybox:1.37", command: ["sh", "-c", SERVE] }];
  const spec = { nodeName, containers, terminationGracePeriodSeconds: 0 } as Pod["spec"];
  await kube.apply(PODS, { metadata, spec }, AS_BENCH);
  return eventually(`a pod on ${nodeName}`, async () => {
    const pod = await kube.get(PODS, metadata);
    return isReady(pod) && (pod!.status as { podIP: string }).podIP;
  });
}

export async function tunnelBench(): Promise<Figures> {
  const [first, second] = await hostsWithTheImage(2);
  const joined = [await joinByNodeJoin(first!), await joinByScript([second!])];
  const [ours, handMade] = joined.map(({ nodes }) => nodes[0]!) as [string, string];
  const sender = await startPod(controlPlane.name);
  const receive = (node: string) => async () => {
    await settle();
    const took = await seconds(async () => {
      const { stdout } = await lab.kubectl(["exec", "-n", NAMESPACE, node, "--", "sh", "-c", FETCH, "sh", sender]);
      equal(Number(stdout), BYTES);
    });
    return (took * 1e9) / BYTES;
  };
  for (const node of [ours, handMade]) {
    await startPod(node);
    // The CNI at home takes up to ten seconds to route to a new node.
    await eventually(`a first transfer to ${node}`, receive(node));
  }
  const medians = await inTurn({ ours: receive(ours), handMade: receive(handMade) });
  await kube.delete(PODS, { namespace: NAMESPACE, name: controlPlane.name });
  for (const node of joined) await node.leave();
  return { tunnel: figure(medians.ours, medians.handMade, "s/GB") };
}
