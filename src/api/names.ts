import { createHash } from "node:crypto";

const MAX_NAME_LENGTH = 63;
const HASH_LENGTH = 10;

/** JSON with sorted keys, because maps cross gRPC in no fixed order. */
function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  let text = "";
  if (Array.isArray(value)) {
    for (const item of value) text += `${canonical(item)},`;
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) text += `${key.length}:${key}${canonical(field)},`;
  }
  return `{${text}}`;
}

export const digest = (value: unknown): string =>
  // It starts with a letter, because some YAML readers take a hash such as 430e943485 for a number.
  `h${createHash("sha256").update(canonical(value)).digest("hex")}`.slice(0, HASH_LENGTH);

/** `name-<digest of value>`, with the name cut to fit. */
export const withDigest = (name: string, value: unknown): string =>
  `${name.slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1).replace(/[-.]+$/, "")}-${digest(value)}`;

const fitted = (name: string): string => (name.length <= MAX_NAME_LENGTH ? name : withDigest(name, name));

export const environmentId = (name: string, namespace: string): string => fitted(`${name}.${namespace}`);
export const nodeName = (node: string, id: string): string => fitted(`${node}.${id}`);
export const credentialsName = (workload: string): string => `${workload}-credentials`;
export const storageName = (workload: string, volume: { name: string; storage?: { claimName?: string } }): string =>
  volume.storage?.claimName ?? `${workload}-${volume.name}`;
export const marksName = (workload: string): string => `${workload}-volume-marks`;

/** The init container that checks the marks on a workload's volumes. */
export const VOLUME_CHECK = "devenv-check-volumes";

/** On a workload's pods and objects, with its name as the value. */
export const WORKLOAD_LABEL = "devenv.crossplane.io/workload";

/** `Retain` on what outlives its environment; `Delete` on a volume or login that does not. */
export const RECLAIM_LABEL = "devenv.crossplane.io/reclaim-policy";

/** The init container that makes stored data fit for a preset's server. */
export const PREPARE_DATA = "prepare-data";
