/** Pure: an environment's summary as a tree for the terminal. */
import { ENGINE_SCOPE } from "../../api/environment.ts";
import { reasons } from "../../api/reasons.ts";
import { isReady as isDone, type ItemStatus, type NodeStatus } from "../../api/status.ts";
import { describeExit } from "../../kube/workloads.ts";
import { printable } from "../output.ts";
import type { PlacedWorkload, Summary, Warning } from "./summary.ts";

export type Paint = (colour: "green" | "yellow" | "red", text: string) => string;

interface Row {
  readonly name: string;
  readonly state: string;
  readonly colour: Parameters<Paint>[0];
  readonly details: readonly (string | false | undefined)[];
  readonly notes: readonly string[];
}

/** The message, with the remedy of its reason if it brings none. */
function withRemedy({ reason = "", message = "" }: Partial<Warning>): string {
  const entry = Object.entries(reasons).find(([name]) => name === reason && name !== "Progressing")?.[1];
  return !entry || message.includes("To fix: ") ? message : `${message.replace(/\.$/, "")}. To fix: ${entry.remedy}`;
}

const notesOf = (item: Partial<Warning>): string[] =>
  withRemedy(item)
    .split(/ (?=To fix: )/)
    .filter(Boolean);

function row(item: ItemStatus, details: Row["details"] = [], notes: string[] = []): Row {
  const { name, state, reason } = item;
  const colour = isDone(item) ? (reason ? "yellow" : "green") : reason ? "red" : "yellow";
  const said = notesOf(item).map((note, index) => (index === 0 && reason ? `${reason}: ${note}` : note));
  return { name, state, colour, details, notes: [...said, ...notes] };
}

const nodeRow = (node: NodeStatus): Row =>
  row(node, [
    node.host,
    node.architecture,
    node.path && `${node.address} over ${node.path}`,
    node.scopes && `scopes: ${node.scopes.join(", ")}`,
  ]);

const ago = (time: string, now: number): string => `${Math.max(0, Math.floor((now - Date.parse(time)) / 60_000))}m ago`;

function restartsOf({ restarts, lastExit }: PlacedWorkload, now: number): string | undefined {
  if (!restarts) return undefined;
  const exit = lastExit ? `, last exit ${ago(lastExit.finishedAt ?? "", now)} with ${describeExit(lastExit)}` : "";
  return `${restarts} restart${restarts > 1 ? "s" : ""}${exit}`;
}

function workloadRow({ nodes = [], scopes = [] }: Summary, workload: PlacedWorkload, now: number): Row {
  const { replicas, runsOn, runBy, scope, probe, endpoints = [] } = workload;
  const places = runsOn.map((place) => nodes.find(({ nodeName }) => nodeName === place)?.name ?? place);
  const home = scopes.some(({ name, location }) => name === scope && location === "Home") ? " (home)" : "";
  const where = places.length > 0 ? `on ${places.join(", ")}${home}` : scope && `scope ${scope}${home}`;
  const details = [
    ...(runBy ? [`run by ${runBy}`] : [replicas, where, restartsOf(workload, now)]),
    ...endpoints.map(({ address, localPort }) => (localPort ? `${address} (localPort ${localPort})` : address)),
  ];
  return row(workload, details, probe ? [probe.slice(0, 300)] : []);
}

/** The scopes that run at home although the environment has nodes. */
const homeScopeRows = ({ scopes = [], workloads }: Summary): Row[] =>
  scopes.flatMap(({ name, message }): Row[] => {
    const users = workloads.filter(({ scope }) => scope === name).map((workload) => workload.name);
    return message
      ? [{ name, state: "At home", colour: "yellow", details: [users.join(", ")], notes: notesOf({ message }) }]
      : [];
  });

function engineRows({ engine, nodes = [] }: Summary): Row[] {
  if (!engine) return [];
  const places = nodes.filter(({ scopes }) => scopes?.includes(ENGINE_SCOPE)).map(({ name }) => name);
  const details = [isDone(engine) && `on ${places.join(", ")}`, engine.deployments?.join(", ")];
  const skipped = engine.skipped?.length ? [`Left where they are: ${engine.skipped.join(", ")}`] : [];
  return [row({ ...engine, name: "Crossplane" }, details, skipped)];
}

function warningRow(warning: Warning, now: number): Row {
  const state = warning.lastSeen ? ago(warning.lastSeen, now) : "now";
  return { name: warning.reason, state, colour: "red", details: [], notes: notesOf(warning) };
}

function sectionLines(rows: readonly Row[], paint: Paint): string[] {
  const width = (field: "name" | "state"): number => Math.max(...rows.map((each) => each[field].length));
  const [nameWidth, stateWidth] = [width("name"), width("state")];
  return rows.flatMap(({ name, state, colour, details, notes }, index) => {
    const last = index === rows.length - 1;
    const rest = `${" ".repeat(stateWidth - state.length)}  ${printable(details.filter(Boolean).join("  "))}`;
    return [
      `${last ? "└─" : "├─"} ${printable(name).padEnd(nameWidth)}  ${paint(colour, state)}${rest.trimEnd()}`,
      ...notes.map((note) => `${last ? " " : "│"}    ${printable(note)}`),
    ];
  });
}

export function tree(summary: Summary, now: number, paint: Paint = (_colour, text) => text): string {
  const { name, namespace, state, nodes = [], lenders = [], packages = [], manifests = [], retained = [] } = summary;
  const sections = Object.entries({
    Nodes: nodes.map(nodeRow),
    "Borrows nodes from": lenders.map((lender) => row(lender)),
    Engine: engineRows(summary),
    Packages: packages.map((item) => row(item, [item.kind, item.installed ?? item.package])),
    Manifests: manifests.map((manifest) => row(manifest)),
    Workloads: summary.workloads.map((workload) => workloadRow(summary, workload, now)),
    Placement: summary.placement ? [row(summary.placement)] : [],
    Scopes: homeScopeRows(summary),
    "No longer in the spec": retained.map((kept): Row => ({ ...row({ name: kept, state: "Ready" }), state: "Kept" })),
    Warnings: summary.warnings.map((warning) => warningRow(warning, now)),
  }).filter(([, rows]) => rows.length > 0);

  const remarks = [
    !summary.environment && state === "NotReady" && "Crossplane has not reported on it yet",
    state === "Deleting" && "it lasts until its hosts are clean; the rest is as it last stood",
    summary.suspension && !summary.suspended && `suspends at ${summary.suspension.at}`,
  ].flatMap((remark) => (remark ? `  (${remark})` : []));
  const colour = state === "Ready" || state === "Suspended" ? "green" : "yellow";
  const lines = sections.flatMap(([title, rows], index) => {
    const last = index === sections.length - 1;
    return [
      `${last ? "└─" : "├─"} ${title}`,
      ...sectionLines(rows, paint).map((line) => `${last ? " " : "│"}  ${line}`),
    ];
  });
  return [`${namespace}/${name}  ${paint(colour, state)}${remarks.join("")}`, ...lines, ""].join("\n");
}
