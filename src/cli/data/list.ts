/** `data list`. */
import { withProject } from "../cluster/project-folder.ts";
import { columns, print, say } from "../output.ts";
import type { ListOptions } from "./commands.ts";
import { readKept } from "./kept.ts";

export const list = (options: ListOptions): Promise<void> =>
  withProject(options, async ({ kube, namespace }) => {
    const kept = await readKept(kube, namespace);
    if (options.output) return print({ items: kept.map(({ object, ...item }) => item) }, options.output);
    if (kept.length === 0) return say("No data is kept.");
    const rows = kept.map(({ name, size = "-", node = "-", host = "-", state, isOutOfReach }) => [
      ...[name, size, node, `${host}${isOutOfReach ? " (left)" : ""}`],
      state,
    ]);
    process.stdout.write(`${columns([["NAME", "SIZE", "NODE", "HOST", "STATE"], ...rows]).join("\n")}\n`);
  });
