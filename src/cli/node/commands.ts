import { type Command, Option } from "commander";
import {
  type ChangeOptions,
  commaList,
  destination,
  type Destination,
  dryRunOption,
  type SshOptions,
  timeoutOption,
  withClusterOptions,
  withSshOptions,
} from "../options.ts";

export interface EditOptions extends ChangeOptions {
  readonly env?: string;
  readonly filename?: string;
  readonly output?: "json" | "yaml";
  readonly wait: boolean;
}

export interface AddOptions extends EditOptions, SshOptions {
  readonly host: Destination;
  readonly scopes?: string[];
  readonly cpu?: string;
  readonly memory?: string;
  readonly secret?: string;
  readonly jumpIdentity?: string;
}

const withEditOptions = (command: Command): Command =>
  withClusterOptions(command)
    .argument("<name>", "the node's name in the Claim")
    .option("-e, --env <name>", "the environment (default: the only one)")
    .option("-f, --filename <file>", "edit this file, and leave the cluster alone")
    .addOption(new Option("-o, --output <format>", "print the edited Claim").choices(["yaml", "json"]))
    .addOption(dryRunOption())
    .option("--no-wait", "end once the Claim is changed")
    .addOption(timeoutOption("15m"));

export function registerNodeCommands(program: Command): void {
  const node = program.command("node").description("add a host to an environment, or hand one back");

  const add = withEditOptions(node.command("add"))
    .description("join a host as a node, creating the Claim and its SSH Secret if need be")
    .requiredOption("--host <host>", "a name, an address or an SSH alias, as in [user@]host[:port]", destination)
    .option("--scopes <a,b>", "the scopes that it runs; engine hosts Crossplane (default: workloads)", commaList)
    .option("--cpu <quantity>", "the most CPU that it may use")
    .option("--memory <quantity>", "the most memory that it may use");
  withSshOptions(add, "put this private key into the cluster, instead of one made for the environment")
    .option("--jump-identity <file>", "the same for the jump host")
    .addOption(
      new Option("--secret <name>", "log in with this Secret, and put no key into the cluster").conflicts([
        "identity",
        "jumpIdentity",
        "askPassword",
        "askSudoPassword",
      ]),
    )
    .action(async (name: string, options: AddOptions) => {
      await (await import("./node.ts")).add(name, options);
    });

  withEditOptions(node.command("remove").alias("rm"))
    .description("drain a node and hand its host back")
    .action(async (name: string, options: EditOptions) => {
      await (await import("./node.ts")).remove(name, options);
    });
}
