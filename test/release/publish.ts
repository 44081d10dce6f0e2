// npm run package, into the lab's registry.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { lab } from "../e2e/support/cluster.ts";
import { labFlags } from "../e2e/support/install.ts";
import { registry } from "../lab/index.ts";
import { checkout, scratch, shown } from "./user.ts";

const crane = async (...args: string[]) => (await lab.exec(["crane", ...args])).stdout;

/** For one platform. test/e2e/arm.test.ts builds both. */
export async function publish() {
  const output = scratch("bundle");
  const flags = [
    ...[`--registry=${registry}/release`, `--output=${output}`, "--platform=linux/amd64"],
    ...labFlags.filter((flag) => !flag.startsWith("--crossplane-")),
  ];
  await lab.exec(["npm", "run", "--silent", "package", "--", ...flags], { ...shown, cwd: checkout });

  const bundle = await readFile(join(output, "install.yaml"), "utf8");
  const named = (name: string) => {
    const [image] = new RegExp(`${registry}/release/crossplane-devenv/${name}:[\\w.-]+`).exec(bundle) ?? [];
    assert.ok(image, `the bundle names ${name}`);
    return image;
  };
  for (const name of ["configuration-devenv", "function-devenv", "provider-nodejoin", "gateway", "agent"]) {
    await crane("validate", `--remote=${named(name)}`);
    const { architecture, config } = JSON.parse(await crane("config", named(name)));
    assert.equal(architecture, "amd64", name);
    if (["function-devenv", "provider-nodejoin"].includes(name)) assert.equal(config.User, "2000:2000", name);
  }

  // The installation that is there serves the kinds, and owns the same fields.
  const dryRun = ["--server-side", "--dry-run=server", "--force-conflicts", "--validate=strict"];
  await lab.kubectl(["apply", ...dryRun, `--filename=${output}`], shown);
}
