/** Shell completion. kubectl passes the words so far, and takes a candidate on each line and then a directive. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Command, Option } from "commander";
import type { ClusterOptions } from "./options.ts";

/** Cobra's directives. */
const [FILES, NO_FILES] = [":0", ":4"];
const CLUSTER_WAIT_MS = 3000;

export type Names = (kind: "workload" | "name", options: ClusterOptions) => Promise<string[]>;

export async function complete(program: Command, words: readonly string[], namesIn: Names): Promise<string[]> {
  const partial = words.at(-1) ?? "";
  const given = new Map<string, string>();
  const operands: string[] = [];
  let command = program;
  let awaited: Option | undefined;
  for (const word of words.slice(0, -1)) {
    if (word === "--") return [FILES];
    const [flag, value] = word.split(/=(.*)/s);
    const option = awaited ?? command.options.find(({ short, long }) => flag === short || flag === long);
    const subcommand = command.commands.find((each) => each.name() === word);
    if (option && (awaited ?? value) !== undefined) given.set(option.attributeName(), awaited ? word : (value ?? ""));
    if (!option && subcommand) command = subcommand;
    else if (!option) operands.push(word);
    awaited = !awaited && option?.required && value === undefined ? option : undefined;
  }

  const offer = (candidates: readonly string[]): string[] => [
    ...candidates.filter((each) => each.startsWith(partial)),
    NO_FILES,
  ];
  if (awaited) return awaited.argChoices ? offer(awaited.argChoices) : [FILES];
  if (partial.startsWith("-")) return offer(command.options.map(({ long, description }) => `${long}\t${description}`));
  if (command.commands.length > 0)
    return offer(command.commands.map((each) => `${each.name()}\t${each.description()}`));
  const all = command.registeredArguments;
  const argument = all[operands.length] ?? all.find(({ variadic }) => variadic);
  // `node add` and `node remove` take a node's name.
  const kind = command.parent?.name() === "node" ? undefined : argument?.name();
  if (kind !== "workload" && kind !== "name") return [argument && kind !== "command" ? FILES : NO_FILES];
  const names = await namesIn(kind, Object.fromEntries(given));
  return offer(names.filter((name) => !operands.includes(name)));
}

/** A cluster that is away gives no names, and no message in the middle of the user's line. */
const namesInCluster: Names = async (kind, options) => {
  const [{ listEnvironments, withCluster }, { placeHere }, { workloadsOf }] = await Promise.all([
    import("./cluster/environments.ts"),
    import("./cluster/project-folder.ts"),
    import("./cluster/workloads.ts"),
  ]);
  const listing = withCluster((await placeHere(options)) ?? options, ({ kube, namespace }) =>
    listEnvironments(kube, namespace),
  );
  const all = await Promise.race([listing.catch(() => []), sleep(CLUSTER_WAIT_MS, [])]);
  return kind === "workload" ? all.flatMap(workloadsOf) : all.map(({ metadata }) => metadata.name);
};

export async function printCompletions(program: Command, words: readonly string[]): Promise<void> {
  const lines = await complete(program, words, namesInCluster);
  process.stdout.write(`${lines.join("\n")}\n`, () => process.exit());
}
