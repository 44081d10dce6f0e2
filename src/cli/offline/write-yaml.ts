// The same text as `toYaml`, which took a quarter of `render` to judge the same few strings again and again. Here it
// writes each scalar once, and only the indentation is ours.
import { isRecord } from "../../compose/objects.ts";
import { toYaml } from "../output.ts";

/** Names and paths that no version of YAML takes for anything but text. */
const PLAIN = /^(?!(y|n|yes|no|on|off|true|false|null)$|e-?\d+$)[a-z][-\w./]*$/i;

/** How `toYaml` writes such a string depends on where it stands: it is folded, long for a key, or like a marker. */
const DEPENDS_ON_PLACE = /\n|^(%|---|\.\.\.|<<$)/m;
const MAX_KEY_LENGTH = 1000;

/** Each value as a document of one stream. */
export function toYamlDocuments(values: readonly object[]): string {
  const scalars = new Map<unknown, string>();
  let sure = true;

  function scalar(value: unknown): string {
    if (typeof value === "string" && DEPENDS_ON_PLACE.test(value)) sure = false;
    if (typeof value === "string" && PLAIN.test(value)) return value;
    // A Map takes -0 for 0.
    if (Object.is(value, -0)) sure = false;
    else if (!scalars.has(value)) scalars.set(value, toYaml(value).slice(0, -1));
    return scalars.get(value) ?? "";
  }

  /** `lead` comes before a value on the line of its key or dash, and `opening` before a block. */
  function write(value: unknown, indent: string, lead: string, opening: string): string {
    const inner = `${indent}  `;
    const lines: string[] = [];
    if (Array.isArray(value)) {
      for (const item of value) lines.push(`-${write(item ?? null, inner, " ", " ")}`);
    } else if (isRecord(value)) {
      for (const key of Object.keys(value)) {
        if (value[key] === undefined) continue;
        const name = scalar(key);
        if (name.length > MAX_KEY_LENGTH) sure = false;
        lines.push(`${name}:${write(value[key], inner, " ", `\n${inner}`)}`);
      }
    } else return lead + scalar(value);
    return lines.length > 0 ? opening + lines.join(`\n${indent}`) : lead + (Array.isArray(value) ? "[]" : "{}");
  }

  return values
    .map((value) => {
      sure = true;
      const text = write(value, "", "", "");
      return `---\n${sure ? `${text}\n` : toYaml(value)}`;
    })
    .join("");
}
