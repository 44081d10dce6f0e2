// Bundles the CLI and the programs that run in images. Usage: npm run build [-- NAME...]
import { cp, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build, type BuildOptions } from "esbuild";
import { BUNDLE_OPTIONS } from "./bundle-options.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const CHUNK_PREFIX = "cli-";

const common = { ...BUNDLE_OPTIONS, absWorkingDir: root, outdir: dist, write: false } satisfies BuildOptions;

async function bundle(
  name: string,
  options: Pick<BuildOptions, "entryNames" | "splitting" | "chunkNames">,
): Promise<string[]> {
  const { outputFiles } = await build({ ...common, ...options, entryPoints: [`src/${name}/main.ts`] });
  for (const { path, contents, text } of outputFiles) {
    await writeFile(path, contents, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return outputFiles.map(({ path }) => basename(path));
}

async function copyHostScripts(): Promise<void> {
  await rm(join(dist, "scripts"), { recursive: true, force: true });
  await cp(join(root, "src/host/scripts"), join(dist, "scripts"), { recursive: true });
}

async function bundleCli(): Promise<void> {
  // Chunks lie beside the entry, so that every one of them finds `scripts/` and the package's root the same way.
  const written = await bundle("cli", {
    entryNames: "kubectl-devenv",
    splitting: true,
    chunkNames: `${CHUNK_PREFIX}[hash]`,
  });
  const stale = (await readdir(dist)).filter((file) => file.startsWith(CHUNK_PREFIX) && !written.includes(file));
  await Promise.all(stale.map((file) => rm(join(dist, file))));
}

const targets = new Map<string, () => Promise<unknown>>([
  ["cli", bundleCli],
  ["scripts", copyHostScripts],
  ["stop-pods", () => bundle("agent/stop-pods", { entryNames: "stop-pods" })],
  ...["function", "provider", "gateway", "relay", "copier", "agent"].map(
    (name) => [name, () => bundle(name, { entryNames: name })] as const,
  ),
]);

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !targets.has(name));
if (unknown.length > 0) {
  console.error(`Cannot build ${unknown.join(", ")}. Choose from ${[...targets.keys()].join(", ")}.`);
  process.exit(2);
}

await mkdir(dist, { recursive: true });
for (const [name, run] of targets) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  try {
    await run();
  } catch (error) {
    console.error(`Cannot build ${name}: ${String(error).split("\n", 1).join()}`);
    process.exitCode = 1;
  }
}
