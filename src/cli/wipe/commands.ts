import type { Command } from "commander";
import { type Destination, destination, type SshOptions, withSshOptions } from "../node/options.ts";
import { dryRunOption } from "../options.ts";

export interface WipeOptions extends SshOptions {
  readonly node?: string;
  readonly deleteData?: boolean;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function registerWipeCommand(program: Command): void {
  const command = program
    .command("wipe")
    .description("clear a host whose cluster is gone")
    .argument("<host>", "a name, an address or an SSH alias, as in [user@]host[:port]", destination)
    .option("--node <name>", "only this node (default: every node on the host, of any cluster)")
    .option("--delete-data", "also delete the volumes that hold stored data")
    .option("-y, --yes", "do not ask first")
    .addOption(dryRunOption());
  withSshOptions(command, "log in with this private key").action(async (host: Destination, options: WipeOptions) => {
    await (await import("./wipe.ts")).wipe(host, options);
  });
}
