// kind and Docker are recording stand-ins here. test/kind runs the real ones.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { standInPrograms } from "../host/stand-in-programs.ts";

const root = join(import.meta.dirname, "../../..");

async function demo(flags: string[], programs: Record<string, string>) {
  const { env, takeCalls, folder } = standInPrograms({ npm: "", "ssh-keygen": "", ...programs });
  const options = { cwd: root, env, extendEnv: false, reject: false };
  const result = await execa(process.execPath, ["--import=tsx", "test/demo/main.ts", ...flags], options);
  return { ...result, calls: takeCalls().map((call) => call.join(" ")), files: readdirSync(folder) };
}

test("a Docker that is asked for and does not answer is named, before anything is made", async () => {
  const { exitCode, stderr, calls } = await demo(["--cluster=kind"], { docker: '[ "$1" != version ]' });
  expect([exitCode, calls.length]).toEqual([1, 2]);
  expect(stderr).toContain("Docker's daemon does not answer. To fix: start Docker");
});

test("a run that fails removes its own cluster, image and files, and leaves kind's shared network", async () => {
  const kind = 'case $1 in create) echo "no memory" >&2; exit 1;; esac';
  const { exitCode, stdout, stderr, calls, files } = await demo([], { docker: "", kind });
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/makes a kind cluster.*It takes about/);
  expect(stderr).toContain("no memory");
  const [name] = /devenv-demo-\w+/.exec(calls.join())!;
  expect(calls.slice(-2)).toEqual([`kind delete cluster --name=${name}`, `docker rmi ${name}`]);
  expect(files.join()).not.toContain("devenv-demo");
});
