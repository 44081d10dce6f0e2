import { once } from "node:events";
import { Command, Option } from "commander";
import { messageOf } from "../api/fault.ts";
import { serve, type ServerOptions } from "./server.ts";

// As PID 1, a process gets no default handler for either.
const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);

// Crossplane passes no arguments, so the defaults are what runs in a cluster.
const program = new Command("function-devenv")
  .description("The composition function behind DevEnvironment.")
  .option("--address <host:port>", "where to serve gRPC", ":9443")
  .option("--metrics-address <host:port>", "where to serve Prometheus metrics; empty for nowhere", ":8080")
  .addOption(
    new Option("--tls-server-certs-dir <dir>", "the folder with tls.crt, tls.key and ca.crt")
      .env("TLS_SERVER_CERTS_DIR")
      .default("/tls/server"),
  )
  .option("--insecure", "serve without TLS, and check no caller")
  .option("-d, --debug", "log every call")
  .action((options: ServerOptions) => serve(options, signalled));

try {
  await program.parseAsync();
} catch (error) {
  program.error(messageOf(error));
}
process.exit();
