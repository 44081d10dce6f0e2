// Installs into the running lab as a user would. By hand: npx tsx test/e2e/support/install.ts [FLAG...]
import { join } from "node:path";
import { execa } from "execa";
import { attach, providerSettings, urls } from "../../lab/index.ts";

type Lab = Awaited<ReturnType<typeof attach>>;

const root = join(import.meta.dirname, "../../..");

/** The command line of the built `kubectl devenv`. */
export const devenv = [process.execPath, join(root, "dist/kubectl-devenv.js")];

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

/** Builds the bundles, then installs or upgrades, showing progress. */
export async function installInto(lab: Lab, flags: string[] = [], output: NodeJS.WriteStream = process.stdout) {
  await execa("npm", ["run", "--silent", "build"], { cwd: root, stdio: "inherit" });
  await lab.exec([...devenv, "install", ...labFlags, ...flags], {
    stdio: ["inherit", output, "inherit"],
    timeout: 30 * 60_000,
  });
}

if (process.argv[1] === import.meta.filename) await installInto(await attach(), process.argv.slice(2));
