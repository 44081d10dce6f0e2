import { toJson, toYaml } from "../output.ts";
import { diff, formatChanges } from "./diff.ts";
import { load, noEnvironment, type Loaded, type LoadOptions } from "./load.ts";
import { render } from "./render.ts";

export interface OfflineOptions extends LoadOptions {
  readonly output?: "yaml" | "json";
  readonly firstPass?: boolean;
  readonly exitCode?: boolean;
}

const MAX_FAULTS_SHOWN = 50;

/** Prints every mistake, and says whether there was none. */
function isClean(...inputs: Loaded[]): boolean {
  const faults = inputs.flatMap((loaded) => loaded.faults);
  for (const { message } of faults.slice(0, MAX_FAULTS_SHOWN)) process.stderr.write(`error: ${message}\n`);
  if (faults.length > MAX_FAULTS_SHOWN) process.stderr.write(`and ${faults.length - MAX_FAULTS_SHOWN} more\n`);
  if (faults.length > 0) process.exitCode = 1;
  return faults.length === 0;
}

export async function renderFiles(paths: string[], options: OfflineOptions): Promise<void> {
  const loaded = await load(paths, options);
  if (!isClean(loaded)) return;
  if (loaded.environments.length === 0) throw noEnvironment(paths);
  const items = render(loaded, options.firstPass);
  process.stdout.write(
    options.output === "json"
      ? toJson({ apiVersion: "v1", kind: "List", items })
      : items.map((item) => `---\n${toYaml(item)}`).join(""),
  );
}

export async function validateFiles(paths: string[], options: OfflineOptions): Promise<void> {
  const loaded = await load(paths, options);
  for (const { location, id } of loaded.environments) process.stdout.write(`${location}: ${id} is valid\n`);
  if (isClean(loaded) && loaded.environments.length === 0) throw noEnvironment(paths);
}

export async function diffFiles(oldPath: string, newPath: string, options: OfflineOptions): Promise<void> {
  const [before, after] = [await load([oldPath], options), await load([newPath], options)];
  if (!isClean(before, after)) return;
  // One side may be empty, for an environment that is new or is being deleted.
  if (before.environments.length + after.environments.length === 0) throw noEnvironment([oldPath, newPath]);
  const changes = diff(render(before), render(after));
  const format = options.output ? { json: toJson, yaml: toYaml }[options.output] : formatChanges;
  process.stdout.write(format(changes));
  if (options.exitCode && changes.length > 0) process.exitCode = 1;
}
