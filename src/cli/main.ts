#!/usr/bin/env node
import { Command } from "commander";
import { registerSmallCommands } from "./commands.ts";
import { registerDataCommands } from "./data/commands.ts";
import { registerInstallCommands } from "./install/commands.ts";
import { registerNodeCommands } from "./node/commands.ts";
import { registerOfflineCommands } from "./offline/commands.ts";
import { runProgram, VERSION } from "./program.ts";
import { registerRunCommands } from "./run/commands.ts";
import { registerProjectCommands } from "./up/commands.ts";
import { registerWorkloadCommands } from "./workload/commands.ts";

const program = new Command("kubectl devenv")
  .description("Turn SSH-reachable Linux hosts into nodes of your cluster, and run an environment on them.")
  .version(VERSION);

// Each command imports what it needs when it runs, so that the others start quickly.
registerProjectCommands(program);
registerRunCommands(program);
registerWorkloadCommands(program);
registerDataCommands(program);
registerNodeCommands(program);
registerSmallCommands(program);
registerOfflineCommands(program);
registerInstallCommands(program);

const [, , first, ...words] = process.argv;
if (first === "__complete") await (await import("./completion.ts")).printCompletions(program, words);
else await runProgram(program);
