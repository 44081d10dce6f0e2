/** Finding users' text in other text. */

/** A pattern that matches exactly this text. */
export const escaped = (literal: string): string => literal.replace(/[^\w]/g, "\\$&");

/** Gives a function that replaces each of these values, in any case, where it is not part of a longer word. */
export function masking(replacements: Iterable<readonly [value: string, instead: string]>): (text: string) => string {
  // A single character says nothing, and is found everywhere.
  const known = new Map(
    [...replacements].flatMap(([value, to]) => (value.length > 1 ? [[value.toLowerCase(), to]] : [])),
  );
  if (known.size === 0) return (text) => text;
  const longestFirst = [...known.keys()].sort((a, b) => b.length - a.length);
  const asWord = (value: string): string =>
    (/^[a-z\d]/.test(value) ? "(?<![a-z\\d])" : "") + escaped(value) + (/[a-z\d]$/.test(value) ? "(?![a-z\\d])" : "");
  const pattern = new RegExp(longestFirst.map(asWord).join("|"), "gi");
  return (text) => text.replace(pattern, (found) => known.get(found.toLowerCase()) ?? "…");
}
