/** Whether the cluster can store the Claim and its XR, each of which holds the whole spec. */
import type { EnvironmentSpec } from "../../api/environment.ts";
import type { Refusal } from "./refusal.ts";

const KIB = 1024;
/** etcd's limit for one write, unless its administrator has raised it. */
const MAX_STORED_BYTES = 1536 * KIB;
/** What is stored beside the spec: metadata, and for each entry its status, field managers and references. */
const OVERHEAD = { fixed: 32 * KIB, perEntry: KIB };

/** As Go writes JSON, with six bytes for each of `<`, `>` and `&`. */
function storedBytes(value: unknown): number {
  const json = JSON.stringify(value);
  return Buffer.byteLength(json) + 5 * (json.length - json.replace(/[<>&]/g, "").length);
}

export function checkStoredSize(spec: EnvironmentSpec): Refusal[] {
  const entries = (["nodes", "workloads", "manifests"] as const).flatMap((list) =>
    (spec[list] ?? []).map((entry, index) => ({ entry, path: ["spec", list, index] })),
  );
  const size = storedBytes(spec) + OVERHEAD.fixed + entries.length * OVERHEAD.perEntry;
  if (size <= MAX_STORED_BYTES) return [];
  const [largest] = entries
    .map(({ entry, path }) => ({ path, bytes: storedBytes(entry) }))
    .sort((a, b) => b.bytes - a.bytes);
  const total = `${Math.ceil(size / KIB)} KiB with its status, and the cluster stores at most ${MAX_STORED_BYTES / KIB} KiB`;
  return [
    {
      reason: "EnvironmentTooLarge",
      path: largest?.path ?? ["spec"],
      problem: `is the largest part of an environment that is too large: it takes about ${total}`,
      remedy: "apply large ConfigMaps separately, or split the environment in two with nodesFrom",
    },
  ];
}
