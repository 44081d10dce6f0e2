// Many preview Claims at once on real Crossplane, which borrow one node.
import { conditionOf, isReady } from "../../../src/kube/resources.ts";
import { CLAIMS, COMPOSITES } from "../../../src/provider/resources.ts";
import { figure, note, seconds, type Figures } from "../measure.ts";
import { AS_BENCH, claims, createNamespace, kube, NAMESPACE, settle, until } from "./bench-lab.ts";
import { hostsWithTheImage } from "./hosts.ts";
import { joinByClaim } from "./ours.ts";

const COUNT = 200;
const PREVIEW = { "bench.example.com/preview": "true" };

// No replicas, so that they fit the machine.
const workloads = [1, 2, 3, 4, 5].map((number) => ({
  name: `service-${number}`,
  image: "busybox:1.37",
  replicas: 0,
  ports: [{ port: 80 }],
}));

/** Comes last, and leaves its Claims to go with the lab: the garbage collector is slow to remove so many. */
export async function previewsBench(): Promise<Figures> {
  const pool = await joinByClaim(await hostsWithTheImage(1), { shareWith: { matchLabels: PREVIEW } });
  const keys = Array.from({ length: COUNT }, (_, index) => ({ namespace: `preview-${index}`, name: "shop" }));
  for (const { namespace } of keys) await createNamespace(namespace, PREVIEW);
  const tripped = new Set<string>();
  const composites = kube.watch(COMPOSITES);
  composites.onChange((next) => {
    if (next && conditionOf(next, "Responsive")?.status === "False") tripped.add(next.metadata.name);
  });
  await settle();

  const spec = { nodesFrom: [{ namespace: NAMESPACE, name: pool.name }], workloads };
  const took = await seconds(async () => {
    for (const metadata of keys) await kube.apply(CLAIMS, { metadata, ...{ spec } }, AS_BENCH);
    await until(claims, "every preview being Ready", () => keys.every((key) => isReady(claims.get(key) as object)));
  });
  await settle();
  composites.stop();
  note(`${COUNT} previews were Ready after ${took.toFixed(0)} s`);
  return { previews: figure(tripped.size, COUNT, "tripped breakers, against Claims") };
}
