/** A CronJob's schedule, in the dialect that Kubernetes reads: five fields, with no `L`, `W`, `#` or Sunday as 7. */
import type { Format } from "./rule.ts";

const FIELDS = [
  { what: "minute", least: 0, most: 59, names: "" },
  { what: "hour", least: 0, most: 23, names: "" },
  { what: "day of the month", least: 1, most: 31, names: "" },
  { what: "month", least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { what: "day of the week", least: 0, most: 6, names: "sun mon tue wed thu fri sat" },
];

const SHORTHAND = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?(ms|s|m|h))+)$/;

function isRange(range: string, { least, most, names }: (typeof FIELDS)[number]): boolean {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(range);
  if (!match) return false;
  const [, from = String(least), to = from] = match;
  const valueOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : least + names.split(" ").indexOf(word.toLowerCase());
  return least <= valueOf(from) && valueOf(from) <= valueOf(to) && valueOf(to) <= most;
}

export const schedule: Format<string> = (text) => {
  if (text.includes("TZ")) return "give the time zone in timeZone";
  if (SHORTHAND.test(text)) return undefined;
  const parts = text.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return 'use five fields, as in "0 3 * * *", or a word such as @daily';
  const bad = FIELDS.find((field, index) => !parts[index]?.split(",").every((range) => isRange(range, field)));
  return bad && `give the ${bad.what} as *, or as numbers or ranges from ${bad.least} to ${bad.most}`;
};

export const timeZone: Format<string> = (name) => {
  const remedy = "use the name of a time zone, such as Europe/Paris or Etc/UTC";
  try {
    // Intl ignores case and takes offsets, where Go does neither.
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    if (known !== name && known.toLowerCase() === name.toLowerCase()) return `write ${known}`;
    return /^[A-Z]/.test(name) ? undefined : remedy;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return remedy;
  }
};
