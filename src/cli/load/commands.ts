import type { Command } from "commander";
import { imageReference } from "../install/options.ts";
import { type ClusterOptions, dryRunOption, timeoutOption, withClusterOptions } from "../options.ts";

export interface LoadOptions extends ClusterOptions {
  readonly env?: string;
  readonly scope: string;
  readonly remove?: boolean;
  readonly pauseImage?: string;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

export function registerLoadCommand(program: Command): void {
  withClusterOptions(program.command("load"))
    .description("put images from this machine's Docker on a scope's nodes")
    .argument("<image...>", "a name and a tag, as in web:dev")
    .option("--env <name>", "the environment (default: the only one in the namespace)")
    .option("--scope <name>", "the scope whose nodes get them", "workloads")
    .option("--remove", "take the images off those nodes instead")
    .option("--pause-image <image>", "the image of the helper pod (default: the nodes' sandbox image)", imageReference)
    .addOption(dryRunOption())
    .addOption(timeoutOption("15m"))
    .action(async (images: string[], options: LoadOptions) => {
      await (await import("./load.ts")).load(images, options);
    });
}
