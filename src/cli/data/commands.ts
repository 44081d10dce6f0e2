import { type Command, Option } from "commander";
import {
  type ChangeOptions,
  type ClusterOptions,
  dryRunOption,
  timeoutOption,
  withClusterOptions,
} from "../options.ts";

export interface ConfirmedOptions extends ChangeOptions {
  readonly yes?: boolean;
}

export interface ResetOptions extends ConfirmedOptions {
  readonly env?: string;
}

export interface DeleteOptions extends ConfirmedOptions {
  readonly forget?: boolean;
}

export interface ListOptions extends ClusterOptions {
  readonly output?: "json" | "yaml";
}

export interface ExportOptions extends ClusterOptions {
  readonly output?: string;
  readonly timeout: number;
}

const destructive = (command: Command): Command =>
  withClusterOptions(command)
    .option("-y, --yes", "do not ask first")
    .addOption(dryRunOption())
    .addOption(timeoutOption("5m"));

export function registerDataCommands(program: Command): void {
  const data = program.command("data").description("work with the stored data of workloads");
  withClusterOptions(data.command("list"))
    .description("show all that is kept, where it is, and what uses it")
    .addOption(new Option("-o, --output <format>", "instead of a table").choices(["json", "yaml"]))
    .action(async (options: ListOptions) => {
      await (await import("./list.ts")).list(options);
    });

  withClusterOptions(data.command("export"))
    .description("write a workload's volumes and login as a tar file, stopping it meanwhile")
    .argument("<workload>", "the workload's name")
    .option("-o, --output <file>", "instead of standard output")
    .addOption(timeoutOption("5m"))
    .action(async (workload: string, options: ExportOptions) => {
      await (await import("./export.ts")).exportData(workload, options);
    });

  destructive(data.command("import"))
    .description("replace a workload's volumes and login by those of an export")
    .argument("<workload>", "the workload's name")
    .argument("[file]", "the export, or - for standard input", "-")
    .action(async (workload: string, file: string, options: ConfirmedOptions) => {
      await (await import("./import.ts")).importData(workload, file, options);
    });

  destructive(data.command("reset"))
    .description("delete a workload's stored data, and start it empty")
    .argument("<workload>", "the workload's name")
    .option("--env <name>", "the environment (default: the one that has the workload)")
    .action(async (workload: string, options: ResetOptions) => {
      await (await import("./reset.ts")).reset(workload, options);
    });

  destructive(data.command("delete"))
    .description("delete kept data that nothing uses")
    .argument("<data...>", "names from `data list`")
    .option("--forget", "also take what is on a host that has left off the list, without deleting it there")
    .action(async (names: string[], options: DeleteOptions) => {
      await (await import("./delete.ts")).deleteData(names, options);
    });
}
