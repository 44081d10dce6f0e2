import { cp, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { versions } from "../addresses.ts";
import { source } from "../paths.ts";
import { run, step, together } from "../process.ts";
import { cached } from "./cache.ts";
import { requirePrograms } from "./preflight.ts";

/** A folder with these conda-forge packages installed. */
export const condaPackages = (name: string, packages: string[]) =>
  cached({
    name,
    title: `Installing ${name} from conda-forge`,
    inputs: packages,
    async make(folder, destination) {
      requirePrograms("micromamba");
      await rmdir(folder);
      const place = ["--prefix", folder, "--relocate-prefix", destination];
      await run([
        "micromamba",
        "create",
        "-y",
        "-q",
        ...place,
        "--override-channels",
        "-c",
        "conda-forge",
        ...packages,
      ]);
    },
  });

export const condaTools = () =>
  condaPackages("tools", [
    ...["server", "node", "client"].map((part) => `kubernetes-${part}=${versions.kubernetes}`),
    `coredns=${versions.coredns}`,
    "etcd=3.4",
    "kubernetes-helm=4",
    "nodejs=24",
    "crane",
    "kustomize",
    "actionlint",
  ]);

const crossplaneModule = "github.com/crossplane/crossplane/v2";
const provisionerModule = "github.com/rancher/local-path-provisioner";

export const goBuild = {
  env: { GOTOOLCHAIN: "go1.27.3", CGO_ENABLED: "0" },
  flags: ["-trimpath", "-gcflags=all=-dwarf=false"],
  // Without its version, core judges every package that names one incompatible.
  linkFlags: `-s -w -X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=v${versions.crossplane}`,
};

interface GoRecipe {
  /** The folder of the go.mod that pins them, among the lab's sources. */
  pins: string;
  /** Each program's package, by its name. */
  programs: Record<string, string>;
  files?: { module: string; from: string; to: string }[];
  env?: Record<string, string>;
}

/** Each build uses every core, and later ones reuse the packages of earlier ones. */
const oneAtATime = pLimit(1);

/** A folder with Go programs in `bin`, and files from their modules. */
export const goPrograms = (name: string, recipe: GoRecipe) =>
  cached({
    name,
    inputs: [goBuild, recipe],
    sources: [`${recipe.pins}/go.mod`, `${recipe.pins}/go.sum`],
    make: (folder) =>
      oneAtATime(async () => {
        requirePrograms("go");
        const env = { ...goBuild.env, ...recipe.env, GOTMPDIR: dirname(folder) };
        const go = (...args: string[]) => run(["go", ...args], { cwd: source(recipe.pins), env });
        for (const [program, path] of Object.entries(recipe.programs)) {
          await step(`Compiling ${program}`, () =>
            go("build", ...goBuild.flags, "-ldflags", goBuild.linkFlags, "-o", join(folder, "bin", program), path),
          );
        }
        for (const { module, from, to } of recipe.files ?? []) {
          const { stdout: moduleFolder } = await go("list", "-m", "-f", "{{.Dir}}", module);
          await cp(join(moduleFolder, from), join(folder, to), { recursive: true });
        }
      }),
  });

export const containerdPrograms = Object.fromEntries(
  ["containerd", "containerd-shim-runc-v2", "ctr"].map((name) => [
    name,
    `github.com/containerd/containerd/v2/cmd/${name}`,
  ]),
);

/** The Go programs that every lab runs, and the charts, CRDs and manifests that belong to them. */
export const goTools = () =>
  goPrograms("go", {
    pins: "tools",
    programs: {
      "crossplane-core": `${crossplaneModule}/cmd/crossplane`,
      ...containerdPrograms,
      "local-path-provisioner": provisionerModule,
    },
    files: [
      { module: crossplaneModule, from: "cluster", to: "crossplane" },
      { module: provisionerModule, from: "deploy/local-path-storage.yaml", to: "local-path-storage.yaml" },
    ],
  });

/** The paths of the programs that the lab's laptop always has. */
export async function laptopTools() {
  const [conda, compose] = [await condaTools(), await condaPackages("compose", ["docker-compose=5"])];
  return {
    ...{ kubectl: join(conda, "bin/kubectl"), helm: join(conda, "bin/helm"), crane: join(conda, "bin/crane") },
    "docker-compose": join(compose, "bin/docker-compose"),
  };
}

/** The paths of the programs that only tests run. They need no lab. */
export async function testTools() {
  const programs = {
    crossplane: "github.com/crossplane/cli/v2/cmd/crossplane",
    "kubectl-kuttl": "github.com/kudobuilder/kuttl/cmd/kubectl-kuttl",
  };
  const [conda, go, forTests] = await together([
    condaTools(),
    goTools(),
    goPrograms("go-tests", { pins: "tools", programs }),
  ]);
  return {
    kustomize: join(conda, "bin/kustomize"),
    actionlint: join(conda, "bin/actionlint"),
    "crossplane-core": join(go, "bin/crossplane-core"),
    crossplane: join(forTests, "bin/crossplane"),
    "kubectl-kuttl": join(forTests, "bin/kubectl-kuttl"),
  };
}
