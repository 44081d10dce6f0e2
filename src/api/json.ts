import type * as z from "zod";

/** Reads JSON that someone else may have edited. Undefined if it is not JSON, or does not fit the schema. */
export function readJson<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  try {
    return schema.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}
