// A container's variables, as the kubelet will expand them.
import type { Container } from "../../api/container.ts";

export type Env = NonNullable<Container["env"]>;

/** By name. A variable is left out if its value comes from outside the spec, also in part. */
export type Values = ReadonlyMap<string, string>;

const REFERENCE = /\$\$|\$\(([^()]*)\)/g;

/** Linux starts no program with a longer variable. References to references could otherwise fill our memory. */
const MAX_VALUE_LENGTH = 128 * 1024;

/** The names in each `$(NAME)`. `$$(NAME)` is plain text. */
export const referencesIn = (text: string): string[] => [...text.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);

/** Undefined if the text names a variable that has no known value. */
export function expand(text: string, values: Values): string | undefined {
  const length = referencesIn(text).reduce((sum, name) => sum + (values.get(name)?.length ?? Infinity), text.length);
  if (length > MAX_VALUE_LENGTH) return undefined;
  return text.replace(REFERENCE, (_, name?: string) => (name === undefined ? "$" : (values.get(name) ?? "")));
}

/** Each variable sees only those before it. */
export function valuesOf(env: Env = []): Values {
  const values = new Map<string, string>();
  for (const { name, value = "", valueFrom } of env) {
    const expanded = valueFrom ? undefined : expand(value, values);
    if (expanded !== undefined) values.set(name, expanded);
  }
  return values;
}

export const isSet = (env: Env | undefined, name: string): boolean => env?.some((each) => each.name === name) ?? false;
