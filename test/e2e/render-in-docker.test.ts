// `crossplane render` as the manual and the example workflow give it, with Crossplane in the laptop's Docker.
import { copyFile, mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { copyExample, editYaml, root } from "../gitops/example.ts";
import { versions } from "../lab/index.ts";
import { lab } from "./support/cluster.ts";

const [scratch, repository] = [await mkdtemp(join(tmpdir(), "devenv-render-")), await copyExample()];
afterAll(() => Promise.all([scratch, repository].map((folder) => rm(folder, { recursive: true }))));

beforeAll(async () => {
  // Docker's mirror serves only Docker Hub's names, so the image that `render` would pull is put in place.
  const image = `crossplane/crossplane:v${versions.crossplane}`;
  await lab.exec(["docker", "pull", image]);
  await lab.exec(["docker", "tag", image, "xpkg.crossplane.io/crossplane/crossplane:stable"]);
  // What `npm link` and the workflow's clone leave.
  await symlink(join(root, "dist/kubectl-devenv.js"), join(scratch, "kubectl-devenv"));
  await symlink(root, join(scratch, "devenv"));
});

/** Runs lines as GitHub runs a step, and ends the job that they leave in the background. */
const runLines = (lines: string, cwd: string) =>
  lab.exec(["bash", "-e", "-o", "pipefail", "-c", `trap 'kill %1; wait' EXIT\n${lines}`], {
    cwd,
    env: { PATH: [scratch, lab.tool(""), process.env.PATH].join(delimiter), RUNNER_TEMP: scratch },
  });

test("the commands in docs/gitops.md render a Claim", async () => {
  const page = await readFile(join(root, "docs/gitops.md"), "utf8");
  const blocks = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block!);
  for (const folder of ["apis", "examples"]) await symlink(join(root, folder), join(scratch, folder));
  await copyFile(join(root, "examples/three-hosts.yaml"), join(scratch, "claim.yaml"));
  const { stdout } = await runLines(
    blocks.find((block) => block.includes("crossplane render"))!,
    scratch,
  );
  expect(stdout.match(/^kind: NodeJoin$/gm)).toHaveLength(3);
});

test("the workflow's step validates and renders, and fails on a misspelt field", async () => {
  const { steps } = parse(await readFile(join(repository, ".github/workflows/ci.yaml"), "utf8")).jobs.test;
  const check = () =>
    runLines(steps.find(({ name }: { name?: string }) => name === "Render and validate").run, repository);
  expect((await check()).stdout.match(/is valid/g)).toHaveLength(4);
  expect(await readFile(join(repository, "rendered/pool/objects.yaml"), "utf8")).toContain("kind: NodeJoin");
  await editYaml(join(repository, "base/shop.yaml"), (shop) => shop.setIn(["spec", "suspnd"], true));
  await expect(check()).rejects.toThrow("rename it to suspend");
});
