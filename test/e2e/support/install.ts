// Installs into the running lab as a user would. By hand: npx tsx test/e2e/support/install.ts [FLAG...]
import { join } from "node:path";
import { execa } from "execa";
import { attach, providerSettings, urls } from "../../lab/index.ts";

type Lab = Awaited<ReturnType<typeof attach>>;

export const checkout = join(import.meta.dirname, "../../..");

/** The command line of the built `kubectl devenv`. */
export const devenv = [process.execPath, join(checkout, "dist/kubectl-devenv.js")];

/** The lab has no route out, so every outside source is its mirror. Images resolve through its registry mirror. */
export const labFlags = [
  `--crossplane-chart=${urls.chart}`,
  `--apt-mirror=${urls.apt}`,
  `--containerd-source=${urls.containerd}`,
  `--node-binary-source=${providerSettings.nodeBinarySource}`,
  ...providerSettings.registryMirrors.flatMap(({ registry, endpoints }) =>
    endpoints.map((endpoint) => `--registry-mirror=${registry}=${endpoint}`),
  ),
];

/** Installs or upgrades with the given `kubectl devenv`, showing progress. */
export async function installWith(
  command: string[],
  lab: Lab,
  flags: string[] = [],
  output: NodeJS.WriteStream = process.stdout,
) {
  await lab.exec([...command, "install", ...labFlags, ...flags], {
    stdio: ["inherit", output, "inherit"],
    timeout: 30 * 60_000,
  });
}

/** Builds this checkout's bundles, and installs them. */
export async function installInto(lab: Lab, flags?: string[], output?: NodeJS.WriteStream) {
  await execa("npm", ["run", "--silent", "build"], { cwd: checkout, stdio: "inherit" });
  await installWith(devenv, lab, flags, output);
}

if (process.argv[1] === import.meta.filename) await installInto(await attach(), process.argv.slice(2));
