// The real Crossplane CLI and core against our function. It needs their binaries, but no lab.
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { afterAll, beforeAll, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { CLAIM_KIND } from "../../src/api/environment.ts";
import { parseObjects } from "../../src/cli/files/read.ts";
import { keyOf, sortedBy, type KubeObject } from "../../src/compose/objects.ts";
import { startServer, type FunctionServer } from "../../src/function/server.ts";
import { testTools } from "../lab/index.ts";

let tools: Awaited<ReturnType<typeof testTools>>;
let server: FunctionServer;
let folder: string;

beforeAll(async () => {
  tools = await testTools();
  folder = await mkdtemp(join(tmpdir(), "devenv-render-"));
  server = await startServer({ address: "127.0.0.1:0", insecure: true }, pino({ level: "silent" }));
});
afterAll(() => Promise.all([server.stop(), rm(folder, { recursive: true })]));

const files = (await readdir("examples")).filter((name) => name.endsWith(".yaml") && name !== "functions.yaml");
const texts = await Promise.all(files.map((name) => readFile(join("examples", name), "utf8")));
const examples = files.flatMap((file, index) =>
  parseObjects(texts[index]!, file).map(({ value, locate }) => ({
    where: locate([]),
    environment: value as KubeObject,
  })),
);

const objectsIn = (yaml: string) => parseAllDocuments(yaml).map((document) => document.toJS() as KubeObject);

/** Without what Crossplane adds to every composed object. */
function asComposed({ metadata, ...body }: KubeObject): KubeObject {
  const ours = (map = {}) =>
    Object.fromEntries(Object.entries<string>(map).filter(([key]) => !key.startsWith("crossplane.io/")));
  const { name, namespace, labels, annotations } = metadata;
  return { ...body, metadata: { name, namespace, labels: ours(labels), annotations: ours(annotations) } };
}

it.each(examples)("crossplane render agrees with render --first-pass on $where", async ({ environment }) => {
  const [given, xr] = [join(folder, "given.yaml"), join(folder, "xr.yaml")];
  const isClaim = environment.kind === CLAIM_KIND;
  if (isClaim) environment.metadata.namespace ??= "default";
  await writeFile(given, JSON.stringify(environment));
  if (isClaim)
    await writeFile(xr, (await execa(tools.crossplane, ["xr", "generate", given, "--name", "example"])).stdout);

  const theirs = await execa(tools.crossplane, [
    ...["render", isClaim ? xr : given, "apis/composition.yaml", "examples/functions.yaml"],
    ...["--xrd", "apis/definition.yaml", "--crossplane-binary", tools["crossplane-core"]],
    ...["-a", `render.crossplane.io/runtime-development-target=127.0.0.1:${server.port}`],
  ]);
  const ours = await execa(process.execPath, ["--import", "tsx", "src/cli/main.ts", "render", "--first-pass", given]);

  const [composite, ...composed] = objectsIn(theirs.stdout);
  expect(composite?.status?.conditions).toContainEqual(
    expect.objectContaining({ type: "SpecAccepted", status: "True" }),
  );
  expect(composed.length).toBeGreaterThan(0);
  expect(sortedBy(composed, keyOf).map(asComposed)).toEqual(objectsIn(ours.stdout).map(asComposed));
});
