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
