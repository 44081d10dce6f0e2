/** Names that Kubernetes takes, for things that Docker lets have any. */

/** Leaves room for what is added to a name, such as `-volume-marks`. */
const MAX_LENGTH = 45;

export function toLabel(text: string): string {
  const plain = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  const label = plain.replace(/^-/, "").replace(/^(?![a-z])/, "x");
  return label.slice(0, MAX_LENGTH).replace(/-$/, "");
}

/** Hands out names, each once. */
export class Names {
  private readonly taken = new Set<string>();

  /** False if somebody has it already. */
  reserve(name: string): boolean {
    return !this.taken.has(name) && !!this.taken.add(name);
  }

  take(wanted: string): string {
    let name = wanted;
    for (let number = 2; !this.reserve(name); number++) name = `${wanted}-${number}`;
    return name;
  }
}
