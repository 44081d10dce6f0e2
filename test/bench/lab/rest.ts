// Five minutes in which nothing happens to an environment of two nodes and five workloads.
import { ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../../src/kube/client.ts";
import { PODS, resource, type Pod } from "../../../src/kube/resources.ts";
import { COMPOSITES } from "../../../src/provider/resources.ts";
import { controlPlane } from "../../lab/index.ts";
import { together } from "../../lab/process.ts";
import { figure, note, processorSeconds, residentMiB, type Figures } from "../measure.ts";
import { AS_BENCH, claims, kube, lab, nodeJoins } from "./bench-lab.ts";
import { hostsWithTheImage } from "./hosts.ts";
import { joinByClaim } from "./ours.ts";
import { programsOn } from "./programs.ts";

const MINUTES = 5;
/** After that, nothing that the join began is still under way. */
const COOL_DOWN_MS = 75_000;
const FLOW_SCHEMAS = resource("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "flowschemas");
const SESSIONS = "/tmp/sessions";

/** The API server counts requests by FlowSchema, so one that matches only our pods' writes counts those. */
async function countWrites(name: string, matchingPrecedence: number, resources: string[]) {
  const ours = ({ metadata }: Pod) => /devenv-(gateway|provider|function)/.test(metadata.name);
  const subjects = (await kube.list(PODS)).filter(ours).map(({ metadata: { namespace }, spec }) => ({
    kind: "ServiceAccount",
    serviceAccount: { namespace, name: (spec as { serviceAccountName: string }).serviceAccountName },
  }));
  const verbs = ["create", "update", "patch", "delete", "deletecollection"];
  const resourceRules = [{ verbs, apiGroups: ["*"], resources, namespaces: ["*"], clusterScope: true }];
  const spec = { matchingPrecedence, priorityLevelConfiguration: { name: "workload-high" } };
  const schema = { metadata: { name }, spec: { ...spec, rules: [{ subjects, resourceRules }] } };
  await kube.apply(FLOW_SCHEMAS, schema, AS_BENCH);
  const line = new RegExp(`^apiserver_flowcontrol_dispatched_requests_total{flow_schema="${name}".* (\\d+)$`, "m");
  return {
    read: async () => Number(line.exec((await kube.request("GET", "/metrics")) as string)?.[1] ?? 0),
    remove: () => kube.delete(FLOW_SCHEMAS, { name }),
  };
}

const versions = (objects: KubeObject[]) => objects.map(({ metadata }) => metadata.resourceVersion);

export async function restBench(): Promise<Figures> {
  const hosts = await hostsWithTheImage(2);
  // sshd runs this file ahead of every command.
  for (const host of hosts) await lab.put(host, { "/root/.ssh/rc": `echo >>${SESSIONS}\n` });
  const [leases, writes] = [await countWrites("bench-leases", 5, ["leases"]), await countWrites("bench-all", 6, ["*"])];
  const idle = { image: "busybox:1.37", command: ["sleep", "86400"], terminationGracePeriodSeconds: 0 };
  const workloads = [1, 2, 3, 4, 5].map((number) => ({ name: `idle-${number}`, ...idle }));
  const joined = await joinByClaim(hosts, { workloads });
  await sleep(COOL_DOWN_MS);

  const [home, away] = [await programsOn(controlPlane.name), await programsOn(hosts[0]!)];
  const sample = async () => ({
    processor: [...home, ...away].map(({ pid }) => processorSeconds(pid)),
    commands: await together(
      hosts.map(async (host) => Number((await lab.on(host, ["grep", "-c", "", SESSIONS])).stdout)),
    ),
    versions: versions([...claims.list(), ...nodeJoins.list(), ...(await kube.list(COMPOSITES))]),
    leases: await leases.read(),
    writes: await writes.read(),
  });
  const before = await sample();
  await sleep(MINUTES * 60_000);
  const after = await sample();

  ok(before.writes > 0 && after.leases > before.leases, "the join's writes and the lease's renewals were not counted");
  const percent = after.processor.map((used, index) => ((used - before.processor[index]!) / (MINUTES * 60)) * 100);
  for (const [index, { name, pid }] of [...home, ...away].entries()) {
    const where = index < home.length ? "at home" : "on a host";
    note(`${name} ${where}: ${percent[index]!.toFixed(2)}% of a core, ${residentMiB(pid).toFixed(0)} MiB`);
  }
  // Crossplane would write these if the function's answer wavered.
  const rewritten = after.versions.filter((version, index) => version !== before.versions[index]).length;
  const commands = Math.max(...after.commands.map((count, index) => count - before.commands[index]!));
  await together([joined.leave(), leases.remove(), writes.remove()]);
  for (const host of hosts) await lab.on(host, ["rm", "/root/.ssh/rc", SESSIONS]);
  return {
    restWrites: figure(
      after.writes - before.writes + rewritten,
      after.leases - before.leases,
      "writes, against lease renewals",
    ),
    restSsh: figure(commands, MINUTES, "commands on a host, against polls"),
    restProcessor: figure(
      percent.slice(0, home.length).reduce((sum, each) => sum + each),
      1,
      "% of a core",
    ),
  };
}
