import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Command } from "commander";
import { afterAll, describe, expect, it, vi } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { registerOfflineCommands } from "../../../src/cli/offline/commands.ts";

const folder = await mkdtemp(join(tmpdir(), "devenv-offline-"));
afterAll(() => rm(folder, { recursive: true }));

async function saved(content: string | Buffer, name = "claim.yaml") {
  await writeFile(join(folder, name), content);
  return join(folder, name);
}

async function run(...args: string[]) {
  const written = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    vi.spyOn(process[name], "write").mockImplementation((text) => Boolean((written[name] += text)));
  }
  try {
    const program = new Command().exitOverride();
    registerOfflineCommands(program);
    await program.parseAsync(args, { from: "user" });
    return { ...written, code: process.exitCode ?? 0 };
  } catch (error) {
    return { ...written, stderr: (error as Error).message, code: 1 };
  } finally {
    process.exitCode = undefined;
    vi.restoreAllMocks();
  }
}

const CLEAN = `apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata:
  name: shop
spec:
  ssh: {secretName: key}
  nodes:
    - {name: box, host: box.example, cpu: "2", drain: false}
  workloads:
    - name: db
      preset: postgres
    - name: api
      image: api:1
      args: [., "yes", e2]
      volumes: [{name: files, configMap: {name: files, defaultMode: 420}}]
`;
const expected = await run("render", await saved(CLEAN));

