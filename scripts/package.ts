// Builds and pushes a release, and writes its install bundle for GitOps. Usage: npm run package -- --registry R
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "commander";
import { execa } from "execa";
import { stringify } from "yaml";
import { type BuildOptions, platformOption, registry, withArtifactOptions } from "../src/cli/install/commands.ts";
import { installBundle } from "../src/cli/installation/bundle.ts";
import { DEFAULT_CROSSPLANE_NAMESPACE } from "../src/cli/installation/defaults.ts";
import { effectivePolicy, readPolicy } from "../src/cli/installation/preflight.ts";
import { Publisher } from "../src/cli/installation/publish.ts";
import { ARTIFACTS, readRelease, reference } from "../src/cli/installation/release.ts";
import { type HostOptions, providerSettingsOf } from "../src/cli/installation/settings.ts";
import { packageRoot, runProgram, VERSION } from "../src/cli/program.ts";
import { requireDocker } from "../src/cli/tools/tools.ts";

interface PackageOptions extends BuildOptions, HostOptions {
  readonly registry: string;
  readonly namespace: string;
  readonly output: string;
  readonly platform?: string[];
  readonly gatewayPlatform?: string[];
}

const root = packageRoot();

async function writeObjects(file: string, objects: readonly object[]): Promise<void> {
  await writeFile(
    file,
    objects.map((object) => stringify(object, { version: "1.1", aliasDuplicateObjects: false })).join("---\n"),
  );
  console.log(file);
}

async function release(options: PackageOptions): Promise<void> {
  const policy = await readPolicy(options.policy);
  await requireDocker();
  await execa("npm", ["run", "--silent", "build"], { cwd: root, stdio: "inherit" });

  const { platform = ["amd64", "arm64"], gatewayPlatform = platform, agentPlatform = platform } = options;
  const architectures = { function: platform, provider: platform, gateway: gatewayPlatform, agent: agentPlatform };
  const built = await readRelease({ ...options, root, version: VERSION, architectures, policy });
  const publisher = new Publisher(options.registry, built);
  await publisher.publish(await publisher.missing(), options.toolSource);
  for (const artifact of ARTIFACTS) {
    console.log(
      reference(options.registry, artifact, built.tags),
      ...(built.recipes[artifact].image?.architectures ?? []),
    );
  }

  const { objects, providerConfig } = installBundle({
    namespace: options.namespace,
    registry: { forPods: options.registry, forNodes: options.registry },
    tags: built.tags,
    settings: providerSettingsOf(options),
    policy: effectivePolicy(policy),
  });
  await mkdir(options.output, { recursive: true });
  await writeObjects(join(options.output, "install.yaml"), objects);
  await writeObjects(join(options.output, "provider-config.yaml"), [providerConfig]);
}

const program = new Command("npm run package --")
  .description("Build and push the images and packages, and write the install bundle.")
  .requiredOption("--registry <host/path>", "where to push", registry)
  .option("-n, --namespace <name>", "Crossplane's namespace", DEFAULT_CROSSPLANE_NAMESPACE)
  .option("--output <folder>", "where to write the bundle", "release")
  .addOption(platformOption("--platform", "the platforms of every image (default: linux/amd64,linux/arm64)"))
  .addOption(platformOption("--gateway-platform", "other platforms for the gateway"))
  .addOption(platformOption("--agent-platform", "other platforms for the agent"));

await runProgram(withArtifactOptions(program).action(release));
