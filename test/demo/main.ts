// npm run demo [-- FLAG...]. docs/demo.md describes it.
import { join } from "node:path";
import { Command, Option } from "commander";
import { messageOf } from "../../src/api/fault.ts";
import { requireDocker } from "../../src/cli/tools/tools.ts";
import { interruption, run } from "../lab/process.ts";
import { clusterTools } from "./clusters.ts";
import { inDocker } from "./in-docker.ts";
import { inLab } from "./in-lab.ts";
import type { Way } from "./stage.ts";
import { tellTheStory } from "./story.ts";
import { verify } from "./verify.ts";

const program = new Command("npm run demo --")
  .description("One Claim and some throwaway hosts, with real parts throughout. Other flags go to `install`.")
  .addOption(
    new Option("--cluster <how>", "what to run on (default: kind, or with no Docker the lab)").choices([
      ...Object.keys(clusterTools),
      "lab",
    ]),
  )
  .addOption(new Option("--hosts <count>", "how many hosts").choices(["1", "2", "3"]).default("3"))
  .option("--verify", "go on to check the network, a restart, leaving and uninstalling")
  .option("--keep", "leave it all running", false)
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();
const flags = program.opts<{ cluster?: string; hosts: string; verify?: boolean; keep: boolean }>();
const options = { hosts: Number(flags.hosts), keep: flags.keep, installFlags: program.args };

async function chooseWay(): Promise<Way> {
  if (flags.cluster === "lab") return inLab("You asked for it", options);
  try {
    await requireDocker();
    return inDocker(flags.cluster ?? "kind", options);
  } catch (error) {
    // Whoever cannot run the lab is better off getting Docker to work.
    if (flags.cluster || process.platform !== "linux" || process.getuid?.() !== 0) throw error;
    return inLab((error as { problem: string }).problem, options);
  }
}

const started = Date.now();
let way: Way | undefined;
try {
  way = await chooseWay();
  console.log(way.announcement);
  await run(["npm", "run", "--silent", "build"], { cwd: join(import.meta.dirname, "../.."), stdio: "inherit" });
  const stage = await way.start();
  await tellTheStory(stage);
  if (flags.verify) await verify(stage);
} catch (error) {
  if (!interruption.signal.aborted) console.error(messageOf(error));
  process.exitCode = 1;
}
if (way && flags.keep) console.log(`\n${way.whatIsKept()}`);
else await way?.remove();
console.log(
  `\nThe demo ${process.exitCode ? "failed" : "passed"} after ${Math.round((Date.now() - started) / 1000)} s.`,
);
