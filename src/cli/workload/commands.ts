import type { Command } from "commander";
import { type ClusterOptions, duration, splitAtDashes, timeoutOption, withClusterOptions } from "../options.ts";

export interface LogsOptions extends ClusterOptions {
  readonly follow?: boolean;
  /** In milliseconds. */
  readonly since?: number;
  readonly previous?: boolean;
}

export interface ExecOptions extends ClusterOptions {
  readonly container?: string;
}

export interface RestartOptions extends ClusterOptions {
  readonly timeout: number;
}

export function registerWorkloadCommands(program: Command): void {
  const logs = withClusterOptions(program.command("logs"))
    .description("show workloads' logs, each line after its workload's name")
    .argument("[workload...]", "the workloads (default: all in the namespace)")
    .option("-f, --follow", "go on, also through restarts and new pods")
    .option("--since <duration>", "only lines newer than this, such as 10m", duration)
    .option("-p, --previous", "what containers said before their last restart")
    .action(async (workloads: string[], options: LogsOptions) => {
      if (options.follow && options.previous)
        logs.error("error: a --previous log has ended, so there is nothing to --follow");
      await (await import("./logs.ts")).logs(workloads, options);
    });

  const exec = withClusterOptions(program.command("exec"))
    .description("run a command in a workload's pod")
    .usage("[options] <workload> [-- command...]")
    .argument("<workload>", "the workload's name")
    .argument("[command...]", "after -- (default: sh)")
    .option("-c, --container <name>", "a sidecar, instead of the main container")
    .action(async (_workload: unknown, _command: unknown, options: ExecOptions) => {
      const { name = exec.error("error: name the workload before --"), command } = splitAtDashes(exec);
      await (await import("./exec.ts")).exec(name, command, options);
    });

  withClusterOptions(program.command("restart"))
    .description("replace a workload's pods, or run its Job again, and wait until it is ready")
    .argument("<workload>", "the workload's name")
    .addOption(timeoutOption("5m"))
    .action(async (workload: string, options: RestartOptions) => {
      await (await import("./restart.ts")).restart(workload, options);
    });

  withClusterOptions(program.command("top"))
    .description("show memory and CPU by node and workload, and what is on the laptop")
    .action(async (options: ClusterOptions) => {
      await (await import("./top.ts")).top(options);
    });
}
