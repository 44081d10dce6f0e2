/** Remembers where `up` put a folder's project, so that other commands find it from that folder. */
import { createHash } from "node:crypto";
import { mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import * as z from "zod";
import { connectKube } from "../../kube/connect.ts";
import type { ClusterOptions } from "../options.ts";
import { say } from "../output.ts";
import { type Cluster, withCluster } from "./environments.ts";

const placeSchema = z.object({
  kubeconfig: z.string().optional(),
  context: z.string(),
  namespace: z.string(),
  name: z.string(),
});
export type Place = z.infer<typeof placeSchema>;

export const stateFile = (name: string): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "crossplane-devenv", name);

export async function writeState(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
}

const fileFor = (folder: string): string => stateFile(`${createHash("sha256").update(folder).digest("hex")}.json`);

async function readPlace(folder: string): Promise<Place | undefined> {
  try {
    return placeSchema.parse(JSON.parse(await readFile(fileFor(folder), "utf8")));
  } catch {
    return undefined;
  }
}

export async function rememberPlace(folder: string, place: Place): Promise<void> {
  const real = await realpath(folder);
  const text = JSON.stringify(placeSchema.parse(place));
  if (JSON.stringify(await readPlace(real)) !== text) await writeState(fileFor(real), text);
}

export function hasContext(kubeconfig: string | undefined, context: string): boolean {
  try {
    connectKube({ kubeconfig, context }).close();
    return true;
  } catch {
    return false;
  }
}

const nearestPlace = async (folder: string): Promise<Place | undefined> =>
  (await readPlace(folder)) ?? (folder === dirname(folder) ? undefined : nearestPlace(dirname(folder)));

/** The place of the project that this folder is in, or of the one in `exactly`. None if a flag points elsewhere or its context is gone. */
export async function placeHere(options: ClusterOptions, exactly?: string): Promise<Place | undefined> {
  const place = await (exactly === undefined ? nearestPlace(process.cwd()) : readPlace(await realpath(exactly)));
  const { context = place?.context, namespace = place?.namespace, kubeconfig = place?.kubeconfig } = options;
  if (!place || context !== place.context || namespace !== place.namespace) return undefined;
  return hasContext(kubeconfig, place.context) ? { ...place, kubeconfig } : undefined;
}

/** As `withCluster`, for a command that works on an environment. `name` is that of this folder's, if it has one. */
export async function withProject<T>(
  options: ClusterOptions,
  command: (cluster: Cluster, name?: string) => Promise<T>,
): Promise<T> {
  const place = await placeHere(options);
  if (place && !options.namespace) say(`This folder's project is in ${place.context}, namespace ${place.namespace}.`);
  return withCluster(place ?? options, (cluster) => command(cluster, place?.name));
}
