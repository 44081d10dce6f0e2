/** A Kubernetes quantity, such as 500m or 8Gi, as a plain number. */
export function toNumber(quantity: string | number): number {
  const [, digits = "", prefix = "", binary] = /^(.*?)([numkKMGTPE]?)(i?)$/.exec(String(quantity)) ?? [];
  const power = "num KMGTPE".indexOf(prefix === "k" ? "K" : prefix || " ") - 3;
  // Dividing keeps 100000u at exactly 0.1.
  return power < 0 ? Number(digits) / 1000 ** -power : Number(digits) * (binary ? 1024 : 1000) ** power;
}
