/** `render`, `validate` and `diff`. */
import { compose, type ComposeInput } from "../../compose/compose.ts";
import { keyOf, type KubeObject, sortedBy } from "../../compose/objects.ts";
import { lookupKey } from "../../compose/plan.ts";
import { type FileOptions, load, type Loaded, type LoadedEnvironment, noEnvironment } from "../files/load.ts";
import { serialize, toYaml } from "../output.ts";
import { diff, formatChanges } from "./diff.ts";

const lookupOf = ({ apiVersion, kind, metadata }: KubeObject): string => lookupKey({ apiVersion, kind, ...metadata });

function objectsOf(
  { composite, environment }: LoadedEnvironment,
  { policy, environments }: Loaded,
  firstPass: boolean,
): KubeObject[] {
  // The cluster is empty, but for the other environments given, which may lend their nodes.
  const lenders = new Map(firstPass ? [] : environments.map(({ object }) => [lookupOf(object), [object]]));
  const input: ComposeInput = {
    composite,
    policy,
    admission: { environment, refusals: [] },
    observed: new Map(),
    found: { get: (key) => lenders.get(key) ?? [] },
    servedKinds: { get: () => false },
    assumeReady: !firstPass,
    now: new Date(),
  };
  return sortedBy(
    [...compose(input).desired.values()].map(({ object }) => object),
    keyOf,
  );
}

/** The objects once everything is ready, or with `firstPass` those that Crossplane would apply first. */
const render = (loaded: Loaded, firstPass = false): KubeObject[] =>
  loaded.environments.flatMap((environment) => objectsOf(environment, loaded, firstPass));

export interface OfflineOptions extends FileOptions {
  readonly output?: "yaml" | "json";
  readonly firstPass?: boolean;
  readonly exitCode?: boolean;
}

const MAX_FAULTS_SHOWN = 50;

/** Prints the mistakes in the files. True if there are none. */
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
      ? serialize({ apiVersion: "v1", kind: "List", items }, "json")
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
  process.stdout.write(options.output ? serialize(changes, options.output) : formatChanges(changes));
  if (options.exitCode && changes.length > 0) process.exitCode = 1;
}
