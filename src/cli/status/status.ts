/** `status`: reads the environments, and prints them as a tree, a Mermaid flowchart, JSON or YAML. */
import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { ENGINE_SCOPE } from "../../api/environment.ts";
import { ENVIRONMENT_LABEL } from "../../api/labels.ts";
import { isReady, type ItemStatus } from "../../api/status.ts";
import type { Kube } from "../../kube/client.ts";
import { EVENTS, PODS } from "../../kube/resources.ts";
import {
  cannotRead,
  type Environment,
  eventsAbout,
  idOf,
  listEnvironments,
  named,
  namespaceOf,
  notFound,
  unlessForbidden,
} from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import type { StatusOptions } from "../commands.ts";
import { hasColours, say, serialize } from "../output.ts";
import { type PlacedWorkload, summarize, type Summary } from "./summary.ts";
import { tree } from "./tree.ts";

const HOME = "home";
const UNPLACED = "unplaced";

interface Place {
  readonly title: string;
  readonly link?: string;
  readonly boxes: { readonly text: string; readonly ready: boolean }[];
}

/** Anything that Mermaid or HTML might read as syntax becomes an entity. */
const escaped = (text: string): string => text.replace(/[^\w .,:/()-]/gu, (letter) => `#${letter.codePointAt(0)};`);

const faultText = (item: ItemStatus): string => (item.state === "Ready" ? "" : `: ${item.reason ?? item.state}`);

export function mermaid(summaries: readonly Summary[]): string {
  const places = new Map<string, Place>([[HOME, { title: "Home", boxes: [{ text: "API server", ready: true }] }]]);
  for (const node of summaries.flatMap(({ nodes = [] }) => nodes)) {
    const { name, nodeName = name, host, path, scopes = [] } = node;
    const title = `${summaries.length > 1 ? nodeName : name}${host ? ` (${host})` : ""}${faultText(node)}`;
    const link = isReady(node) ? `===|"WireGuard over ${escaped(path ?? "UDP")}"|` : "-.-";
    places.set(nodeName, { title: `${title}, scopes: ${scopes.join(", ")}`, link, boxes: [] });
  }

  for (const { name, namespace, engine, nodes = [], scopes = [], workloads } of summaries) {
    const put = (key: string, item: ItemStatus, detail = ""): void => {
      // A Node that no environment here lists is a borrowed one.
      const place =
        places.get(key) ??
        (key === UNPLACED ? { title: "Not running", boxes: [] } : { title: key, link: "---", boxes: [] });
      places.set(key, place);
      const owner = summaries.length > 1 ? ` (${namespace}/${name})` : "";
      place.boxes.push({ text: `${item.name}${owner}${detail}${faultText(item)}`, ready: isReady(item) });
    };
    const placesOf = ({ runsOn, runBy, scope }: PlacedWorkload): string[] => {
      if (runBy) return [`Run by ${runBy}`];
      if (runsOn.length === 0) return [UNPLACED];
      const atHome = scopes.some((each) => each.name === scope && each.location === "Home");
      return [...new Set(runsOn.map((node) => (atHome && !places.has(node) ? HOME : node)))];
    };
    if (engine) {
      const node = isReady(engine) ? nodes.find((each) => each.scopes?.includes(ENGINE_SCOPE)) : undefined;
      put(node?.nodeName ?? HOME, { ...engine, name: "Crossplane" });
    }
    for (const workload of workloads) {
      for (const key of placesOf(workload)) put(key, workload, workload.replicas && ` ${workload.replicas}`);
    }
  }

  const lines = [...places.values()].flatMap(({ title, link, boxes }, index) => [
    `subgraph p${index}["${escaped(title)}"]`,
    ...boxes.map(({ text, ready }, at) => `  p${index}_${at}["${escaped(text)}"]${ready ? "" : ":::unready"}`),
    "end",
    ...(link ? [`p0 ${link} p${index}`] : []),
  ]);
  const body = [...lines, "classDef unready stroke:#d33,stroke-width:2px"].map((line) => `  ${line}\n`);
  return `flowchart LR\n${body.join("")}`;
}

const POLL_MS = 2000;
const CLEAR_SCREEN = "\x1b[H\x1b[2J";

async function readSummary(kube: Kube, environment: Environment): Promise<Summary> {
  const selection = { namespace: namespaceOf(environment), labelSelector: `${ENVIRONMENT_LABEL}=${idOf(environment)}` };
  const probes = { namespace: selection.namespace, fieldSelector: "reason=Unhealthy" };
  const [pods = [], events = [], probeEvents = []] = await Promise.all([
    unlessForbidden(kube.list(PODS, selection)),
    eventsAbout(kube, environment),
    unlessForbidden(kube.list(EVENTS, probes)),
  ]);
  return summarize(environment, pods, events, Date.now(), probeEvents);
}

function format(summaries: Summary[], single: boolean, output: StatusOptions["output"]): string {
  if (output === "mermaid") return mermaid(summaries);
  if (output) return serialize(single ? (summaries[0] ?? null) : { items: summaries }, output);
  const paint = hasColours() ? styleText : undefined;
  return summaries.map((summary) => tree(summary, Date.now(), paint)).join("\n");
}

export async function status(name: string | undefined, options: StatusOptions): Promise<void> {
  await withProject(options, async ({ kube, namespace }) => {
    const { allNamespaces, output, watch } = options;
    const where = allNamespaces ? "any namespace" : `the namespace ${namespace}`;
    const list = (): Promise<Environment[]> => listEnvironments(kube, allNamespaces ? undefined : namespace);
    let last: string | undefined;

    async function show(all: Environment[]): Promise<void> {
      const summaries = await Promise.all(named(all, name).map((environment) => readSummary(kube, environment)));
      if (JSON.stringify(summaries) === last) return;
      const separator = { tree: "\n", mermaid: "\n", yaml: "---\n", json: "" }[output ?? "tree"];
      const lead = watch && !output && process.stdout.isTTY ? CLEAR_SCREEN : last === undefined ? "" : separator;
      last = JSON.stringify(summaries);
      process.stdout.write(lead + format(summaries, name !== undefined && !allNamespaces, output));
      if (summaries.length === 0) say(`No environment ${name ? `${name} ` : ""}found in ${where}.`);
    }

    const all = await list();
    if (name !== undefined && named(all, name).length === 0) throw notFound(all, name, where);
    await show(all);
    while (watch) {
      await sleep(POLL_MS);
      await list()
        .then(show)
        .catch((error: unknown) => {
          const failure = cannotRead(error);
          if (failure !== last) say(failure);
          last = failure;
        });
    }
  });
}
