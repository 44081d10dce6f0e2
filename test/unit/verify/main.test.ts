// kind, k3d and Docker are recording stand-ins here.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { standInPrograms } from "../host/stand-in-programs.ts";

const root = join(import.meta.dirname, "../../..");
const OTHERS = Object.fromEntries(["kubectl", "ssh", "openssl", "helm", "crossplane", "npm"].map((name) => [name, ""]));

async function verify(tool: string, programs: Record<string, string>) {
  const { env, takeCalls, folder } = standInPrograms(programs);
  const options = { cwd: root, env, extendEnv: false, reject: false };
  const result = await execa(process.execPath, ["--import=tsx", "test/verify/main.ts", tool], options);
  return { ...result, calls: takeCalls().map((call) => call.join(" ")), files: readdirSync(folder) };
}

test("every missing tool is named at once, before anything is made", async () => {
  const { exitCode, stderr } = await verify("k3d", { ssh: "", openssl: "" });
  expect(exitCode).toBe(2);
  for (const tool of ["k3d", "kubectl", "Docker", "Helm", "Crossplane CLI"])
    expect(stderr).toContain(`${tool} is not on PATH`);
});

test("a run that fails removes its own cluster and files, and leaves kind's shared network", async () => {
  const kind = 'case $1 in create) echo "no memory" >&2; exit 1;; esac';
  const { exitCode, stdout, stderr, calls, files } = await verify("kind", { ...OTHERS, docker: "", kind });
  expect([exitCode, stdout]).toEqual([1, "FAIL"]);
  expect(stderr).toContain("no memory");
  const [name] = /--name=devenv-verify-\w+/.exec(calls.join())!;
  expect(calls.slice(-2)).toEqual([`kind create cluster ${name} --wait=5m`, `kind delete cluster ${name}`]);
  expect(files.join()).not.toContain("devenv-verify");
});
