/** Kubernetes' quantities, such as `500m` and `8Gi`. */
export type Quantity = string | number;

export const QUANTITY = /^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
export const QUANTITY_ADVICE = "use a Kubernetes quantity, such as 2, 0.5, 500m or 8Gi";

/** A quantity's value, in cores or bytes. */
export function toNumber(quantity: Quantity): number {
  const [, digits = "", prefix = "", binary] = /^(.*?)([numkKMGTPE]?)(i?)$/.exec(String(quantity)) ?? [];
  const power = "num KMGTPE".indexOf(prefix === "k" ? "K" : prefix || " ") - 3;
  // A written exponent is read without rounding, so that 100m is exactly 0.1.
  return binary ? Number(digits) * 1024 ** power : Number(power === 0 ? digits : `${digits}e${3 * power}`);
}

/** For people, to about two digits. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
