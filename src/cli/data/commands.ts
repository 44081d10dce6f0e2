import type { Command } from "commander";
import { type ClusterOptions, dryRunOption, timeoutOption, withClusterOptions } from "../options.ts";

export interface ResetOptions extends ClusterOptions {
  readonly env?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

export function registerDataCommands(program: Command): void {
  const data = program.command("data").description("work with the stored data of workloads");
  withClusterOptions(data.command("reset"))
    .description("delete a workload's stored data, and start it empty")
    .argument("<workload>", "the workload's name")
    .option("--env <name>", "the environment (default: the one that has the workload)")
    .option("-y, --yes", "do not ask first")
    .addOption(dryRunOption())
    .addOption(timeoutOption("5m"))
    .action(async (workload: string, options: ResetOptions) => {
      await (await import("./reset.ts")).reset(workload, options);
    });
}
