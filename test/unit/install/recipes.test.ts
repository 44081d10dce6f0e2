import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import semver from "semver";
import { afterEach, beforeEach, expect, it } from "vitest";
import { parse } from "yaml";
import { ARTIFACTS, IMAGE_SOURCES, readRelease, type RecipeInput } from "../../../src/cli/installation/release.ts";

let root: string;

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "devenv-test-"));
  for (const path of ["package", "apis", "crossplane.yaml"]) cpSync(path, join(root, path), { recursive: true });
  mkdirSync(join(root, "dist/scripts"), { recursive: true });
  for (const file of [
    "function.js",
    "provider.js",
    "gateway.js",
    "relay.js",
    "copier.js",
    "agent.js",
    "stop-pods.js",
    "scripts/facts.sh",
  ]) {
    writeFileSync(join(root, "dist", file), `stand-in for ${file}`);
  }
});
afterEach(() => rmSync(root, { recursive: true }));

const amd64 = { function: ["amd64"], provider: ["amd64"], gateway: ["amd64"], agent: ["amd64"] };
const read = (input: Partial<RecipeInput> = {}) =>
  readRelease({ root, version: "1.0.0", architectures: amd64, ...input });

it.each<[string, Partial<RecipeInput> | string, string[]]>([
  ["nothing", {}, []],
  ["the version", { version: "1.1.0" }, ["function", "provider", "configuration"]],
  ["the base image", { baseImage: "mirror/node" }, ["function", "provider", "gateway", "agent"]],
  ["the apt mirror", { aptMirror: "http://mirror" }, ["gateway", "agent"]],
  ["the hosts' platforms", { architectures: { ...amd64, agent: ["amd64", "arm64"] } }, []],
  ["the policy", { policy: { kind: "Policy" } }, ["configuration"]],
  ["a host script", "dist/scripts/facts.sh", ["provider"]],
  ["the function's code", "dist/function.js", ["function"]],
  ["a CRD", "package/provider/crds/new.yaml", ["provider"]],
  ["a file manager's litter", "package/agent/.DS_Store", []],
])("after a change of %s, tags anew only what it affects", async (_, change, affected) => {
  const before = await read();
  if (typeof change === "string") writeFileSync(join(root, change), "changed");
  const after = await read(typeof change === "string" ? {} : change);
  expect(ARTIFACTS.filter((artifact) => before.tags[artifact] !== after.tags[artifact])).toEqual(affected);
});

it("tags packages with semantic versions", async () => {
  expect(semver.parse((await read()).tags.provider)).toMatchObject({ major: 1, minor: 0, patch: 0 });
});

it.each(Object.entries(IMAGE_SOURCES))("covers in the tag all that the %s's Dockerfile reads", (name, sources) => {
  const used = readFileSync(`package/${name}/Dockerfile`, "utf8").match(/(?<=[\s=])(dist|package)\/[\w./-]+/g)!;
  expect(used.filter((path) => !sources.some((source) => path.startsWith(source)))).toEqual([]);
});

it("builds the policy into the Composition, in a form that Crossplane reads back", async () => {
  const policy = { kind: "Policy", presets: { cache: { args: ["--appendonly", "yes"] } } };
  const { documents } = (await read({ policy })).recipes.configuration;
  const objects = documents!.map((text) => parse(text, { version: "1.1" }));
  expect(objects.map(({ kind }) => kind)).toEqual(["Configuration", "Composition", "CompositeResourceDefinition"]);
  expect(objects[1].spec.pipeline[0].input).toEqual(policy);
});

it("says to build when a bundle is missing", async () => {
  rmSync(join(root, "dist/agent.js"));
  await expect(read()).rejects.toMatchObject({ reason: "BuildMissing", message: expect.stringContaining("agent.js") });
});
