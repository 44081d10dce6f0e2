/** The forms of names, numbers and paths that many of Kubernetes' fields share. */
import { isIP } from "node:net";
import { toNumber, type Quantity } from "../../api/quantity.ts";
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

export const dnsLabel = pattern(
  /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', starting and ending with a letter or digit",
);

export const serviceName = pattern(
  /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
  63,
  "use lower-case letters, digits and '-', with no dots, starting with a letter and ending with a letter or digit",
);

export const subdomain: Format<string> = (text) => {
  if (text.length > 253) return "use at most 253 characters";
  return text.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part))
    ? undefined
    : "use lower-case letters, digits, '-' and '.', with a letter or digit at each end and on both sides of each dot";
};

export const labelValue = pattern(
  /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/,
  63,
  "use letters, digits, '-', '_' and '.', starting and ending with a letter or digit",
);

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
