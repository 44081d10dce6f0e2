// Plays a scenario on a new rig, in namespaces of its own, so that it changes nothing and leaves nothing.
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { condaTools } from "../../lab/setup/tools.ts";
import type { Scenarios } from "./inside.ts";
import { HOME_ADDRESS, HOST_RANGE, inRepository, SECOND_HOME_ADDRESS } from "./layout.ts";

const here = (file: string) => join(import.meta.dirname, file);

export async function play<Name extends keyof Scenarios>(name: Name, options: Parameters<Scenarios[Name]>[0]) {
  // The tools come first, because their Node.js is the one that the images have.
  const tools = join(await condaTools(), "bin");
  const { stdout } = await execa(
    "unshare",
    [
      ...["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"],
      ...["sh", here("isolate.sh"), HOME_ADDRESS, SECOND_HOME_ADDRESS, HOST_RANGE],
      ...[process.execPath, "--import=tsx", here("inside.ts"), name, JSON.stringify(options)],
    ],
    {
      cwd: inRepository(),
      env: { PATH: [tools, process.env.PATH].join(delimiter) },
      stdio: ["ignore", "pipe", "inherit"],
      // `unshare` ignores gentler ones while its child runs.
      killSignal: "SIGKILL",
    },
  );
  return JSON.parse(stdout) as Awaited<ReturnType<Scenarios[Name]>>;
}
