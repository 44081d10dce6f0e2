/**
 * Keeps the values of variables out of the Claim. A value may go there only if the Compose files alone would give it.
 * Any other goes to the workload's Secret.
 */
import { split } from "shlex";
import { isRecord } from "../../compose/objects.ts";
import type { Note } from "./draft.ts";

/** `$$`, `$NAME` or `${NAME…}`. The group is the text after `-` or `+`, which stands in for the variable. */
const VARIABLE = /\$(?:\$|[a-z_]\w*|\{\w+(?::?[-+]([^{}]*)|:?\?[^{}]*)?\})/gi;

export const variableNamesIn = (template: string): string[] =>
  template.replaceAll("$$", "").match(/(?<=\$\{?)[a-z_]\w*/gi) ?? [];

const hasVariable = (template: string): boolean => variableNamesIn(template).length > 0;

/** Whether `template` gives `value` with each variable unset, at its default, or one of the `known` texts. */
export function isPublic(value: string, template: unknown, known: readonly string[] = []): boolean {
  if (typeof template === "number" || typeof template === "boolean") return true;
  if (typeof template !== "string") return value === "";
  // The places in `value` that the template so far can reach.
  let reached = [0];
  const follow = (...choices: string[]): void => {
    const next = reached.flatMap((at) =>
      choices.flatMap((text) => (value.startsWith(text, at) ? at + text.length : [])),
    );
    reached = [...new Set(next)];
  };
  let end = 0;
  for (const { 0: variable, 1: fallback = "", index } of template.matchAll(VARIABLE)) {
    follow(template.slice(end, index));
    follow(...(variable === "$$" ? ["$"] : ["", fallback, ...known]));
    end = index + variable.length;
  }
  follow(template.slice(end));
  return reached.includes(value.length);
}

function wordsOf(template: unknown): unknown[] {
  if (typeof template !== "string") return Array.isArray(template) ? template : [];
  try {
    return split(template);
  } catch {
    // A variable may hold the closing quote.
    return [];
  }
}

/** Which words of a command line are public. A variable may give several words, so both ends are compared. */
export function publicWords(words: readonly string[], template: unknown, known?: readonly string[]): boolean[] {
  if (typeof template === "string" && !hasVariable(template)) return words.map(() => true);
  const written = wordsOf(template);
  const shift = written.length - words.length;
  const variables = written.flatMap((word, at) => (hasVariable(String(word)) ? at : []));
  const [first = written.length, last = -1] = [variables[0], variables.at(-1)];
  return words.map(
    (word, at) =>
      ((shift === 0 || at < first) && isPublic(word, written[at], known)) ||
      (at + shift > last && isPublic(word, written[at + shift], known)),
  );
}

/** `environment` as a map, whichever of its two forms the files use. */
export function variablesIn(environment: unknown): Map<string, unknown> {
  if (isRecord(environment)) return new Map(Object.entries(environment));
  const entries = Array.isArray(environment) ? environment.map((entry) => String(entry).split(/=(.*)/s)) : [];
  return new Map(entries.map(([name = "", value]) => [name, value]));
}

/** Keeps Kubernetes from expanding `$(…)` and `$$`. */
export const asText = (value: string): string => value.replace(/\$(?=[$(])/g, "$$$$");

const SECRET_KEY = /^[-.\w]+$/;

/** One workload's variables: those that the Claim shows, and those of its Secret. */
export class Values {
  readonly env: { name: string; value: string }[] = [];
  readonly secret: Record<string, Buffer> = {};
  private hiddenWords = 0;

  constructor(private readonly note: Note) {}

  set(name: string, value: string, template: unknown): void {
    if (isPublic(value, template)) this.env.push({ name, value: asText(value) });
    else if (SECRET_KEY.test(name)) this.secret[name] = Buffer.from(value);
    else this.note(`the variable ${name} is left out, because a Secret cannot have that key. Rename it`);
  }

  /** Puts a word in the Secret, and gives the name of its variable. */
  hide(word: string): string {
    const name = `DEVENV_ARG_${++this.hiddenWords}`;
    this.secret[name] = Buffer.from(word);
    return name;
  }

  commandLine(words: readonly string[] = [], template: unknown): string[] {
    const shown = publicWords(words, template);
    return words.map((word, at) => (shown[at] ? asText(word) : `$(${this.hide(word)})`));
  }
}
