/** The formats of names, numbers, paths and schedules in Kubernetes' fields. */
import { isIP } from "node:net";
import { toNumber, type Quantity } from "../../api/quantity.ts";
import { DNS_LABEL, LABEL_VALUE } from "../../api/scalars.ts";
import { likelyName } from "../../api/validate.ts";
import type { Format } from "./rule.ts";

export const pattern =
  (form: RegExp, maxLength: number, remedy: string): Format<string> =>
  (text) =>
    text.length > maxLength ? `use at most ${maxLength} characters` : form.test(text) ? undefined : remedy;

export const between =
  (least: number, most: number): Format<number> =>
  (value) =>
    value >= least && value <= most ? undefined : `use a number from ${least} to ${most}`;

export const atLeast =
  (least: number): Format<number> =>
  (value) =>
    value >= least ? undefined : `use at least ${least}`;

export const oneOf =
  (...choices: string[]): Format<string> =>
  (text) =>
    choices.includes(text) ? undefined : `use ${likelyName(text, choices) ?? `one of ${choices.join(", ")}`}`;

export const notNegative = atLeast(0);
export const positive = atLeast(1);
export const port = between(1, 65535);
/** For a field in which 0 means unset. */
export const optionalPort: Format<number> = (value) => (value === 0 ? undefined : port(value));

export const dnsLabel = pattern(...DNS_LABEL);
export const labelValue = pattern(...LABEL_VALUE);

export const serviceName = pattern(
  /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', with no dots, starting with a letter and ending with a letter or digit",
);

export const subdomain: Format<string> = (text) => {
  if (text.length > 253) return "use at most 253 characters";
  return text.split(".").every((part) => DNS_LABEL[0].test(part))
    ? undefined
    : "use lower-case letters, digits, '-' and '.', with a letter or digit at each end and on both sides of each dot";
};

/** The form of a label's key. */
export const qualifiedName: Format<string> = (text) => {
  const [name = "", prefix, more] = text.split("/").reverse();
  const valid = name !== "" && !labelValue(name) && more === undefined && (prefix === undefined || !subdomain(prefix));
  return valid ? undefined : "use a name such as tier or example.com/tier, with at most 63 characters after the '/'";
};

export const annotationKey: Format<string> = (text) => qualifiedName(text.toLowerCase());

export const configKey = pattern(
  /^(?!\.$|\.\.)[-\w.]+$/,
  253,
  "use a key of letters, digits, '-', '_' and '.', which does not start with '..'",
);

export const pathSegment = pattern(/^(?!\.\.?$)[^/%]*$/, Infinity, "use a bare name, with no '/' or '%'");

export const portName: Format<string> = (text) => {
  if (/^\d+$/.test(text)) return "write a port's number without quotes, or use a name that has a letter";
  return /^(?=.*[a-z])(?!.*--)[a-z0-9]([-a-z0-9]{0,13}[a-z0-9])?$/.test(text)
    ? undefined
    : "use at most 15 lower-case letters, digits and single '-' for a port's name";
};

export const portOrName: Format<string | number> = (value) =>
  typeof value === "number" ? port(value) : portName(value);

export const countOrPercent: Format<string | number> = (value) =>
  typeof value === "number"
    ? notNegative(value)
    : pattern(/^\d+%$/, 16, "write a number without quotes, or a percentage such as 25%")(value);

export const atMostAll: Format<string | number> = (value) =>
  countOrPercent(value) ?? (typeof value === "string" && parseInt(value) > 100 ? "use at most 100%" : undefined);

export const ip: Format<string> = (text) => (isIP(text) ? undefined : "use an IP address, such as 192.0.2.1");

export const cidr: Format<string> = (text) => {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  const valid = isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  return valid ? undefined : "use an address and the length of its prefix, such as 192.0.2.0/24";
};

export const noBacksteps: Format<string> = (path) =>
  path.split("/").includes("..") ? "write the path without '..'" : undefined;

export const relativePath: Format<string> = (path) =>
  path.startsWith("/") ? "use a relative path, with no '/' at its start" : noBacksteps(path);

/** The kubelet keeps names that start with two dots for itself. */
export const projectedPath: Format<string> = (path) =>
  relativePath(path) ?? (path.startsWith("..") ? "use a path that does not start with '..'" : undefined);

/** Read as decimal, these are within range, but let the group write: 400 is 0620. */
const READ_ONLY_MODES = [400, 440, 444];

export const fileMode: Format<number> = (mode) => {
  if (mode >= 0 && mode <= 0o777 && !READ_ONLY_MODES.includes(mode)) return undefined;
  return /^[0-7]{3}$/.test(String(mode))
    ? `write ${parseInt(String(mode), 8)} (or 0o${mode}), because ${mode} is read as a decimal number`
    : "use a mode from 0 to 511 (0o777), such as 420 (0o644)";
};

/** Below this many bytes, a size with no unit or with `m` was meant in larger units. kubectl prints 1.2Gi as 1288490188800m. */
const IMPLAUSIBLE_BYTES = 64 * 1024;

export const bytes: Format<Quantity> = (quantity) => {
  const [, digits, unit] = /^([\d.]+)([num]?)$/.exec(String(quantity)) ?? [];
  const amount = toNumber(quantity);
  if (digits === undefined || amount === 0 || amount >= IMPLAUSIBLE_BYTES) return undefined;
  if (unit === "m") return `write ${digits}Mi, because m means thousandths of a byte`;
  return `give it a unit, as in ${digits}Mi or ${digits}Gi, because ${quantity} means ${amount} bytes`;
};

export const storageSize: Format<Quantity> = (quantity) =>
  toNumber(quantity) > 0 ? bytes(quantity) : "use a size above zero, such as 1Gi";

export const cores: Format<Quantity> = (quantity) => {
  const [, digits] = /^([\d.]+)[kKMGTPE]i?$/.exec(String(quantity)) ?? [];
  return digits && `count CPU in cores, or in thousandths of a core as in ${digits}m`;
};

/** Kubernetes' dialect of cron has five fields, and no `L`, `W`, `#` or Sunday as 7. */
const CRON_FIELDS = [
  { what: "minute", least: 0, most: 59, names: "" },
  { what: "hour", least: 0, most: 23, names: "" },
  { what: "day of the month", least: 1, most: 31, names: "" },
  { what: "month", least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { what: "day of the week", least: 0, most: 6, names: "sun mon tue wed thu fri sat" },
];

const CRON_SHORTHAND = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?(ms|s|m|h))+)$/;

function isRange(range: string, { least, most, names }: (typeof CRON_FIELDS)[number]): boolean {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(range);
  if (!match) return false;
  const [, from = String(least), to = from] = match;
  const valueOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : least + names.split(" ").indexOf(word.toLowerCase());
  return least <= valueOf(from) && valueOf(from) <= valueOf(to) && valueOf(to) <= most;
}

export const schedule: Format<string> = (text) => {
  if (text.includes("TZ")) return "give the time zone in timeZone";
  if (CRON_SHORTHAND.test(text)) return undefined;
  const parts = text.trim().split(/\s+/);
  if (parts.length !== CRON_FIELDS.length) return 'use five fields, as in "0 3 * * *", or a word such as @daily';
  const bad = CRON_FIELDS.find((field, index) => !parts[index]?.split(",").every((range) => isRange(range, field)));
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
