import { beforeEach, expect, it, vi } from "vitest";
import { FUNCTIONS, PROVIDERS, RUNTIME_CONFIGS } from "../../../src/cli/cluster/kinds.ts";
import { rollOut, Writer } from "../../../src/cli/installation/apply.ts";
import { objectName } from "../../../src/cli/installation/release.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { bundleFor } from "./fixtures.ts";

let kube: MemoryKube;
const old = bundleFor().objects;
const next = JSON.parse(JSON.stringify(old).replaceAll(":v1-", ":v2-"));
const provider = { name: objectName("provider") };
const providersConfig = async () => JSON.stringify(await kube.get(RUNTIME_CONFIGS, provider));

/** What Crossplane does once it has fetched the packages. */
async function takeUpPackages() {
  for (const kind of [FUNCTIONS, PROVIDERS]) {
    for (const object of await kube.list(kind))
      kube.put(kind, { ...object, status: { currentIdentifier: object.spec.package } });
  }
}

beforeEach(async () => {
  const quiet = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  kube = new MemoryKube();
  await rollOut(new Writer(kube, false, 0), old);
  await takeUpPackages();
  return () => quiet.mockRestore();
});

it("gives the old revision no new image, and a second run finishes the upgrade", async () => {
  await expect(rollOut(new Writer(kube, false, 0), next)).rejects.toMatchObject({ reason: "InstallTimedOut" });
  expect((await kube.get(PROVIDERS, provider))?.spec.package).toContain(":v2-p");
  expect(await providersConfig()).toContain(":v1-p");

  await takeUpPackages();
  await rollOut(new Writer(kube, false, 0), next);
  expect(await providersConfig()).toContain(":v2-p");
});

it("waits for nothing in a dry run", async () => {
  const writer = new Writer(kube, true, 0);
  await rollOut(writer, next);
  expect(writer.changed).toBe(true);
  expect(await providersConfig()).toContain(":v1-p");
});