describe("YAML as people save it", () => {
  const fetched = parse(CLEAN);
  Object.assign(fetched.metadata, { namespace: "default", uid: "1", creationTimestamp: "2026-01-01T00:00:00Z" });
  Object.assign(fetched.spec, { compositeDeletePolicy: "Foreground", resourceRef: { name: "shop-x" } });
  fetched.status = { conditions: [] };

  it.each([
    ["a BOM", `\uFEFF${CLEAN}`],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["empty documents and comments", `---\n# nothing\n---\n${CLEAN}---\n...\n`],
    ["objects of other kinds", `apiVersion: v1\nkind: Secret\nstringData: {password: x}\n---\n${CLEAN}`],
    [
      "anchors and merges",
      CLEAN.replace("name: db", "<<: {name: db}")
        .replace("name: files,", "name: &f files,")
        .replace("{name: files,", "{name: *f,"),
    ],
    ["a bare number", CLEAN.replace('"2"', "2")],
    ["an octal mode and a YAML 1.1 boolean", CLEAN.replace("420", "0644").replace("false", "no")],
    ["a field left empty", `${CLEAN}  providers:\n`],
    ["kubectl's output", stringify(fetched, { compat: "yaml-1.1" })],
    ["kubectl's List, as JSON", JSON.stringify({ apiVersion: "v1", kind: "List", items: [fetched] })],
  ])("reads %s like the clean file", async (_name, content) => {
    expect(await run("render", await saved(content))).toEqual({ ...expected, code: 0 });
  });

  it("reads a directory and standard input", async () => {
    await mkdir(join(folder, "all"));
    await Promise.all([saved(CLEAN, "all/shop.yml"), saved("# Notes: [", "all/README.md")]);
    expect(await run("render", join(folder, "all"))).toEqual(expected);
    vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(CLEAN)]) as typeof process.stdin);
    expect(await run("render", "-")).toEqual(expected);
  });

  const bomb = [..."abcdefghi"].map(
    (name, level, names) => `${name}: &${name} [${Array(9).fill(level ? `*${names[level - 1]}` : "x")}]`,
  );
  it.each([
    [
      "a misspelt field",
      CLEAN.replace("image:", "imgae:"),
      "claim.yaml:13: spec.workloads[1].imgae is not a known field. To fix: rename it to image.",
    ],
    ["a misspelt kind", CLEAN.replace("DevEnvironment", "DevEnviroment"), "claim.yaml:2: kind is not valid"],
    ["a misspelt namespace", CLEAN.replace("name: shop", "name: shop\n  namepsace: a"), "rename it to namespace"],
    ["a misplaced field", `${CLEAN}suspend: true\n`, "claim.yaml:16: suspend is not a known field"],
    [
      "a wrong quantity",
      CLEAN.replace('"2"', "2 cores"),
      "claim.yaml:8: spec.nodes[0].cpu is not valid. To fix: use a Kubernetes quantity",
    ],
    [
      "a boolean where text belongs",
      CLEAN.replace('"yes"', "yes"),
      "args[1] is not valid. To fix: write text here, in quotes",
    ],
    [
      "a missing host",
      CLEAN.replace("host: box.example, ", ""),
      "spec.nodes[0] is not valid. To fix: set exactly one of host, hostFrom",
    ],
    [
      "an unknown dependency",
      `${CLEAN}      dependsOn: [dbb]\n`,
      "claim.yaml:16: spec.workloads[1].dependsOn[0] names dbb",
    ],
    ["a repeated key", `${CLEAN}      image: api:2\n`, "claim.yaml:16: not valid YAML"],
    ["a no-break space", CLEAN.replace("apiVersion: ", "apiVersion:\u00a0"), "claim.yaml:1: not valid YAML"],
    ["a Markdown fence", "```yaml\n" + CLEAN + "```\n", "claim.yaml:1: not valid YAML"],
    ["the end of a Markdown fence", CLEAN + "```\n", "claim.yaml:16: not valid YAML"],
    ["pasted text", "```yaml\n" + CLEAN, "remove the Markdown fence and no-break spaces"],
    ["a tab", CLEAN.replace("  name: shop", "\tname: shop"), "claim.yaml:4: not valid YAML"],
    ["a lost colon", CLEAN.replace("image: ", "image "), "claim.yaml:13: not valid YAML"],
    [
      "an alias with no anchor",
      CLEAN.replace("api:1", "*api"),
      'claim.yaml:13: not valid YAML: unidentified alias "api"',
    ],
    ["one environment twice", `${CLEAN}---\n${CLEAN}`, "shop.default is already defined"],
    ["no environment", "# empty\n", "There is no DevEnvironment"],
    ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), "save it as UTF-8"],
    ["aliases that multiply", bomb.join("\n"), "aliases cannot be expanded"],
    ["an anchor that holds itself", "a: &a [*a]", "aliases cannot be expanded"],
    ["a file past the limit", "#".repeat(3 * 1024 * 1024 + 1), "larger than 3 MiB"],
  ])("refuses %s", async (_name, content, message) => {
    expect(await run("render", await saved(content))).toEqual({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("render", () => {
  const replicas = async (...flags: string[]) => {
    const { items } = JSON.parse((await run("render", await saved(CLEAN), "-o", "json", ...flags)).stdout);
    return items.find(({ metadata }: { metadata: { name: string } }) => metadata.name === "db").spec.replicas;
  };

  it("shows the end state, or the first pass", async () => {
    expect([await replicas(), await replicas("--first-pass")]).toEqual([1, 0]);
  });

  it("writes YAML that kubectl reads as it was meant", () => {
    const [, api] = parseAllDocuments(expected.stdout, { version: "1.1" });
    expect(api?.toJS().spec.template.spec.containers[0].args).toEqual([".", "yes", "e2"]);
  });

  it("takes a namespace and a policy", async () => {
    const flags = ["render", await saved(CLEAN), "--policy", "examples/policy/strict.yaml"];
    expect((await run(...flags)).stderr).toContain("nodes.namespaces");
    expect((await run(...flags, "-n", "platform")).stdout).toContain("name: box.shop.platform");
    expect(await run("render", await saved(CLEAN), "--policy", "apis/composition.yaml")).toEqual(expected);
  });

  it("puts a borrower on its lender's nodes", async () => {
    const { items } = JSON.parse((await run("render", "examples/preview.yaml", "-o", "json")).stdout);
    const api = items.find(({ kind }: { kind: string }) => kind === "Deployment");
    expect(api.spec.template.spec.nodeSelector["devenv.crossplane.io/environment"]).toBe("pool.platform");
  });
});

describe("validate", () => {
  it("lists every mistake", async () => {
    const { stderr, code } = await run(
      "validate",
      await saved(CLEAN.replace("image:", "imgae:").replace("cpu", "cpus")),
    );
    expect([code, stderr.match(/rename it to \w+/g)]).toEqual([1, ["rename it to cpu", "rename it to image"]]);
  });

  const claimWith = (spec: string) => `${CLEAN.slice(0, CLEAN.indexOf("  nodes:"))}${spec}`;
  it.each([
    ["a decimal file mode", CLEAN.replace("420", "755"), [/:15: .*defaultMode .*write 493 \(or 0o755\)/]],
    [
      "millibytes, and a request above its limit",
      claimWith(`  workloads:
    - {name: a, image: a, resources: {limits: {memory: 512m}}}
    - {name: b, image: b, resources: {requests: {memory: 1Gi}, limits: {memory: 256Mi}}}`),
      [/:8: .*write 512Mi/, /:9: .*is 1Gi, more than the 256Mi/],
    ],
    [
      "manifests that Kubernetes refuses",
      claimWith(`  manifests:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {PORT: 8080}}
    - {apiVersion: v1, kind: Service, metadata: {name: api.internal}, spec: {ports: [{port: 80}]}}`),
      [/:8: .*data.PORT .*in quotes/, /:9: .*metadata.name .*no dots/],
    ],
    [
      "a misspelt scope",
      `${CLEAN.replace("drain: false", "scopes: [data]")}      scope: date`,
      [/:16: .*set it to data/],
    ],
    [
      "a misspelt scope of a lender in the same file",
      `${claimWith("  nodesFrom: [{name: pool}]\n  workloads: [{name: a, image: a, scope: workload}]")}\n---\n${CLEAN.replace("shop", "pool")}`,
      [/:8: .*set it to workloads/],
    ],
    [
      "a label that is no text",
      CLEAN.replace("name: shop", "name: shop\n  labels: {pr: 12}"),
      [/:5: metadata.labels.pr .*in quotes/],
    ],
    ["a wrong field of Crossplane's", `${CLEAN}  compositeDeletePolicy: Orphan`, [/:16: .*Background, Foreground/]],
  ])("names the line and the fix of %s", async (_name, content, lines) => {
    const { stderr, code } = await run("validate", await saved(content));
    expect([code, stderr.trimEnd().split("\n")]).toEqual([1, lines.map((line) => expect.stringMatching(line))]);
  });

  it("passes every example", async () => {
    const { stdout, ...rest } = await run("validate", "examples");
    expect([rest, stdout.match(/is valid/g)?.length]).toEqual([{ code: 0, stderr: "" }, expect.any(Number)]);
    expect(parse(await readFile("examples/fifty-services.yaml", "utf8")).spec.workloads).toHaveLength(50);
  });

  it("passes every Claim and policy shown in the docs", async () => {
    const pages = ["README.md", ...(await readdir("docs")).map((name) => join("docs", name))].filter((name) =>
      name.endsWith(".md"),
    );
    const texts = await Promise.all(pages.map((page) => readFile(page, "utf8").catch(() => "")));
    const blocks = texts.flatMap((text) => [...text.matchAll(/```yaml\n(.*?)```/gs)].map((match) => match[1]!));
    const ours = blocks.filter((block) => /^apiVersion: devenv\./m.test(block));
    expect(ours.length).toBeGreaterThan(0);
    for (const block of ours) {
      const file = await saved(block);
      const args = /^kind: Policy/m.test(block) ? ["--policy", file, "examples/preview.yaml"] : [file];
      expect((await run("validate", ...args)).stderr, block).toBe("");
    }
  });
});

describe("diff", () => {
  const diff = async (next: string, ...flags: string[]) =>
    run("diff", await saved(CLEAN, "old.yaml"), await saved(next), ...flags);

  it("shows what is added, altered, removed and kept", async () => {
    const { stdout } = await diff(
      CLEAN.replace("api:1", "api:2").replace("name: db", "name: cache").replace("postgres", "redis"),
    );
    expect(stdout.split("\n")).toEqual(
      expect.arrayContaining([
        "+ deployment.apps/cache -n default",
        "- deployment.apps/db -n default",
        '    spec.template.spec.containers[0].image: "api:1" -> "api:2"',
        "= persistentvolumeclaim/db-data -n default (leaves the spec, and is kept)",
        "4 to add, 1 to alter, 2 to remove, 3 to retain.",
      ]),
    );
  });

  it("exits with 1 on a change only when asked", async () => {
    const runs = [await diff(CLEAN, "--exit-code"), await diff(""), await diff("", "--exit-code")];
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 1]);
  });
});
