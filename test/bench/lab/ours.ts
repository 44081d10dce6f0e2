// Joining and leaving with the product.
import { isReady } from "../../../src/kube/resources.ts";
import { NODE_JOINS, type NodeJoin } from "../../../src/provider/node-join/types.ts";
import { CLAIMS } from "../../../src/provider/resources.ts";
import { note, seconds } from "../measure.ts";
import { AS_BENCH, claims, kube, NAMESPACE, nodeJoins, settle, SSH_SECRET, until } from "./bench-lab.ts";

let runs = 0;

export interface Joined {
  seconds: number;
  nodes: string[];
  leave(): Promise<void>;
}

/** Prints when each step began, which shows where a join's time goes. */
function traceSteps(name: string) {
  const started = performance.now();
  const steps = new Map<string, string>();
  const unsubscribe = nodeJoins.onChange((next) => {
    const step = next?.metadata.name === name && next.status?.atProvider?.step;
    if (step && !steps.has(step)) steps.set(step, `${step} ${((performance.now() - started) / 1000).toFixed(1)}`);
  });
  return () => {
    unsubscribe();
    note([...steps.values()].join(", "));
  };
}

export async function joinByNodeJoin(host: string, port = 22): Promise<Joined> {
  const metadata = { name: `bench-${process.pid}-${++runs}` };
  const ssh = { user: "root", port, secretRef: { namespace: NAMESPACE, name: SSH_SECRET } };
  const spec = { forProvider: { host, ssh } } as NodeJoin["spec"];
  await settle();
  const printSteps = traceSteps(metadata.name);
  const took = await seconds(async () => {
    await kube.create(NODE_JOINS, { metadata, spec });
    await until(nodeJoins, `${metadata.name} being Ready`, () => isReady(nodeJoins.get(metadata)));
  });
  printSteps();
  return {
    seconds: took,
    nodes: [metadata.name],
    async leave() {
      await kube.delete(NODE_JOINS, metadata);
      await until(nodeJoins, `${metadata.name} leaving`, () => !nodeJoins.get(metadata));
    },
  };
}

export async function joinByClaim(hosts: string[], more: object = {}): Promise<Joined & { name: string }> {
  const metadata = { namespace: NAMESPACE, name: `env-${process.pid}-${++runs}` };
  const nodes = hosts.map((host) => ({ name: host, host }));
  const names = hosts.map((host) => `${host}.${metadata.name}.${NAMESPACE}`);
  const claim = { metadata, spec: { ssh: { secretName: SSH_SECRET }, nodes, ...more } };
  await settle();
  const printSteps = traceSteps(names.at(-1)!);
  const took = await seconds(async () => {
    await kube.apply(CLAIMS, claim, AS_BENCH);
    await until(claims, `${metadata.name} being Ready`, () => isReady(claims.get(metadata) as object));
  });
  printSteps();
  return {
    seconds: took,
    name: metadata.name,
    nodes: names,
    async leave() {
      await kube.delete(CLAIMS, metadata);
      await until(claims, `${metadata.name} going`, () => !claims.get(metadata));
    },
  };
}
