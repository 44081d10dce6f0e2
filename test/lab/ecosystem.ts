/** Other projects' programs that only the long tests and the benchmarks run. Each is compiled when first needed. */
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { image, layer } from "./images/layers.ts";
import { push } from "./images/oci.ts";
import { run } from "./process.ts";
import { cached } from "./setup/cache.ts";
import { condaPackages, goPrograms } from "./setup/tools.ts";

/** Long enough to compile the largest of them on two cores. */
export const COMPILE_MS = 60 * 60_000;

const KYVERNO = "github.com/kyverno/kyverno";
/** Each image's program. */
const KYVERNO_IMAGES = {
  kyverno: "kyverno",
  kyvernopre: "kyverno-init",
  "background-controller": "background-controller",
  "cleanup-controller": "cleanup-controller",
  "reports-controller": "reports-controller",
  "readiness-checker": "readiness-checker",
};

export const compileKyverno = () =>
  goPrograms("go-kyverno", {
    pins: "kyverno",
    programs: Object.fromEntries(
      Object.entries(KYVERNO_IMAGES).map(([name, main]) => [name, `${KYVERNO}/cmd/${main}`]),
    ),
    files: [
      { module: KYVERNO, from: "charts/kyverno", to: "chart" },
      { module: "github.com/kyverno/api", from: "charts/kyverno-api", to: "api-chart" },
    ],
  });

/** As it is published, but for two optional charts that come from other repositories and are off by default. */
const kyvernoChart = (compiled: string) =>
  cached({
    name: "kyverno-chart",
    inputs: compiled,
    async make(folder) {
      await cp(join(compiled, "chart"), folder, { recursive: true });
      await run(["chmod", "-R", "u+w", folder]);
      await cp(join(compiled, "api-chart"), join(folder, "charts/kyverno-api"), { recursive: true });
      const chart = parseDocument(await readFile(join(folder, "Chart.yaml"), "utf8"));
      const dependencies = chart.get("dependencies") as YAMLSeq<YAMLMap<string, string>>;
      dependencies.items = dependencies.items.filter((each) => !String(each.get("name")).includes("reports"));
      // The module's copy of this one is not stamped with its version.
      dependencies.items.find((each) => each.get("name") === "kyverno-api")!.set("version", "*");
      await writeFile(join(folder, "Chart.yaml"), String(chart));
    },
  });

const pushProgram = async (reference: string, name: string, folder: string) =>
  push(
    reference,
    await image([layer(name, { copies: { [`bin/${name}`]: join(folder, "bin", name) }, scratch: ["tmp"] })], {
      Entrypoint: [`/bin/${name}`],
      User: "65532",
    }),
  );

/** Pushes Kyverno's images to the lab's registry, and gives its chart's folder. */
export async function provideKyverno() {
  const compiled = await compileKyverno();
  const chart = await kyvernoChart(compiled);
  const version = parseDocument(await readFile(join(chart, "Chart.yaml"), "utf8")).get("appVersion") as string;
  for (const name of Object.keys(KYVERNO_IMAGES)) await pushProgram(`kyverno/${name}:${version}`, name, compiled);
  return chart;
}

const PROVIDER = "github.com/crossplane-contrib/provider-kubernetes";

export const compileProviderKubernetes = () =>
  goPrograms("go-provider-kubernetes", {
    pins: "provider-kubernetes",
    programs: { "provider-kubernetes": `${PROVIDER}/cmd/provider` },
    files: [{ module: PROVIDER, from: "package", to: "package" }],
  });

/** Pushes its runtime image under this name, and gives the folder of its package's files. */
export async function provideProviderKubernetes(runtime: string) {
  const compiled = await compileProviderKubernetes();
  await pushProgram(runtime, "provider-kubernetes", compiled);
  return join(compiled, "package");
}

/** The program, and the folder from which it can install the Kubernetes provider. */
export async function openTofu() {
  const folder = await condaPackages("opentofu", ["opentofu=1.11", "terraform-provider-kubernetes=3.1"]);
  return { tofu: join(folder, "bin/tofu"), plugins: join(folder, "plugins") };
}
