import { expect, it } from "vitest";
import type { WipeOptions } from "../../../src/cli/commands.ts";
import { keysToRemove, parseKeys, parseRemains, planWipe, wipeHost } from "../../../src/cli/wipe/wipe.ts";
import type { Shell } from "../../../src/host/shell.ts";
import { answering, useScratch } from "./support.ts";

const scratch = useScratch();
const LISTING = `container a running box.dev.alice-c1
container b exited box.dev.bob-c1
volume a-var disposable box.dev.alice-c1
volume a-data data box.dev.alice-c1
volume b-data disposable box.dev.bob-c1
image agent:1 used
image agent:0 unused
`;

it.each([
  [{}, "a b a-var b-data agent:1 agent:0", "a-data"],
  [{ deleteData: true }, "a b a-var a-data b-data agent:1 agent:0", ""],
  [{ node: "box.dev.alice" }, "a a-var agent:0", "a-data"],
  [{ node: "box.dev.bob-c1", deleteData: true }, "b b-data agent:0", ""],
])("plans %j", (options, remove, keep) => {
  const plan = planWipe(parseRemains(LISTING), "nuc", options);
  expect([plan.remove, plan.keep].map((list) => list.map(({ name }) => name).join(" "))).toEqual([remove, keep]);
});

it.each([
  ["box", "more than one node box"],
  ["bo", "no node bo"],
])("refuses --node %s", (node, problem) => {
  expect(() => planWipe(parseRemains(LISTING), "nuc", { node })).toThrow(problem);
});

/** The changes asked of a stand-in host. */
async function changes(options: WipeOptions, ...answers: string[]) {
  const calls: string[] = [];
  const shell: Shell = {
    host: "nuc",
    async run(script, args) {
      if (args.length > 1) calls.push(args.join(" ").trim());
      return { code: 0, stdout: script === "wipe" ? LISTING : "", stderr: "" };
    },
  };
  await wipeHost(shell, options, answering(...answers)).catch((error: Error) => calls.push(error.message));
  return calls;
}

it("removes nothing without consent, or in a dry run", async () => {
  expect(await changes({}, "n")).toEqual(["Nothing was removed."]);
  expect(await changes({ dryRun: true, yes: true })).toEqual([]);
  expect(scratch.stdout).toContain("keep    volume a-data (holds stored data)");
});

it("removes by each node's own label, and data only when told to", async () => {
  const label = "devenv.crossplane.io/node";
  expect((await changes({}, "y")).slice(0, 2)).toEqual([
    `${label}=box.dev.alice-c1 Retain`,
    `${label}=box.dev.bob-c1 Retain`,
  ]);
  expect(await changes({ yes: true, deleteData: true, node: "box.dev.alice" })).toEqual([
    `${label}=box.dev.alice-c1 Delete`,
    `${label} --remove-images`,
  ]);
});

it.each([
  [{}, "", "dev.alice dev.bob"],
  [{ node: "box.dev.alice" }, "", "dev.alice"],
  [{ node: "box.dev.alice" }, "container c running twin.dev.alice-c1", ""],
])("with %j beside %j, removes the keys of %j", (options, more, environments) => {
  const listing = `key root dev.alice ssh-ed25519 AAAA\nkey dev dev.bob ssh-ed25519 BBBB\n${LISTING}${more}`;
  const keys = keysToRemove(parseKeys(listing), parseRemains(listing), "nuc", options);
  expect(keys.map(({ environment }) => environment).join(" ")).toBe(environments);
});
