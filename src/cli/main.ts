#!/usr/bin/env node
import { Command } from "commander";
import { registerSmallCommands } from "./commands.ts";
import { registerInstallCommands } from "./install/commands.ts";
import { registerNodeCommands } from "./node/commands.ts";
import { registerOfflineCommands } from "./offline/commands.ts";
import { runProgram, VERSION } from "./program.ts";
import { registerProjectCommands } from "./up/commands.ts";

const program = new Command("kubectl devenv")
  .description("Turn SSH-reachable Linux hosts into nodes of your cluster, and run an environment on them.")
  .version(VERSION);

// Each command imports what it needs when it runs, so that the others start quickly.
registerProjectCommands(program);
registerNodeCommands(program);
registerSmallCommands(program);
registerOfflineCommands(program);
registerInstallCommands(program);

await runProgram(program);
