import { chmodSync, existsSync, utimesSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { load } from "../../../src/cli/files/load.ts";
import { ClaimFile, withEnvironment } from "../../../src/cli/node/claim-file.ts";
import { addToFile, removeFromFile } from "../../../src/cli/node/in-file.ts";
import { useScratch } from "./support.ts";

const HEAD = "apiVersion: devenv.crossplane.io/v1alpha1\nkind: DevEnvironment\nmetadata: {name: dev}\n";
const open = (text: string, env?: string) => new ClaimFile(text, "dev.yaml", { env });
const b = { name: "b", host: "b.lan" };

const savedAs: [string, (text: string) => string][] = [
  ["LF", (text) => text],
  ["CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["no final newline", (text) => text.trimEnd()],
  ["other documents", (text) => `# top\n---\nkind:   Secret  # odd\n---\n---\n${text}---\nkind: 'ConfigMap'\n`],
];

describe.each(savedAs)("a file with %s", (_name, saved) => {
  it.each([
    [
      "one-line entries",
      "spec:\n  nodes:\n    - { name: a }  # mine\n\n  # next\n  suspend: no\n",
      "spec:\n  nodes:\n    - { name: a }  # mine\n    - {name: b, host: b.lan}\n\n  # next\n  suspend: no\n",
    ],
    [
      "block entries",
      "spec:\n    nodes:\n    # why\n    - name: a\n      scopes:\n      - x # last\n",
      "spec:\n    nodes:\n    # why\n    - name: a\n      scopes:\n      - x # last\n    - name: b\n      host: b.lan\n",
    ],
    ["a flow list", "spec: {nodes: [{name: a}]} # c\n", "spec: {nodes: [{name: a}, {name: b, host: b.lan}]} # c\n"],
    ["an empty list", "spec:\n  nodes: [] # c\n", "spec:\n  nodes: # c\n    - name: b\n      host: b.lan\n"],
  ])("with %s gains a node, and loses it again, with no other change", (_shape, before, after) => {
    expect(open(saved(HEAD + before)).with(b)).toBe(saved(HEAD + after));
    expect(open(saved(HEAD + after)).without("b")).toBe(saved(HEAD + before));
  });

  it.each([
    ["no spec", "", "spec:\n  nodes:\n    - name: b\n      host: b.lan\n"],
    ["an empty spec", "spec: {}\n", "spec:\n  nodes:\n    - name: b\n      host: b.lan\n"],
    ["nodes with no value", "spec:\n  nodes: # c\n", "spec:\n  nodes: # c\n    - name: b\n      host: b.lan\n"],
    ["a flow spec", "spec: {suspend: true}\n", "spec: {suspend: true, nodes: [{name: b, host: b.lan}]}\n"],
    ["block text last", "spec:\n  x: |\n    t\n", "spec:\n  x: |\n    t\n  nodes:\n    - name: b\n      host: b.lan\n"],
  ])("with %s gains its first node", (_shape, before, after) => {
    expect(open(saved(HEAD + before)).with(b)).toBe(saved(HEAD + after));
  });

  it("changes a node, and keeps its comments", () => {
    const before = "spec:\n  nodes:\n    # above\n    - name: b # one\n      # two\n      host: b.lan # three\n";
    const edited = open(saved(`${HEAD}${before}    # below\n`)).with({ ...b, scopes: ["on"] });
    expect(edited).toBe(saved(`${HEAD}${before}      scopes: ["on"]\n    # below\n`));
  });
});

it.each([
  [
    "spec:\n  nodes:\n    - name: b\n      host: b-1\n    # of a\n    - name: a\n",
    "spec:\n  nodes:\n    # of a\n    - name: a\n",
  ],
  ["spec:\n  nodes:\n    - name: a\n    -\n      name: b\n", "spec:\n  nodes:\n    - name: a\n"],
  ["spec:\n  nodes: [{name: b}, {name: a}]\n", "spec:\n  nodes: [{name: a}]\n"],
  ["spec:\n  nodes: [{name: b}]\n", "spec:\n  nodes: []\n"],
])("removes a node from %j", (before, after) => {
  expect(open(HEAD + before).without("b")).toBe(HEAD + after);
});

it("changes, adds and removes the fields of a node where they are written", () => {
  const before =
    "    - name: b\n      cpu:   1 # c\n      memory:\n      scopes:\n      - x # s\n      ssh: {user: u, port: 2}\n";
  const after =
    "    - name: b\n      cpu:   500m # c\n      memory: 1Gi\n      scopes:\n      - x # s\n      - z\n      ssh: {user: u}\n";
  const entry = { name: "b", cpu: "500m", memory: "1Gi", scopes: ["x", "z"], ssh: { user: "u" } };
  expect(open(`${HEAD}spec:\n  nodes:\n${before}`).with(entry)).toBe(`${HEAD}spec:\n  nodes:\n${after}`);
});

it("makes any change to a node, in any layout", () => {
  const word = fc.constantFrom("a", "on", "1", "x, y", "SHA256:a+/", "a #b", "two\nlines\n");
  const words = fc.array(word, { maxLength: 3 });
  const ssh = fc.record({ user: word, hostKeys: words, jump: fc.record({ host: word }) }, { requiredKeys: ["user"] });
  const node = (name: string) =>
    fc
      .record({ name: fc.constant(name), cpu: word, scopes: words, ssh }, { requiredKeys: ["name"] })
      .map((entry) => JSON.parse(JSON.stringify(entry)));
  const layouts = fc.constantFrom(
    (value: unknown) => stringify(value, { version: "1.1" }),
    (value: unknown) => stringify(value, { version: "1.1", indent: 4, indentSeq: false }),
    (value: unknown) => stringify(value, { version: "1.1" }).replace(/^( *)(name|cpu|user):/gm, "$1# c\n\n$1$2:"),
    (value: unknown) => stringify(value, { version: "1.1", collectionStyle: "flow", lineWidth: 30 }),
    (value: unknown) => JSON.stringify(value, null, 2),
  );
  const property = fc.property(node("a"), node("b"), node("b"), node("c"), layouts, (a, before, after, c, write) => {
    const file = open(write({ ...open(HEAD).object, spec: { nodes: [a, before] } }));
    expect(open(file.with(after)).spec.nodes).toEqual([a, after]);
    expect(open(file.with(c)).spec.nodes).toEqual([a, before, c]);
    expect(open(file.without("a")).spec.nodes).toEqual([before]);
    expect(open(file.without("b")).spec.nodes).toEqual([a]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it("keeps JSON JSON, in a List too", () => {
  const claim = { apiVersion: "devenv.crossplane.io/v1alpha1", kind: "DevEnvironment", metadata: { name: "dev" } };
  const edited = open(JSON.stringify({ kind: "List", items: [{ kind: "Secret" }, claim] }, null, 2)).with(b);
  expect(JSON.parse(edited).items).toEqual([{ kind: "Secret" }, { ...claim, spec: { nodes: [b] } }]);
});

it.each([
  ["add to a list that an anchor shares", "spec:\n  nodes: &n [{name: a}]\nx: *n\n", (file: ClaimFile) => file.with(b)],
  [
    "change a node that another inherits from",
    "spec:\n  nodes:\n    - &a {name: a, cpu: 500m}\n    - {<<: *a, name: c}\n",
    (file: ClaimFile) => file.with({ name: "a", cpu: "750m" }),
  ],
  [
    "remove an anchor in use",
    "spec:\n  nodes:\n    - &a {name: a}\n    - {<<: *a, name: c}\n",
    (file: ClaimFile) => file.without("a"),
  ],
])("refuses to %s", (_what, text, edit) => {
  expect(() => edit(open(HEAD + text))).toThrow(expect.objectContaining({ reason: "FileNotEditable" }));
});

it("asks which of several environments is meant, and adds none beside them", () => {
  const text = `${HEAD}---\n${HEAD.replace("{name: dev}", "{name: other}")}`;
  expect(() => open(text)).toThrow("several environments in dev.yaml: dev, other");
  expect(() => open(withEnvironment(text, "dev.yaml", "typo"), "typo")).toThrow("name one of dev, other");
  expect(open(text, "other").name).toBe("other");
});

it("names the line of nodes that are no list", () => {
  expect(() => open(`${HEAD}spec:\n  nodes: {name: a}\n`)).toThrow("dev.yaml:5: spec.nodes is not valid");
});

describe("-f", () => {
  const scratch = useScratch();
  const options = { env: "dev", host: { name: "192.0.2.10", user: "root" }, wait: true, timeout: 0 };

  it("starts a valid file, and says how to make its Secret", async () => {
    scratch.standInSsh();
    const file = join(scratch.home, "new.yaml");
    await addToFile(file, "box", { ...options, identity: "my key" });
    const { environments, faults } = await load([file], {});
    expect(faults).toEqual([]);
    expect(environments[0]!.object.spec).toMatchObject({ nodes: [{ name: "box", ssh: { secretName: "dev-ssh" } }] });
    expect(scratch.stderr).toContain("create secret generic dev-ssh --from-file=ssh-privatekey='my key'");
  });

  it("names one Secret for all nodes, and no key of the user's", async () => {
    scratch.standInSsh();
    scratch.write(".ssh/id_ed25519", "mine");
    const file = join(scratch.home, "new.yaml");
    for (const node of ["a", "b"]) await addToFile(file, node, options);
    expect(readFileSync(file, "utf8").match(/secretName: .*/g)).toEqual(Array(2).fill("secretName: dev-ssh"));
    expect(scratch.stderr).not.toContain("id_ed25519");
  });

  const withNodes = (count: number) =>
    `${HEAD}spec:\n  ssh: {secretName: s}\n  nodes:\n${Array.from({ length: count }, (_, at) => `    - {name: n${at}, host: h}\n`).join("")}`;
  const namesIn = (file: string) =>
    new ClaimFile(readFileSync(file, "utf8"), file, {}).spec.nodes!.map(({ name }) => name).sort();

  it("lets only one of two take the last place, and still edits a node of a full file", async () => {
    scratch.standInSsh();
    const file = scratch.write("claim.yaml", withNodes(99));
    const results = await Promise.allSettled(["a", "b"].map((node) => addToFile(file, node, options)));
    expect(results.flatMap((each) => (each.status === "rejected" ? each.reason.problem : []))).toEqual([
      "An environment has at most 100 nodes, and this one is full",
    ]);
    await addToFile(file, "n0", { ...options, host: { name: "h" }, cpu: "1" });
    expect(namesIn(file)).toHaveLength(100);
  });

  it.each([undefined, withNodes(1)])("loses none of several edits at once (%#)", async (text) => {
    scratch.standInSsh();
    const file = text ? scratch.write("in/claim.yaml", text) : join(scratch.home, "claim.yaml");
    const adds = ["a", "b", "c"].map((node) => addToFile(file, node, options));
    await Promise.all([...adds, text && removeFromFile(file, "n0", options)]);
    expect(namesIn(file)).toEqual(["a", "b", "c"]);
    expect(existsSync(`${file}.devenv-lock`)).toBe(false);
  });

  it("names a lock that a killed command left", async () => {
    const file = scratch.write("claim.yaml", withNodes(1));
    utimesSync(scratch.write("claim.yaml.devenv-lock", ""), 0, 0);
    await expect(removeFromFile(file, "n0", options)).rejects.toThrow(/is locked.*delete \S+devenv-lock/);
    expect(namesIn(file)).toEqual(["n0"]);
  });

  it("writes through a link and keeps the mode, but not in a dry run", async () => {
    const text = `kind: Secret\nstringData: {password: hunter2}\n---\n${HEAD}spec:\n  nodes: [{name: a, host: a}]\n`;
    const [real, link] = [scratch.write("real.yaml", text), join(scratch.home, "link.yaml")];
    chmodSync(real, 0o664);
    symlinkSync(real, link);
    await removeFromFile(link, "a", { ...options, dryRun: true, output: "json" });
    expect(JSON.parse(scratch.stdout)).toMatchObject({ kind: "DevEnvironment", spec: { nodes: [] } });
    expect(scratch.stdout).not.toContain("hunter2");
    expect(readFileSync(real, "utf8")).toBe(text);

    await removeFromFile(link, "a", options);
    expect(readFileSync(real, "utf8")).toContain("nodes: []");
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o664]);
  });

  it("leaves a file that is not UTF-8 as it is", async () => {
    const bytes = Buffer.from(`# caf\xe9\n${HEAD}`, "latin1");
    const file = scratch.write("latin.yaml", bytes);
    await expect(addToFile(file, "box", options)).rejects.toThrow("not UTF-8");
    expect(readFileSync(file)).toEqual(bytes);
  });
});
