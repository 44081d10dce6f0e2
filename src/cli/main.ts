#!/usr/bin/env node
import { Command } from "commander";
import { registerDataCommands } from "./data/commands.ts";
import { registerForwardCommand } from "./forward/commands.ts";
import { registerInstallCommands } from "./install/commands.ts";
import { registerLoadCommand } from "./load/commands.ts";
import { registerNodeCommands } from "./node/commands.ts";
import { registerOfflineCommands } from "./offline/commands.ts";
import { VERSION } from "./package-root.ts";
import { runProgram } from "./run-program.ts";
import { registerStatusCommand } from "./status/commands.ts";
import { registerWipeCommand } from "./wipe/commands.ts";

const program = new Command("kubectl devenv")
  .description("Turn SSH-reachable Linux hosts into nodes of your cluster, and run an environment on them.")
  .version(VERSION);

// Each command imports what it needs when it runs, so that the others start quickly.
registerNodeCommands(program);
registerStatusCommand(program);
registerForwardCommand(program);
registerLoadCommand(program);
registerDataCommands(program);
registerWipeCommand(program);
registerOfflineCommands(program);
registerInstallCommands(program);

await runProgram(program);
