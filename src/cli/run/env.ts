/** `env`: prints a workload's variables, for an IDE. */
import { quote } from "shlex";
import { withProject } from "../cluster/project-folder.ts";
import { findWorkload } from "../cluster/workloads.ts";
import { printable, say, serialize } from "../output.ts";
import { localRuns } from "../relay/runs.ts";
import type { EnvOptions } from "./commands.ts";
import type { Variables } from "./container.ts";
import { readContainer, variablesForProcess } from "./workload.ts";

/** Readers of dotenv files agree on little but this: nothing is special in single quotes, and `\n` is a line break in double ones. */
function dotenvValue(value: string): string | undefined {
  if (/^[\w@%+=:,./-]*$/.test(value)) return value;
  if (!/['\r\n]|\\$/.test(value)) return `'${value}'`;
  if (!/["\\$`\r]/.test(value)) return `"${value.replaceAll("\n", "\\n")}"`;
  return /['\r]|\\$/.test(value) ? undefined : `'${value}'`;
}

const FORMS = {
  dotenv: (name: string, value: string): string | undefined => {
    const text = dotenvValue(value);
    return /^[\w.-]+$/.test(name) && text !== undefined ? `${name}=${text}\n` : undefined;
  },
  shell: (name: string, value: string): string | undefined =>
    /^[a-z_]\w*$/i.test(name) ? `export ${name}=${quote(value)}\n` : undefined,
};

/** `unwritable` names the variables that the format cannot hold. */
export function formatVariables(
  variables: Variables,
  format: EnvOptions["output"],
): { text: string; unwritable: string[] } {
  if (format === "json") return { text: serialize(Object.fromEntries(variables), "json"), unwritable: [] };
  const lines = [...variables].map(([name, value]) => ({ name, line: FORMS[format](name, value) }));
  return {
    text: lines.map(({ line = "" }) => line).join(""),
    unwritable: lines.flatMap(({ name, line }) => (line === undefined ? name : [])),
  };
}

export const env = (name: string, options: EnvOptions): Promise<void> =>
  withProject(options, async (cluster) => {
    const { kube, namespace } = cluster;
    const workload = await findWorkload(cluster, name);
    const running = localRuns().find(
      (run) => run.server === kube.server && run.namespace === namespace && run.workload === name,
    );
    const variables = running?.variables
      ? new Map(Object.entries(running.variables))
      : variablesForProcess(await readContainer(kube, workload));
    if (!running)
      say(`Its addresses are the cluster's. While \`kubectl devenv run ${name}\` runs, they are this machine's.`);
    const { text, unwritable } = formatVariables(variables, options.output);
    if (unwritable.length > 0) say(printable(`Left out, since only -o json can hold them: ${unwritable.join(", ")}.`));
    process.stdout.write(text);
  });
