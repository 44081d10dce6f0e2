import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

const SHARED = [".", "cluster", "files", "installation", "relay", "ssh", "tools"];
/** These register the commands, and load each when it runs. */
const ENTRY_POINTS = ["main.ts", "commands.ts"];
/** `up` is the other commands in a row. */
const ON_TOP = "up/";

it("has no command's folder imported by another command, or by a shared part", () => {
  const files = readdirSync("src/cli", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const crossings = files
    .filter((file) => !ENTRY_POINTS.includes(file) && !file.startsWith(ON_TOP))
    .flatMap((file) =>
      [...readFileSync(join("src/cli", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
        .map(([, path]) => dirname(join(dirname(file), path!)))
        .filter((folder) => !folder.startsWith("..") && folder !== dirname(file) && !SHARED.includes(folder))
        .map((folder) => `${file} imports from ${folder}`),
    );
  expect(crossings).toEqual([]);
});

it("has one YAML parser in the product", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  expect(files.filter((file) => readFileSync(join("src", file), "utf8").includes('from "yaml"'))).toEqual([]);
});
