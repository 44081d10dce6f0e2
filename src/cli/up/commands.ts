import { type Command, Option } from "commander";
import { type InstallOptions, registry, withInstallOptions } from "../install/commands.ts";
import {
  type ClusterOptions,
  destination,
  type Destination,
  repeated,
  type SshOptions,
  timeoutOption,
  withClusterOptions,
  withSshOptions,
} from "../options.ts";

export interface UpOptions extends InstallOptions, SshOptions {
  readonly filename?: string[];
  readonly profile?: string[];
  readonly host?: Destination[];
  readonly watch?: boolean;
  readonly detach?: boolean;
  readonly pushTo?: string;
}

export interface DownOptions extends ClusterOptions, Pick<SshOptions, "sshConfig"> {
  readonly volumes?: boolean;
  readonly forgetHosts?: boolean;
  readonly yes?: boolean;
  readonly timeout: number;
}

export interface ExportOptions extends ClusterOptions {
  readonly output?: string;
  readonly yes?: boolean;
}

const destinations = (text: string, earlier: Destination[] = []): Destination[] => [...earlier, destination(text)];

export function registerProjectCommands(program: Command): void {
  const up = withClusterOptions(program.command("up"), "the namespace (default: one named after the project)")
    .description("run this folder's devenv.yaml or Compose project, making a cluster if need be")
    .option("-f, --filename <file>", "a Claim or a Compose file, instead of the folder's; repeatable", repeated)
    .option("--host <host>", "run it on this host from now on, as in [user@]host[:port]; repeatable", destinations)
    .option("--profile <name>", "include the services of this Compose profile; repeatable", repeated)
    .option("-w, --watch", "build and deploy again whenever its files change")
    .addOption(new Option("-d, --detach", "end once it is ready, with no forwarding and no logs").conflicts("watch"))
    .option("--push-to <host/path>", "keep built images in this registry, instead of the built-in one", registry)
    .addOption(timeoutOption("10m"));
  withSshOptions(up, "put this private key into the cluster, instead of one made for the environment");
  withInstallOptions(up).action(async (options: UpOptions) => {
    await (await import("./up.ts")).up(options);
  });

  withClusterOptions(program.command("down"))
    .description("remove an environment and hand its hosts back, keeping its stored data")
    .argument("[name]", "the environment (default: this folder's)")
    .option("-v, --volumes", "delete its stored data too")
    .option("--forget-hosts", "have the next `up` join no host that `--host` or `node add` gave it")
    .option("-y, --yes", "do not ask first")
    .option("-F, --ssh-config <file>", "read this instead of ~/.ssh/config, if a host must join to delete its data")
    .addOption(timeoutOption("10m"))
    .action(async (name: string | undefined, options: DownOptions) => {
      await (await import("./down.ts")).down(name, options);
    });

  withClusterOptions(program.command("export"))
    .description("write an environment as a Claim to keep in Git")
    .argument("[name]", "the environment (default: this folder's, or the only one in the namespace)")
    .option("-o, --output <file>", "write the Claim to this file, and the Secrets that `up` made to one beside it")
    .option("-y, --yes", "replace those files without asking")
    .action(async (name: string | undefined, options: ExportOptions) => {
      await (await import("./export.ts")).exportEnvironment(name, options);
    });
}
