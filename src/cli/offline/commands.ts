import { once } from "node:events";
import { type Command, Option } from "commander";
import type { ServerOptions } from "../../function/server.ts";
import { untilInterrupted } from "../signals.ts";
import type { OfflineOptions } from "./actions.ts";

const FUNCTION_PORT = 9443;
const FILES = "Claims or XRs: files, directories, or - for standard input";

const withFileOptions = (command: Command): Command =>
  command
    .option("-n, --namespace <name>", 'the namespace of Claims that name none (default: "default")')
    .option("--policy <file>", "a Policy, or a Composition that has one (default: the shipped policy)");

const output = (): Option => new Option("-o, --output <format>", "the output format").choices(["yaml", "json"]);

async function actions(): Promise<typeof import("./actions.ts")> {
  await import("./parse-once.ts");
  return import("./actions.ts");
}

/** The commands that need no cluster. Each loads its code when it runs, to keep the others quick. */
export function registerOfflineCommands(program: Command): void {
  withFileOptions(program.command("render"))
    .description("print the objects of an environment, as they will be once everything is ready")
    .argument("<file...>", FILES)
    .option("--first-pass", "print what Crossplane applies first, as crossplane render does")
    .addOption(output().default("yaml"))
    .action(async (paths: string[], options: OfflineOptions) => (await actions()).renderFiles(paths, options));

  withFileOptions(program.command("validate"))
    .description("list every mistake in an environment, with its file, line and fix")
    .argument("<file...>", FILES)
    .action(async (paths: string[], options: OfflineOptions) => (await actions()).validateFiles(paths, options));

  withFileOptions(program.command("diff"))
    .description("show the objects that a change would add, alter and remove")
    .argument("<old>", FILES)
    .argument("<new>", "the same, after the change")
    .addOption(output())
    .option("--exit-code", "exit with 1 if anything would change")
    .action(async (oldPath: string, newPath: string, options: OfflineOptions) => {
      await (await actions()).diffFiles(oldPath, newPath, options);
    });

  program
    .command("serve")
    .description("run the composition function on this machine, for crossplane render")
    .option("--insecure", "serve without TLS, as crossplane render expects")
    .option("--address <host:port>", "where to listen (default: port 9443, for this machine and its containers)")
    .addOption(
      new Option("--tls-server-certs-dir <dir>", "the folder with tls.crt, tls.key and ca.crt").env(
        "TLS_SERVER_CERTS_DIR",
      ),
    )
    .option("--debug", "log every call")
    .action(async (options: Partial<ServerOptions>) => {
      const interrupted = once(untilInterrupted(), "abort");
      const { address = `127.0.0.1:${FUNCTION_PORT}` } = options;
      const bridge = options.address ? undefined : await import("./docker-bridge.ts");
      const relay = bridge?.relayFromContainers(FUNCTION_PORT);
      const { serve } = await import("../../function/server.ts");
      await serve({ ...options, address }, interrupted).finally(async () => (await relay)?.close());
    });
}
