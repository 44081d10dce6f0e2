// The FieldsV1 sets in which an API server records who wrote what.
import { isRecord } from "../../../src/compose/objects.ts";

/** Lists whose entries are owned one by one, with the fields that may name an entry. Other lists are owned whole. */
const LIST_KEYS: Record<string, string[]> = {
  conditions: ["type"],
  containers: ["name"],
  env: ["name"],
  ports: ["containerPort", "port", "protocol"],
  volumeMounts: ["mountPath"],
  volumes: ["name"],
};
const ATOMIC = new Set(["selector", "nodeSelector", "secretKeyRef", "claimRef"]);

export function fieldsOf(value: unknown, name = ""): object {
  if (isRecord(value) && !ATOMIC.has(name)) {
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [`f:${key}`, fieldsOf(field, key)]));
  }
  if (!Array.isArray(value)) return {};
  if (name === "ownerReferences") return Object.fromEntries(value.map(({ uid }) => [`k:{"uid":"${uid}"}`, {}]));
  const keys = LIST_KEYS[name];
  if (!keys) return {};
  return Object.fromEntries(value.map((item) => [`k:${JSON.stringify(item, keys)}`, { ".": {}, ...fieldsOf(item) }]));
}
