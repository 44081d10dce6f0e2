/** What a translation gives: the parts of a Claim, the Secrets beside it, and what the user must be told. */
import type * as z from "zod";
import type { environmentSpecSchema } from "../../api/environment.ts";

export type Spec = z.input<typeof environmentSpecSchema>;
export type Workload = NonNullable<Spec["workloads"]>[number];

export interface Draft {
  readonly name?: string;
  readonly spec: Spec;
  /** Their data, by their names. */
  readonly secrets: ReadonlyMap<string, Readonly<Record<string, Buffer>>>;
  readonly notes: readonly string[];
}

/** Says what is not translated as it was, and what to do. */
export type Note = (text: string) => void;

/** Collects notes. One that applies to several services or nodes is given once. */
export class Notes {
  private readonly subjects = new Map<string, Set<string>>();

  about(subject: string): Note {
    return (text) => void this.subjects.set(text, (this.subjects.get(text) ?? new Set<string>()).add(subject));
  }

  lines(mask = (text: string): string => text): string[] {
    return [...this.subjects].map(([text, subjects]) => `${[...subjects].join(", ")}: ${mask(text)}.`);
  }
}

/** Undefined for an empty list, which a Claim leaves out. */
export const listed = <Item>(items: readonly Item[] = []): Item[] | undefined =>
  items.length > 0 ? [...items] : undefined;

/** As a Claim's maps want them. A field that was undefined is missing. */
type SetFields<Fields> = { [Key in keyof Fields]: Exclude<Fields[Key], undefined> };

/** The fields that are set, or undefined if none is. */
export function filled<Fields extends object>(fields: Fields): SetFields<Fields> | undefined {
  const set = Object.entries(fields).filter(([, value]) => value !== undefined);
  return set.length > 0 ? (Object.fromEntries(set) as SetFields<Fields>) : undefined;
}
