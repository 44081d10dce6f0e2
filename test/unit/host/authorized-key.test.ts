// The script that edits authorized_keys, in a real shell and a scratch home.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test } from "vitest";
import { authorizedLine, generateKey } from "../../../src/host/environment-key.ts";
import { commandLine, preamble } from "../../../src/host/script-call.ts";
import { scriptText } from "../../../src/host/shell.ts";
import { ecdsaKey, openSsh } from "./fixtures.ts";

const lineFor = (environment: string) => authorizedLine({ privateKey: generateKey(environment) })!;
const [shop, blog] = [lineFor("shop.alice"), lineFor("blog.alice")];
let home: string;
let file: string;

beforeEach(() => {
  home = fs.mkdtempSync(join(tmpdir(), "devenv-keys-"));
  file = join(home, ".ssh/authorized_keys");
});
afterEach(() => fs.rmSync(home, { recursive: true }));

const env = () => ({ PATH: process.env.PATH, HOME: home });
const call = (...args: string[]) => preamble(scriptText("authorized-key"), args);
const run = (input: string, first = "") =>
  spawnSync("sh", ["-c", first + commandLine("none")], { env: env(), input }).status;
const add = (line: string) => expect(run(`${call("add", line)}keep\n`)).toBe(0);
const remove = (line: string) => expect(run(call("remove", line))).toBe(0);
const everything = () => fs.readdirSync(home, { recursive: true }).sort();

function given(content: string | Uint8Array, mode = 0o600) {
  fs.mkdirSync(join(home, ".ssh"), { recursive: true });
  fs.writeFileSync(file, content, { mode });
}

test("only a key that we made has a line", () => {
  expect(authorizedLine({ privateKey: openSsh(ecdsaKey()) })).toBeUndefined();
  expect(authorizedLine({ privateKey: "junk" })).toBeUndefined();
  expect(shop).toMatch(/^ssh-ed25519 \S{68} crossplane-devenv:shop\.alice$/);
});

test("any file is byte for byte what it was", () => {
  const bytes = fc.array(fc.constantFrom(0, 10, 13, 32, 35, 97, 0xe9, 0xff)).map((each) => Buffer.from(each));
  fc.assert(
    fc.property(bytes, (content) => {
      given(content);
      add(shop);
      add(shop);
      expect(fs.readFileSync(file)).toEqual(Buffer.concat([Buffer.from(`${shop}\n`), content]));
      remove(shop);
      expect(fs.readFileSync(file)).toEqual(content);
    }),
    { seed: 1, numRuns: 12, examples: [[Buffer.alloc(0)], [Buffer.from("ssh-rsa AAAA no-newline")]] },
  );
});

test.each([[[]], [[".ssh"]]])("what was created goes with the last key, whichever that is (%j)", (before) => {
  for (const folder of before) fs.mkdirSync(join(home, folder));
  for (const order of [
    [shop, blog],
    [blog, shop],
  ]) {
    [shop, blog].forEach(add);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    order.forEach(remove);
    expect(everything()).toEqual(before);
  }
});

test("lines that others add meanwhile stay", () => {
  add(shop);
  fs.writeFileSync(file, `above\n${fs.readFileSync(file, "utf8")}below`);
  remove(shop);
  expect(fs.readFileSync(file, "utf8")).toBe("above\nbelow");
});

test("a link and a mode stay", () => {
  given("theirs\n", 0o444);
  fs.renameSync(file, join(home, "real"));
  fs.symlinkSync("../real", file);
  add(shop);
  expect(fs.readFileSync(join(home, "real"), "utf8")).toContain(shop);
  remove(shop);
  expect([fs.readlinkSync(file), fs.statSync(file).mode & 0o777]).toEqual(["../real", 0o444]);
});

test("a write that does not fit changes nothing", () => {
  given("x".repeat(500));
  expect(run(`${call("add", shop)}keep\n`, "ulimit -f 1; ")).not.toBe(0);
  expect([fs.readFileSync(file, "utf8"), everything()]).toEqual(["x".repeat(500), [".ssh", ".ssh/authorized_keys"]]);
});

test("a key that is not confirmed is taken out again, unless it was there before", () => {
  run(call("add", shop));
  expect(everything()).toEqual([]);
  add(shop);
  run(call("add", shop));
  expect(fs.readFileSync(file, "utf8")).toContain(shop);
});

test.skipIf(spawnSync("flock", ["-V"]).error)("of several keys added at once, none is lost", async () => {
  const lines = ["a", "b", "c", "d", "e", "f"].map(lineFor);
  const children = lines.map((line) => {
    const child = spawn("sh", ["-c", commandLine("none")], { env: env() });
    child.stdin.end(`${call("add", line)}keep\n`);
    return once(child, "exit");
  });
  await Promise.all(children);
  expect(fs.readFileSync(file, "utf8").trim().split("\n").sort()).toEqual(
    lines.map((line) => `${line} created=folder`).sort(),
  );
});
