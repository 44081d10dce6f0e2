/** The flags of the commands that have few. The others have a commands.ts in their own folder. */
import { type Command, Option } from "commander";
import {
  type ChangeOptions,
  type ClusterOptions,
  destination,
  type Destination,
  dryRunOption,
  imageReference,
  matching,
  repeated,
  type SshOptions,
  timeoutOption,
  withClusterOptions,
  withSshOptions,
} from "./options.ts";

export interface StatusOptions extends ClusterOptions {
  readonly allNamespaces?: boolean;
  readonly watch?: boolean;
  readonly output?: "json" | "yaml" | "mermaid";
}

export interface LoadOptions extends ChangeOptions {
  readonly env?: string;
  readonly scope: string;
  readonly remove?: boolean;
  readonly pauseImage?: string;
}

export interface WipeOptions extends SshOptions {
  readonly node?: string;
  readonly deleteData?: boolean;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export interface DoctorOptions extends ClusterOptions, SshOptions {}

export interface ImportOptions {
  readonly name?: string;
  readonly profile?: string[];
  readonly output?: string;
  readonly yes?: boolean;
}

export function registerSmallCommands(program: Command): void {
  const claimName = matching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "Use lower-case letters, digits and '-'.");
  program
    .command("import")
    .description("write a Claim for a Compose project or an Overlock file")
    .argument("[path...]", "a folder, files, or - for the output of `docker compose config --format json` (default: .)")
    .option("--name <name>", "the Claim's name (default: the project's)", claimName)
    .option("--profile <name>", "include the services of this Compose profile; repeatable", repeated)
    .option("-o, --output <file>", "write the Claim to this file, and its Secrets to one beside it")
    .option("-y, --yes", "replace those files without asking")
    .action(async (paths: string[], options: ImportOptions) => {
      await (await import("./import/import.ts")).importProject(paths, options);
    });

  const doctor = withClusterOptions(program.command("doctor"), "accepted, and not needed")
    .description("check this machine, the cluster and a host, and change nothing")
    .argument("[host]", "a name, an address or an SSH alias, as in [user@]host[:port]", destination);
  withSshOptions(doctor, "log in with this private key").action(
    async (host: Destination | undefined, options: DoctorOptions) => {
      await (await import("./doctor/doctor.ts")).doctor(host, options);
    },
  );

  withClusterOptions(program.command("status"))
    .description("show what runs where, with the remedy beside each fault")
    .argument("[name]", "an environment (default: all in the namespace)")
    .option("-A, --all-namespaces", "look in every namespace")
    .option("-w, --watch", "show it again whenever it changes")
    .addOption(new Option("-o, --output <format>", "instead of a tree").choices(["json", "yaml", "mermaid"]))
    .action(async (name: string | undefined, options: StatusOptions) => {
      await (await import("./status/status.ts")).status(name, options);
    });

  withClusterOptions(program.command("forward"))
    .description("keep every localPort forwarded on 127.0.0.1, until interrupted")
    .argument("[name]", "an environment (default: all in the namespace)")
    .action(async (name: string | undefined, options: ClusterOptions) => {
      await (await import("./forward/forward.ts")).forward(name, options);
    });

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
      await (await import("./load/load.ts")).load(images, options);
    });

  const command = program
    .command("wipe")
    .description("clear a host whose cluster is gone")
    .argument("<host>", "a name, an address or an SSH alias, as in [user@]host[:port]", destination)
    .option("--node <name>", "only this node (default: every node on the host, of any cluster)")
    .option("--delete-data", "also delete the volumes that hold stored data")
    .option("-y, --yes", "do not ask first")
    .addOption(dryRunOption());
  withSshOptions(command, "log in with this private key").action(async (host: Destination, options: WipeOptions) => {
    await (await import("./wipe/wipe.ts")).wipe(host, options);
  });
}
