import { CORE_SCHEMA, load } from "js-yaml";

/** The fields of the YAML that another program keeps in a ConfigMap. Null if it is absent or broken. */
export function configFields(text = ""): Record<string, unknown> | null {
  try {
    return (load(text, { schema: CORE_SCHEMA, json: true }) ?? null) as Record<string, unknown> | null;
  } catch {
    return null;
  }
}
