// A user who has no checkout: a folder to work in, and whatever npm has put on their PATH.
import { mkdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { lab } from "../e2e/support/cluster.ts";
import { inLab } from "../lab/paths.ts";
import { run, type RunOptions } from "../lab/process.ts";

export { checkout } from "../e2e/support/install.ts";

/** It lasts as long as the lab, so that stages can run apart. */
export const scratch = (...parts: string[]) => inLab("release", ...parts);
await mkdir(scratch(), { recursive: true });

export const prefix = scratch("prefix");
export const installedPackage = join(prefix, "lib/node_modules/crossplane-devenv");

/** `npm run` has added the checkout's tools, which a user lacks. */
const path = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes("node_modules"));

export const npm = (cwd: string, ...args: string[]) =>
  run(["npm", "--no-audit", "--no-fund", "--prefer-offline", ...args], { cwd, env: { PATH: path.join(delimiter) } });

/** Through kubectl, which has to find the plugin. */
export const devenv = (args: string[], options: RunOptions = {}) =>
  lab.exec(["kubectl", "devenv", ...args], {
    cwd: scratch(),
    env: { PATH: [join(prefix, "bin"), inLab("bin"), ...path].join(delimiter) },
    ...options,
  });

/** Shows a command's output as it comes, and keeps it too. */
export const shown: RunOptions = { stdio: ["ignore", ["pipe", "inherit"], ["pipe", "inherit"]], timeout: 900_000 };
