// The script that pods run, with stand-ins for the two programs that read and write an extended attribute.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { CHECK_VOLUMES } from "../../../src/compose/volumes/check-volumes.generated.ts";

interface Folder {
  holds?: string[];
  mark?: string;
  attributes?: false;
}

function check(expected: string, { holds = [], mark, attributes }: Folder) {
  const root = mkdtempSync(join(tmpdir(), "devenv-marks-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const program = (name: string, code: string) =>
    writeFileSync(join(root, name), `#!/bin/sh\n${attributes === false ? "exit 1" : code}\n`, { mode: 0o755 });
  program("getfattr", 'value=$(cat "$3.mark") && echo "$2=\\"$value\\""');
  program("setfattr", 'printf %s "$4" >"$5.mark"');
  for (const path of ["", ...holds]) mkdirSync(join(root, "data", path));
  if (mark) writeFileSync(join(root, "data.mark"), mark);
  const args = [root, join(root, "report"), "data", "ours", `${expected}:token`];
  const { status } = spawnSync("sh", ["-c", CHECK_VOLUMES, "check", ...args], {
    env: { PATH: `${root}:${process.env.PATH}` },
  });
  expect(readdirSync(join(root, "data"))).toEqual(holds);
  return [status, readFileSync(join(root, "report"), "utf8")];
}

it.each<[string, Folder, number, string]>([
  ["new", {}, 0, "marked"],
  ["marked", { mark: "ours" }, 0, "marked"],
  ["marked", {}, 1, "missing"],
  ["marked", { holds: ["pgdata"] }, 1, "missing"],
  ["marked", { holds: ["pgdata"], mark: "theirs" }, 1, "missing"],
  ["filled", { holds: [".hidden"] }, 0, "marked"],
  ["filled", { mark: "ours" }, 0, "marked"],
  ["filled", { holds: ["lost+found"] }, 1, "missing"],
  ["pending", {}, 1, "pending"],
  ["new", { attributes: false }, 0, "new"],
  ["new", { attributes: false, holds: ["pgdata"] }, 0, "filled"],
  ["filled", { attributes: false }, 1, "missing"],
])("expecting %s of %j exits with %i and reports %s", (expected, folder, status, found) => {
  expect(check(expected, folder)).toEqual([status, `data ${found}:token\n`]);
});

it("holds nothing that the kubelet would expand", () => {
  expect(CHECK_VOLUMES).not.toMatch(/\$\$|\$\(RECORD/);
});
