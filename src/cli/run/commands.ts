import { type Command, InvalidArgumentError, Option } from "commander";
import { type ClusterOptions, port, splitAtDashes, withClusterOptions } from "../options.ts";
import type { PortMapping } from "../relay/runs.ts";

export interface RunOptions extends ClusterOptions {
  readonly function?: string;
  readonly port?: PortMapping[];
  readonly rewrite?: boolean;
}

export interface EnvOptions extends ClusterOptions {
  readonly output: "dotenv" | "shell" | "json";
}

function mappings(text: string, earlier: PortMapping[] = []): PortMapping[] {
  const [first = "", second = first, third] = text.split(":");
  if (third !== undefined) throw new InvalidArgumentError("Give PORT or PORT:LOCAL, as in 80:3000.");
  return [...earlier, { port: port(first), local: port(second) }];
}

export function registerRunCommands(program: Command): void {
  const run = withClusterOptions(program.command("run"))
    .description("run a command on this machine in a workload's place, or only within reach of the environment")
    .usage("[options] [workload] [-- command...]")
    .argument("[workload]", "the workload whose callers, variables and files the command gets")
    .argument("[command...]", "after --. With none, the place is held for a process that you start")
    .option("--function <name>", "take the place of this composition function instead")
    .option("--port <port[:local]>", "a port of the workload, and the process's if it differs; repeatable", mappings)
    .option("--rewrite", "rewrite addresses in variables, even where the process could have names of its own")
    .action(async (_workload: unknown, _command: unknown, options: RunOptions) => {
      const { name, command } = splitAtDashes(run);
      if (name !== undefined && options.function) run.error("error: name a workload or a --function, not both");
      if ((name ?? options.function ?? command[0]) === undefined)
        run.error("error: name a workload, or give a command after --");
      await (await import("./run.ts")).run(name, command, options);
    });

  withClusterOptions(program.command("env"))
    .description("print the variables that `run` gives a workload's process, Secrets' values included")
    .argument("<workload>", "the workload's name")
    .addOption(new Option("-o, --output <format>", "their form").choices(["dotenv", "shell", "json"]).default("dotenv"))
    .action(async (workload: string, options: EnvOptions) => {
      await (await import("./env.ts")).env(workload, options);
    });
}
