// The release that every later commit must upgrade from, built out of Git's history.
import { readFile, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { checkout, installWith, labFlags } from "../e2e/support/install.ts";
import { publicImages } from "../lab/images/catalogue.ts";
import { controlPlane, type Lab } from "../lab/index.ts";
import { LabError, run } from "../lab/process.ts";
import { cached } from "../lab/setup/cache.ts";

export const RELEASE = "2fbfd08";

async function commitOfRelease() {
  const git = ["git", "rev-parse", "--verify", `${RELEASE}^{commit}`];
  const { failed, stdout } = await run(git, { cwd: checkout, reject: false });
  if (!failed) return stdout;
  throw new LabError(
    `This checkout lacks commit ${RELEASE}, which the test upgrades from. Run \`git fetch --unshallow\`, or use a full clone.`,
  );
}

/** Each package that a project's lock file pins, as its path and version. */
async function pinsOf(project: string) {
  const lock = await readFile(join(project, "package-lock.json"), "utf8");
  const { packages } = JSON.parse(lock) as { packages: Record<string, { version?: string }> };
  return Object.entries(packages).flatMap(([path, { version }]) => (path ? [`${path}@${version}`] : []));
}

/** Libraries are bundled, so this checkout's serve only while they include every version that the release pinned. */
async function provideDependencies(project: string) {
  const ours = new Set(await pinsOf(checkout));
  if ((await pinsOf(project)).every((pin) => ours.has(pin))) {
    await symlink(join(checkout, "node_modules"), join(project, "node_modules"));
  } else {
    await run(["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"], { cwd: project });
  }
}

/** The command line of the release's `kubectl devenv`. */
async function releasedCommand() {
  const commit = await commitOfRelease();
  const built = await cached({
    name: "release",
    title: `Building ${RELEASE}`,
    inputs: commit,
    make: async (folder) => {
      await run(["git", "archive", commit], { cwd: checkout }).pipe("tar", ["--extract", `--directory=${folder}`]);
      await provideDependencies(folder);
      await run(["npm", "run", "--silent", "build"], { cwd: folder });
      await rm(join(folder, "node_modules"), { recursive: true });
    },
  });
  return [process.execPath, join(built, "dist/kubectl-devenv.js")];
}

/** The files of the release's built-in registry, under /var/lib of the home node. */
const REGISTRY_FOLDER = "crossplane-devenv-registry";

/** Its images never change. The first run keeps them, so that in later ones `install` finds them in its registry. */
export async function installRelease(lab: Lab) {
  const command = await releasedCommand();
  const tar = ["tar", "--directory=/var/lib"];
  const archiveIn = (folder: string) => ({ file: join(folder, "registry.tar") });
  let installed = false;
  const kept = await cached({
    name: "release-images",
    inputs: [command, labFlags, await publicImages()],
    make: async (folder) => {
      await installWith(command, lab);
      installed = true;
      const stdio = ["ignore", archiveIn(folder), "inherit"] as const;
      await lab.on(controlPlane.name, [...tar, "--create", REGISTRY_FOLDER], { stdio, buffer: false });
    },
  });
  if (installed) return;
  await lab.on(controlPlane.name, [...tar, "--extract"], { stdio: [archiveIn(kept), "ignore", "inherit"] });
  await installWith(command, lab);
}
